"""The thesis' analysis of one policy over a flight: segments, their slopes, and slopes over time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitor.explain.explained import Explained, affordable, as_recorded, can_recompute, within_pieces
from monitor.explain.network import feature_scale, weights_feeding
from monitor.explain.segment_settings import SegmentSettings
from monitor.explain.segments import coverage, find_segments, merge_segments
from monitor.explain.slopes import Slopes, Tie, find_ties, fit_slopes, least_movement, with_ties_joined
from monitor.explain.track import Rows, Track, spread_rows, thinned
from monitor.signals import Floats

WINDOW_ROWS = 100
_FEWEST_PER_PIECE = 8
_MOST_ROWS = 200_000  # where so many pieces would need more than this, their recorded values serve
_ROWS_FOR_STATISTICS = 20_000


@dataclass(frozen=True)
class Pieces:
    """Segments or windows, each explained with one set of weights."""

    bounds: Rows  # (pieces, 2): start and stop in the track
    explained: Explained
    slopes: Slopes

    def __len__(self) -> int:
        return len(self.bounds)

    @property
    def lengths(self) -> Floats:
        return np.diff(self.bounds)[:, 0].astype(np.float64)


class Study:
    """Works out each part when it is first asked for. About `limit` samples are explained for each, or all of them."""

    def __init__(self, track: Track, settings: SegmentSettings, limit: int | None = None) -> None:
        self.track, self.settings = track, settings
        self._limit = max(len(track), 1) if limit is None else affordable(track, limit)
        self._segments: dict[int | None, Pieces] = {}
        inputs, scale = track.inputs[thinned(len(track), _ROWS_FOR_STATISTICS)], feature_scale(track.policy)
        self.least_movement = least_movement(inputs) / np.abs(scale)
        self.movement = inputs.std(axis=0) / np.abs(scale) if len(track) else np.zeros(len(scale))
        self.ties: list[Tie] = find_ties(inputs / scale, self.least_movement)

    def segments(self, output: int) -> Pieces:
        key = output if self.settings.per_output and self.track.weights is not None else None
        if key not in self._segments:
            track = self.track
            # A policy whose weights are not in the run is a fixed one: only the limits on length divide it.
            fixed = track.weights is None or bool(track.policy.fixed_weights)
            weights = np.zeros((len(track), 1)) if track.weights is None or fixed else track.weights
            columns = None if key is None or fixed else weights_feeding(track.policy.layers, output)
            self._segments[key] = self._explain(find_segments(weights, self.settings, columns))
        return self._segments[key]

    def coverage(self, output: int) -> float:
        return coverage(self.segments(output).bounds, len(self.track))

    def groups(self, output: int) -> Rows:
        """Each segment's number, from 0. Merged segments share one."""
        segments = self.segments(output)
        if not self.settings.merge:
            return np.arange(len(segments))
        return merge_segments(with_ties_joined(segments.slopes.slope[:, output], self.ties), self.movement)

    @cached_property
    def windows(self) -> Pieces:
        """The flight in steps of 100 samples, whatever its weights do (the thesis' chapter 7.1)."""
        starts = np.arange(0, len(self.track), WINDOW_ROWS)
        return self._explain(np.stack((starts, np.minimum(starts + WINDOW_ROWS, len(self.track))), axis=1))

    def linear_output(self, output: int) -> Floats:
        """What each segment's slopes give for its explained samples.

        Slopes alone (equation 20) where the network gives zero for zero. Otherwise they need the offset of equation 18.
        """
        segments, policy = self.segments(output), self.track.policy
        explained, piece = segments.explained, segments.explained.piece
        slopes = segments.slopes.slope[piece, output]
        offset = explained.base[:, output] + segments.slopes.intercept[piece, output].sum(axis=1)
        if not (explained.rolling or any(policy.output_offset) or any(layer.bias for layer in policy.layers)):
            offset[~np.isnan(slopes).any(axis=1)] = 0.0
        return np.asarray(offset + np.nansum(slopes * explained.moves, axis=1))

    def _explain(self, bounds: Rows) -> Pieces:
        lengths = np.diff(bounds)[:, 0]
        shares = -(-lengths * self._limit // max(lengths.sum(), 1))
        rows, piece = spread_rows(bounds, np.maximum(shares, _FEWEST_PER_PIECE))
        if can_recompute(self.track) and len(rows) <= max(
            self._limit + len(bounds), affordable(self.track, _MOST_ROWS)
        ):
            explained = within_pieces(self.track, bounds, rows, piece)
        else:
            explained = as_recorded(self.track, rows, piece)
        return Pieces(bounds, explained, fit_slopes(explained.moves, explained.values, piece, self.least_movement))
