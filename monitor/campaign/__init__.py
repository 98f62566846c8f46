"""Many seeds of a scenario, and sweeps of its keys, reduced to figures with intervals."""
