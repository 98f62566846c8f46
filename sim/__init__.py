"""Physics only: aircraft, air, sensors, faults and the combat arena."""
