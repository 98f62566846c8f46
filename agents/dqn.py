"""The decomposed Q network for air combat, without torch: one Q-value for each reward component and action."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

COMPONENTS = 3  # ATA, AA, LOS
ACTIONS = 9  # 3 (speed change + 1) + (turn + 1)


class Sight(Protocol):
    """What blue observes, in SI units and radians: floats, or arrays of one shape."""

    @property
    def range(self) -> Any: ...
    @property
    def ata(self) -> Any: ...
    @property
    def aa(self) -> Any: ...
    @property
    def speed_command(self) -> Any: ...
    @property
    def turn_lag(self) -> Any: ...
    @property
    def red_speed(self) -> Any: ...
    @property
    def red_turn_rate(self) -> Any: ...


class Inputs(NamedTuple):
    """What the first layer gets, each of order 1. The first six are the paper's observations."""

    los_forward: Any
    los_right: Any
    range: Any
    relative_heading: Any
    ata: Any
    aa: Any
    speed_command: Any
    turn_lag: Any
    red_speed: Any
    red_turn_rate: Any
    log_range: Any
    ata_peak: Any
    aa_peak: Any
    ata_side: Any
    aa_side: Any


INPUT_SETS = {"paper": 6, "plain": 10, "shaped": len(Inputs._fields)}  # each uses this many of the first inputs
ODD_INPUTS = ("los_right", "relative_heading", "ata", "aa", "turn_lag", "red_turn_rate", "ata_side", "aa_side")


class Network(NamedTuple):
    """Two ReLU layers and a linear one, in float32. Weights are inputs x outputs; the outputs are 3 x 9, row by row."""

    first: NDArray[np.float32]
    first_bias: NDArray[np.float32]
    second: NDArray[np.float32]
    second_bias: NDArray[np.float32]
    last: NDArray[np.float32]
    last_bias: NDArray[np.float32]


@register_jitable
def derive_inputs(sight: Sight) -> Inputs:
    distance, heading_gap = sight.range / 3000, sight.ata - sight.aa
    return Inputs(
        distance * np.cos(sight.ata),
        distance * np.sin(sight.ata),
        distance,
        heading_gap - math.tau * np.floor(heading_gap / math.tau + 0.5),
        sight.ata,
        sight.aa,
        (sight.speed_command - 175) / 50,
        10 * sight.turn_lag,
        (sight.red_speed - 150) / 50,
        7 * sight.red_turn_rate,
        np.log(distance + 0.02),
        np.exp(-np.abs(sight.ata)),  # the rewards peak sharply at 0, which a small network is slow to learn
        np.exp(-np.abs(sight.aa)),
        np.tanh(4 * sight.ata),
        np.tanh(4 * sight.aa),
    )


def input_rows(sight: Sight) -> NDArray[np.float32]:
    """The inputs of many observations, along a last axis."""
    return np.moveaxis(np.array(derive_inputs(sight), dtype=np.float32), 0, -1)


def q_values(network: Network, sight: Sight) -> NDArray[np.float32]:
    """Observations x components x actions."""
    hidden = np.maximum(input_rows(sight) @ network.first + network.first_bias, 0)
    hidden = np.maximum(hidden @ network.second + network.second_bias, 0)
    return (hidden @ network.last + network.last_bias).reshape(*hidden.shape[:-1], COMPONENTS, ACTIONS)


def greedy(q: NDArray[np.floating]) -> NDArray[np.int64]:
    """The action that is best for the sum of the components."""
    return q.sum(axis=-2).argmax(axis=-1)


@register_jitable
def greedy_action(network: Network, sight: Sight) -> int:
    """`greedy(q_values(...))` for one observation, in loops that compile without a BLAS."""
    first = _layer(derive_inputs(sight), network.first, network.first_bias, -np.inf)
    q = _layer(_layer(first, network.second, network.second_bias, 0.0), network.last, network.last_bias, 0.0)
    best, best_total = 0, -np.inf
    for action in range(ACTIONS):
        total = q[action] + q[ACTIONS + action] + q[2 * ACTIONS + action]
        if total > best_total:
            best, best_total = action, total
    return best


@register_jitable
def _layer(inputs: Any, weights: NDArray[np.float32], bias: NDArray[np.float32], floor: float) -> NDArray[np.float32]:
    """Inputs at or below `floor` are skipped: at 0 that is the ReLU of the layer before, and saves most of the work."""
    outputs = bias.copy()
    for row in range(len(weights)):
        value = np.float32(inputs[row])
        if value > floor:
            for column in range(len(outputs)):
                outputs[column] += value * weights[row, column]
    return outputs
