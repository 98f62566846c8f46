"""The window around the panels: menus, docks, time controls, and opening and closing runs."""
