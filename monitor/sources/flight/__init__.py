"""A simulated flight under the IDHP controller: training from random weights, then a mission."""

from monitor.sources.flight.settings import Fault, Scenario
from monitor.sources.flight.source import open_source

__all__ = ["Fault", "Scenario", "open_source"]
