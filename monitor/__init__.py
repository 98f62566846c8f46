"""The monitor: sources, explanations, detectors, alerts, recordings and the window."""

__version__ = "0.1.0"
