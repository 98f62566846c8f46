"""Detectors: signals in, normal, abnormal or unknown out."""
