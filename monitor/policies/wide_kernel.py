"""Evaluate a wide dense network on every mix of one sample with its background, in single precision.

Such a network's time goes into its second layer, so the kernel leaves out the units that are zero in all its lanes,
and `WideNetwork` rewrites a first ReLU layer so that most of them are.
"""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from monitor.explain.dense_kernel import ACTIVATIONS
from monitor.explain.lanes import SINGLE_LANES, at_least, exp_and_expm1, filled, load, multiply_add, store, total
from monitor.kernels import kernel
from monitor.policies.network import Dense
from monitor.signals import Floats

Singles = NDArray[np.float32]

_TANH, _RELU = ACTIVATIONS.index("tanh"), ACTIVATIONS.index("relu")

# A unit's row of weights is: its bias, one for each of the network's inputs, then one for each unit below.
_LAYER = np.dtype([(name, np.intp) for name in ("units", "activation", "start", "row_length", "reads_inputs")])


class WideNetwork:
    """One thread uses it."""

    def __init__(self, dense: Dense) -> None:
        self._dense = dense
        self._folds = len(dense.layers) > 1 and dense.layers[0].activation == "relu"
        rows: list[tuple[int, int, int, int, bool]] = []
        start = 0
        for depth, layer in enumerate(dense.layers):
            units = len(layer.bias) + len(layer.bias) % 2  # the kernel takes them in pairs
            row_length = 1 + dense.inputs + (rows[-1][0] if depth else 0)
            reads_inputs = depth == 0 or (depth == 1 and self._folds)
            rows.append((units, ACTIVATIONS.index(layer.activation), start, row_length, reads_inputs))
            start += units * row_length
        self._layers, self._weights = np.array(rows, _LAYER), np.zeros(start, np.float32)
        self._matrices = [
            self._weights[start : start + units * length].reshape(units, length)[: len(layer.bias)]
            for (units, _, start, length, _), layer in zip(rows, dense.layers, strict=True)
        ]
        for depth, (matrix, layer) in enumerate(zip(self._matrices, dense.layers, strict=True)):
            first = 1 + (dense.inputs if depth else 0)
            matrix[:, 0], matrix[:, first : first + layer.weights.shape[1]] = layer.bias, layer.weights

    @staticmethod
    def covers(dense: Dense) -> bool:
        return all(layer.activation in ACTIVATIONS for layer in dense.layers)

    def mixed_outputs(self, sample: Floats, background: Floats, players: NDArray[np.intp]) -> Singles:
        """(outputs, coalitions of `players`, background rows). Other features keep the sample's value."""
        if self._folds:
            self._fold_at(sample)
        groups = -(-len(background) // SINGLE_LANES)
        padded = np.empty((len(sample), groups * SINGLE_LANES), np.float32)
        padded[:, : len(background)], padded[:, len(background) :] = background.T, background[-1, :, None]
        results = np.empty((self._dense.outputs, 1 << len(players), groups * SINGLE_LANES), np.float32)
        _evaluate_mixes(self._layers, self._weights, sample.astype(np.float32), padded, players, results)
        return results[:, :, : len(background)]

    def _fold_at(self, sample: Floats) -> None:
        """relu(z) = z + relu(-z). For the units that are on at the sample, z goes straight into the second layer,
        and what is left is zero until a mix switches the unit off."""
        first, second = self._dense.layers[:2]
        affine = np.column_stack((first.bias, first.weights))
        on = (first.weights @ sample + first.bias > 0)[:, None]
        self._matrices[0][:] = np.where(on, -affine, affine)
        direct = second.weights @ (affine * on)
        direct[:, 0] += second.bias
        self._matrices[1][:, : affine.shape[1]] = direct


@register_jitable(_nrt=False, error_model="numpy", inline="always")
def _activated(value: Singles, activation: int) -> Singles:
    if activation == _TANH:
        _, less_one = exp_and_expm1(value + value)
        return less_one / (less_one + np.float32(2))
    return at_least(value, np.float32(0)) if activation == _RELU else value


@register_jitable(_nrt=False, error_model="numpy")
def _forward(
    layers: NDArray[np.void], weights: Singles, values: Singles, columns: NDArray[np.uintp], inputs: int
) -> int:
    """`values` starts with the inputs and gains a row of lanes for each unit that is kept; `columns` says which of the
    next layer's weights each row meets. Returns the row of the first output."""
    below, top = 0, inputs
    for depth in range(len(layers)):
        layer = layers[depth]
        activation, end = layer["activation"], top
        may_skip = activation == _RELU and depth < len(layers) - 1
        for unit in range(0, layer["units"], 2):
            row = np.uintp(layer["start"] + unit * layer["row_length"])
            next_row = row + np.uintp(layer["row_length"])
            one, other = filled(weights[row]), filled(weights[next_row])
            for source in range(0 if layer["reads_inputs"] else below, top):
                lanes, column = load(values, source), columns[np.uintp(source)]
                one = multiply_add(lanes, weights[row + column], one)
                other = multiply_add(lanes, weights[next_row + column], other)
            store(values, end, one)
            store(values, end + 1, other)
            for offset, place in ((0, end), (1, end + 1)):
                value = _activated(load(values, place), activation)
                store(values, end, value)
                columns[np.uintp(end)] = 1 + inputs + unit + offset
                end += not may_skip or total(value) != 0
        below, top = top, end
    return below


@kernel()
def _evaluate_mixes(
    layers: NDArray[np.void],
    weights: Singles,
    sample: Singles,
    background: Singles,
    players: NDArray[np.intp],
    results: Singles,
) -> None:
    inputs, groups = len(sample), background.shape[1] // SINGLE_LANES
    outputs, coalitions = results.shape[0], results.shape[1]
    rows = inputs
    for depth in range(len(layers)):
        rows += layers[depth]["units"]
    values, columns = np.empty((rows, SINGLE_LANES), np.float32), np.empty(rows, np.uintp)
    for feature in range(inputs):
        store(values, feature, sample[feature])
        columns[feature] = 1 + feature

    for group in range(groups):
        differing = 0
        for bit, feature in enumerate(players):
            for row in range(group * SINGLE_LANES, (group + 1) * SINGLE_LANES):
                differing |= (background[feature, row] != sample[feature]) << bit
        for coalition in range(coalitions):
            same_mix = coalition & differing
            if same_mix == coalition:
                for bit, feature in enumerate(players):
                    kept = coalition >> bit & 1
                    store(
                        values, feature, filled(sample[feature]) if kept else load(background, feature * groups + group)
                    )
                first = _forward(layers, weights, values, columns, inputs)
            for output in range(outputs):
                earlier = (output * coalitions + same_mix) * groups + group
                lanes = load(values, first + output) if same_mix == coalition else load(results, earlier)
                store(results, (output * coalitions + coalition) * groups + group, lanes)
