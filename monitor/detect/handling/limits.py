"""What a source may know of its aircraft's limits, and when a log shows the aircraft to be flying."""

from typing import NamedTuple

import numpy as np

from monitor.signals import Block, Flags

LEAST_AIRSPEED_M_S = 8.0


class Limits(NamedTuple):
    """A source's aid. In degrees."""

    travel: dict[str, tuple[float, ...]]  # each surface's lowest and highest deflection
    envelope: dict[str, float]  # the size of each angle at which the run ends


def flying(block: Block) -> Flags:
    """False in training, which shakes the aircraft on purpose, and wherever the log says it is not on its wings."""
    excluded = block.time < 0.0
    for name, below, above in (
        ("on_ground_norm", -np.inf, 0.5),
        ("wing_borne_norm", 0.5, np.inf),
        ("airspeed_m_s", LEAST_AIRSPEED_M_S, np.inf),
    ):
        if name in block:
            excluded |= (block[name] < below) | (block[name] > above)
    return ~excluded
