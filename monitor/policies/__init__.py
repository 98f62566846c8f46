"""Users' own policies: read from files without running them, and attached to a run."""
