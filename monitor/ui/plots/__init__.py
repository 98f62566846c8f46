"""Plots that any panel can use."""
