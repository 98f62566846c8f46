"""What every watch reports for each row, and when flight is too unlike its calibration to be judged."""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from monitor.detect.faults.frames import Condition
from monitor.kernels import kernel

SPEED_RANGE = 1.7  # times the calibration's slowest and fastest
DENSITY_RANGE = 1.8


class Health(IntEnum):
    """Indexes `standard_signals.HEALTH`."""

    UNKNOWN = 0
    NOT_EXERCISED = 1
    HEALTHY = 2
    FAILED = 3


VERDICT = np.dtype(
    [
        ("health", "f8"),
        ("remaining", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("watching", "?"),
        ("revised", "?"),
        *((n, "f8") for n in "abcdzve"),
    ],
    align=True,
)
Verdicts = NDArray[np.void]


def blank_verdicts(count: int) -> Verdicts:
    verdicts = np.zeros(count, VERDICT)
    verdicts["remaining"] = verdicts["low"] = verdicts["high"] = np.nan
    return verdicts


@kernel(inline="always")
def strangeness(frame: np.record, envelope: np.record) -> float:
    """The extra loss to tolerate away from the calibration's conditions; infinite where nothing can be said."""
    if frame.condition != Condition.FLYING.value:
        return math.inf
    margin = 0.1 if abs(frame.configuration - envelope.configuration) > 0.1 else 0.0
    if envelope.fastest_m_s:
        ratio = max(frame.speed / envelope.fastest_m_s, envelope.slowest_m_s / frame.speed)
        level = abs(frame.climb) < 0.5 and not abs(frame.signals[3]) > 3.0
        if not ratio < SPEED_RANGE or (level and frame.speed < 0.8 * envelope.slowest_m_s):  # perhaps a landing roll
            return math.inf
        margin += 0.3 * max(ratio - 1, 0.0)
    # A log does not say whether its airspeed is true or indicated, and the two part with height.
    ratio = max(frame.density / envelope.density, envelope.density / frame.density)
    return float(margin + 0.5 * (ratio - 1)) if ratio < DENSITY_RANGE else math.inf
