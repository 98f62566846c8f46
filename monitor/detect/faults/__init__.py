"""Find failed control surfaces and lost thrust from measurements alone, on any fixed-wing aircraft."""

from monitor.contracts import Setup, Stage
from monitor.detect.faults.notebook import Baseline, HealthyFlight
from monitor.detect.faults.stage import FaultDetector

__all__ = ["Baseline", "HealthyFlight", "build"]


def build(setup: Setup) -> list[Stage]:
    return [FaultDetector(setup)]
