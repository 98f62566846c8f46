"""How far a learner has moved from the policy that it had before an event.

The earlier weights are run on today's inputs, so a difference is one of strategy and not of what the aircraft is doing.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from monitor.explain.network import policy_output
from monitor.kernels import kernel
from monitor.signals import Block, Flags, Floats, Policy

SNAPSHOT_S = 10.0  # the pinned weights are one to two of these old, since an alarm comes after its fault
STILL_S = 5.0  # weights that have not changed for this long are not learning

_CLOCKS = np.dtype([(name, "f8") for name in ("newer_s", "older_s", "event_s", "changed_s")])
_MOMENTS = np.dtype([(name, "f8") for name in ("weight", "now", "old", "now_power", "old_power", "gap_power")])


class Drift(NamedTuple):
    """One value a sample. The last three are NaN until the output has been in use since the event."""

    changed_s: Floats  # when the weights last changed after the event; minus infinity if they have not
    gain: Floats  # the output's spread, over what the earlier weights would give
    gap: Floats  # the RMS difference between the two, in the output's unit
    earlier: Floats  # the RMS output of the earlier weights


class DriftMeter:
    def __init__(self, policy: Policy, output: int, memory_s: float, period_s: float) -> None:
        self._policy, self._output, self._step = policy, output, -math.expm1(-period_s / memory_s)
        self._clocks: Any = np.array([(-np.inf, np.nan, np.inf, -np.inf)], _CLOCKS)[0]
        self._moments: Any = np.zeros(1, _MOMENTS)[0]
        self._newer, self._older = np.full((2, sum(layer.size for layer in policy.layers)), np.nan)

    @property
    def event_s(self) -> float:
        return float(self._clocks["event_s"])

    @property
    def pinned_s(self) -> float:
        return float(self._clocks["older_s"])

    def update(self, block: Block, happened: Flags, in_use: Flags) -> Drift | None:
        """None until the event. The comparison's memory runs only while the output is `in_use`."""
        weights, inputs = block[self._policy.column("weights")], block[self._policy.column("input")]
        changed_s = _follow(self._clocks, self._newer, self._older, block.time, weights, happened)
        if math.isinf(self.event_s):
            return None
        counts = in_use & (block.time >= self.event_s)
        used, pinned = inputs[counts], np.broadcast_to(self._older, (int(counts.sum()), len(self._older)))
        with np.errstate(all="ignore"):
            now, old = (
                policy_output(self._policy, each, used)[:, self._output].copy() for each in (weights[counts], pinned)
            )
        return Drift(changed_s, *_compare(self._moments, self._step, counts, now, old))


@kernel()
def _follow(clocks: Any, newer: Floats, older: Floats, time: Floats, weights: Floats, happened: Flags) -> Floats:
    """Before the event, keep two snapshots. After it, `older` stays pinned and `newer` is the latest sample."""
    changed_s = np.empty(len(time))
    for row in range(len(time)):
        if happened[row]:
            clocks.event_s = min(clocks.event_s, time[row])
        after = time[row] >= clocks.event_s
        if after or time[row] >= clocks.newer_s + SNAPSHOT_S:
            total, differs = 0.0, False
            for i in range(len(newer)):
                total += weights[row, i]
                differs |= weights[row, i] != newer[i]
            if math.isfinite(total):
                if differs and clocks.newer_s >= clocks.event_s:
                    clocks.changed_s = time[row]
                first = math.isnan(clocks.older_s)
                if first or not after:
                    clocks.older_s = time[row] if first else clocks.newer_s
                    for i in range(len(newer)):
                        older[i] = weights[row, i] if first else newer[i]
                clocks.newer_s = time[row]
                for i in range(len(newer)):
                    newer[i] = weights[row, i]
        changed_s[row] = clocks.changed_s
    return changed_s


@kernel()
def _compare(mean: Any, step: float, counts: Flags, now: Floats, old: Floats) -> tuple[Floats, Floats, Floats]:
    """`now` and `old` hold a value for each row that counts."""
    gain, gap, earlier = np.empty(len(counts)), np.empty(len(counts)), np.empty(len(counts))
    used = 0
    for row in range(len(counts)):
        if counts[row]:
            a, b = now[used], old[used]
            used += 1
            if math.isfinite(a + b):
                mean.weight += step * (1.0 - mean.weight)
                share = step / mean.weight
                mean.now += share * (a - mean.now)
                mean.old += share * (b - mean.old)
                mean.now_power += share * (a * a - mean.now_power)
                mean.old_power += share * (b * b - mean.old_power)
                mean.gap_power += share * ((a - b) ** 2 - mean.gap_power)
        known = 1.0 if mean.weight > 0.5 else math.nan
        gain[row] = known * np.sqrt((mean.now_power - mean.now**2) / (mean.old_power - mean.old**2))
        gap[row], earlier[row] = known * math.sqrt(mean.gap_power), known * math.sqrt(mean.old_power)
    return gain, gap, earlier
