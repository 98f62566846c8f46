"""The alert catalogue and life cycle."""
