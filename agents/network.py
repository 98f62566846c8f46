"""A network with one tanh layer and no bias, as IDHP's actor and critic both are: y = W2 tanh(W1 s).

Networks are numpy records with room for the largest of them, so that one compiled function serves all.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

MAX_INPUTS, MAX_UNITS, MAX_OUTPUTS = 6, 20, 4
INITIAL_DEVIATION = 0.05

NETWORK = np.dtype(
    [
        ("inputs", "u8"),
        ("units", "u8"),
        ("outputs", "u8"),
        ("w1", "f8", (MAX_UNITS, MAX_INPUTS)),
        ("w2", "f8", (MAX_OUTPUTS, MAX_UNITS)),
        ("linked", "f8", (MAX_OUTPUTS, MAX_UNITS)),  # 1 where a unit may feed an output
        ("hidden", "f8", MAX_UNITS),  # of the latest forward pass
        ("y", "f8", MAX_OUTPUTS),
    ],
    align=True,
)


def initialise(net: Any, inputs: int, linked: np.ndarray, random: np.random.Generator) -> None:
    outputs, units = linked.shape
    net.inputs, net.units, net.outputs = inputs, units, outputs
    net.linked[:outputs, :units] = linked
    net.w1[:units, :inputs] = random.normal(0.0, INITIAL_DEVIATION, (units, inputs))
    net.w2[:outputs, :units] = random.normal(0.0, INITIAL_DEVIATION, (outputs, units)) * linked


def layers(net: Any) -> tuple[np.ndarray, np.ndarray]:
    """Views of W1 and W2 without the spare room."""
    return net.w1[: net.units, : net.inputs], net.w2[: net.outputs, : net.units]


@register_jitable
def forward(net: Any, s: Any) -> None:
    for unit in range(net.units):
        total = 0.0
        for i in range(MAX_INPUTS):
            total += net.w1[unit, i] * s[i]
        net.hidden[unit] = math.tanh(total)
    for k in range(net.outputs):
        total = 0.0
        for unit in range(net.units):
            total += net.w2[k, unit] * net.hidden[unit]
        net.y[k] = total


@register_jitable
def descend(net: Any, s: Any, step: Any) -> None:
    """weights -= sum over k of step[k] dy[k]/dweights, at the latest forward pass, which must have been on `s`."""
    for unit in range(net.units):
        back = 0.0
        for k in range(net.outputs):
            back += step[k] * net.w2[k, unit]
            net.w2[k, unit] -= step[k] * net.hidden[unit] * net.linked[k, unit]
        back *= 1.0 - net.hidden[unit] ** 2
        for i in range(MAX_INPUTS):
            net.w1[unit, i] -= back * s[i]


@register_jitable
def blend(net: Any, toward: Any, share: float) -> None:
    for unit in range(net.units):
        for i in range(MAX_INPUTS):
            net.w1[unit, i] += share * (toward.w1[unit, i] - net.w1[unit, i])
        for k in range(net.outputs):
            net.w2[k, unit] += share * (toward.w2[k, unit] - net.w2[k, unit])
