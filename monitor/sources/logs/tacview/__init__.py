"""Tacview's ACMI recordings: the tracks of many objects."""
