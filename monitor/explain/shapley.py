"""Exact interventional Shapley values of a dense network, for many samples that each have weights and a background."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.explain.actor_kernel import actor_shapley
from monitor.explain.coalitions import MAX_FEATURES, coalition_weights
from monitor.explain.dense_kernel import ACTIVATIONS, LAYER, dense_shapley
from monitor.explain.network import in_output_units, output_scale
from monitor.signals import Floats, Layer, Policy

_MAX_TABLE_ROWS = 1 << 16  # hidden units x coalitions; beyond it the actor kernel's table leaves the cache


class Attribution(NamedTuple):
    values: Floats  # (samples, outputs, features)
    base: Floats  # (samples, outputs): the mean output over the background

    @property
    def output(self) -> Floats:
        return np.asarray(self.base + self.values.sum(axis=-1))


def shapley_values(
    layers: Sequence[Layer],
    weights: Floats,
    inputs: Floats,
    background: Floats,
    windows: NDArray[np.intp] | None = None,
) -> Attribution:
    """Explain the last layer's values for each row of `inputs`.

    `weights` is one flat vector, or one for each sample. `background` is finite. Each sample uses all of it or, given
    `windows` (samples, 2), its own rows start:stop. A sample with no background, or a value that is not finite, gets NaN.
    """
    weights, inputs = np.require(np.atleast_2d(weights), np.float64, "CW"), np.require(inputs, np.float64, "CW")
    (samples, features), outputs = inputs.shape, layers[-1].outputs
    if windows is None:
        windows = np.tile((0, len(background)), (samples, 1))
    windows = np.require(windows, np.intp, "CW")
    table, size = _layer_table(tuple(layers))
    # The kernels check no bounds.
    if weights.shape not in ((1, size), (samples, size)) or not features == layers[0].inputs == background.shape[1]:
        raise ValueError("The weights, inputs or background do not fit the layers.")
    if windows.shape != (samples, 2) or (samples and not 0 <= windows.min() <= windows.max() <= len(background)):
        raise ValueError("A window lies outside the background.")

    values, base = np.full((samples, outputs, features), np.nan), np.full((samples, outputs), np.nan)
    pending = np.isfinite(inputs).all(axis=1) & np.isfinite(weights).all(axis=1) & (windows[:, 1] > windows[:, 0])
    pool = np.require(background.T, np.float64, "CW")
    arguments = (table, weights, inputs, pool, windows, coalition_weights(features), pending, values, base)
    if _is_actor(layers):
        actor_shapley(*arguments)
    if pending.any():
        dense_shapley(*arguments)
    return Attribution(values, base)


def explain_policy(
    policy: Policy, weights: Floats, inputs: Floats, background: Floats, windows: NDArray[np.intp] | None = None
) -> Attribution:
    """`shapley_values` in the units of the policy's outputs."""
    values, base = shapley_values(policy.layers, weights, inputs, background, windows)
    return Attribution(values * output_scale(policy)[:, None], in_output_units(policy, base))


def operations(layers: Sequence[Layer], background_rows: int) -> int:
    """About how many multiplications one sample's exact values take."""
    return (sum(layer.size for layer in layers) * background_rows) << layers[0].inputs


def _is_actor(layers: Sequence[Layer]) -> bool:
    if len(layers) != 2 or layers[0].activation != "tanh" or layers[1].activation == "relu":
        return False
    return layers[1].outputs <= 8 and layers[0].outputs << layers[0].inputs <= _MAX_TABLE_ROWS


@cache
def _layer_table(layers: tuple[Layer, ...]) -> tuple[NDArray[np.void], int]:
    if layers[0].inputs > MAX_FEATURES:
        raise ValueError(f"Exact Shapley values take at most {MAX_FEATURES} features.")
    if any(below.outputs != above.inputs for below, above in zip(layers, layers[1:], strict=False)):
        raise ValueError("Each layer must take as many inputs as the one before it has outputs.")
    rows, start = [], 0
    for layer in layers:
        rows.append((layer.inputs, layer.outputs, ACTIVATIONS.index(layer.activation), layer.bias, start))
        start += layer.size
    return np.array(rows, LAYER), start
