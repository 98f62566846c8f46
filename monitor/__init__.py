"""The monitor: sources, explanations, detectors, alerts, recordings and the window."""

__version__ = "0.2.0"
