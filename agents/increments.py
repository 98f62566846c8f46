"""IDHP's model of the aircraft, dx' = F dx + G du, identified by recursive least squares."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

MAX_STATES, MAX_ACTIONS = 4, 2
SIZE = MAX_STATES + MAX_ACTIONS  # a regressor holds the states, then the actions; unused places stay zero
INITIAL_COVARIANCE = 1e8
ROUGHNESS_SMOOTHING = 0.05

MODEL = np.dtype(
    [
        ("smoothing", "f8"),  # the low-pass filter's step; 1 turns it off
        ("gate", "f8"),  # the least change of an action, in a sample, that is worth learning from
        ("wariness", "f8"),  # how much less a sample counts in rough air, where feedback on gusts biases G
        ("airflow", "i8"),  # the state that gusts upset and a failing surface hardly does: alpha or beta
        ("roughness", "f8"),  # the mean square of its recent misses
        ("theta", "f8", (MAX_STATES, SIZE)),  # [F G]
        ("covariance", "f8", (SIZE, SIZE)),
        ("samples", "i8"),
        ("before", "f8", SIZE),  # the state and the action of the previous transition
        ("regressor", "f8", SIZE),
        ("change", "f8", MAX_STATES),
        ("spread", "f8", SIZE),
    ],
    align=True,
)


def initialise(model: Any) -> None:
    model.theta[:] = np.eye(MAX_STATES, SIZE)
    model.covariance[:] = INITIAL_COVARIANCE * np.eye(SIZE)


def restart(model: Any) -> None:
    """Forget the latest samples, but not what was learnt from them."""
    model.samples, model.roughness = 0, 0.0
    model.regressor[:] = model.change[:] = 0.0


@register_jitable
def identify(model: Any, state: Any, action: Any, next_state: Any, learning: bool) -> None:
    """Take in one transition. The filters run even while learning is off, so that it can resume at any sample."""
    movement = 0.0
    for i in range(SIZE):
        now = state[i] if i < MAX_STATES else action[i - MAX_STATES]
        if model.samples:
            model.regressor[i] += model.smoothing * (now - model.before[i] - model.regressor[i])
            if i < MAX_STATES:
                model.change[i] += model.smoothing * (next_state[i] - now - model.change[i])
            else:
                movement = max(movement, abs(model.regressor[i]))
        model.before[i] = now
    model.samples += 1
    if not learning or movement < model.gate:
        return

    scale = 1.0 + (model.wariness * model.roughness) ** 2
    for i in range(SIZE):
        total = 0.0
        for j in range(SIZE):
            total += model.covariance[i, j] * model.regressor[j]
        model.spread[i] = total
        scale += model.regressor[i] * total
    shrink = 1.0 / scale
    for row in range(MAX_STATES):
        miss = model.change[row]
        for i in range(SIZE):
            miss -= model.theta[row, i] * model.regressor[i]
        for i in range(SIZE):
            model.theta[row, i] += model.spread[i] * shrink * miss
        if row == model.airflow:
            model.roughness += ROUGHNESS_SMOOTHING * (miss * miss - model.roughness)
    for i in range(SIZE):
        for j in range(SIZE):
            model.covariance[i, j] -= model.spread[i] * model.spread[j] * shrink  # symmetric to the last bit
