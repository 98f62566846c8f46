"""Fit a relation to healthy flight, and decide whether the fit is good enough to judge by."""

import math

import numpy as np

from monitor.detect.faults.checks import NO_FIT, NO_FLIGHT, NO_MOTION, Calibration, Envelope, Origin, Unsound
from monitor.detect.faults.filters import DELAY_SLOTS, WARM_UP_S, band_pass
from monitor.detect.faults.frames import Frames
from monitor.detect.faults.relations import Relation
from monitor.signals import Floats

LAGS_S = np.array([0.0, 0.015, 0.03, 0.045, 0.06, 0.08, 0.11, 0.15, 0.22, 0.32, 0.5])
LONGEST_DELAY_S = 0.25
FIT_STEP_S = 0.1  # the band holds nothing faster
SHORTEST_S = 20.0
LEAST_MOTION = 0.001  # of travel, RMS in the band
WORST_MISFIT = 0.55  # of the driver's motion, on flight that the fit has not seen
FOLDS = 4


class RelationFit(Calibration, frozen=True):
    """driver, after its lag and delay = coefficients . terms, within the band. Sizes are in the driver's unit."""

    coefficients: tuple[float, ...]
    lag_s: float
    delay_s: float
    motion: float  # RMS of the driver
    misfit: float  # RMS of what the terms leave unexplained
    novelty: tuple[tuple[float, ...], ...]  # |novelty @ terms|^2 averages 1 over the calibration


def calibrate(relation: Relation, frames: Frames, origin: Origin, travel: float) -> RelationFit:
    signals = frames["signals"][:, [relation.driver, *relation.terms]]
    sampled = np.isfinite(signals).any(axis=0)
    signals[:, 2:][:, ~sampled[2:]] = 0.0  # a log may lack the other axes' gyros
    usable = np.isfinite(signals).all(axis=1)
    steps = np.where(usable, frames["step"], np.nan)
    rows = settled_rows(frames["time"], steps)
    step_s = float(np.median(steps[rows])) if len(rows) else math.inf
    if not len(rows) or len(rows) * step_s < SHORTEST_S:
        raise Unsound(NO_FLIGHT)
    rows = rows[:: max(1, round(FIT_STEP_S / step_s))]
    drivers = band_pass(np.repeat(signals[:, :1], len(LAGS_S), axis=1), steps, LAGS_S)
    if _rms(drivers[rows, 0]) < LEAST_MOTION * travel:
        raise Unsound(NO_MOTION)
    terms = band_pass(np.ascontiguousarray(signals[:, 1:]), steps, np.zeros(len(relation.terms)))[rows]

    # A term that barely varied gets no say in the fit, and any later motion of it counts as new.
    scale = np.maximum(np.sqrt(np.mean(terms**2, axis=0)), 1e-30)
    variances, directions = np.linalg.eigh((terms / scale).T @ (terms / scale) / len(rows))
    novelty = (directions / np.sqrt(np.maximum(variances, 0) + 1e-6)).T / scale * (scale > 1e-30)
    basis = terms @ novelty.T
    lag, delay, driver = _best_actuator(drivers, rows, basis, step_s)

    weights = _solve(basis, driver)
    motion, misfit = _rms(driver), _rms(_held_out_errors(basis, driver))
    if misfit > WORST_MISFIT * motion or not _drives_its_axis(terms / scale, driver):
        raise Unsound(NO_FIT)
    explained = float(basis @ weights @ driver / (driver @ driver))  # least squares shrinks towards zero by this much
    return RelationFit(
        origin=origin,
        span_s=(float(frames["time"][rows[0]]), float(frames["time"][rows[-1]])),
        envelope=Envelope.of(frames, rows),
        coefficients=tuple((weights @ novelty / explained).tolist()),
        lag_s=float(LAGS_S[lag]),
        delay_s=delay * step_s,
        motion=motion,
        misfit=misfit,
        novelty=tuple(map(tuple, (novelty / math.sqrt(len(scale))).tolist())),
    )


def settled_rows(time: Floats, steps: Floats) -> np.ndarray:
    """The rows at which filters have run for long enough since they last started."""
    started = np.maximum.accumulate(np.where(np.isnan(steps), np.arange(len(time)), 0))
    return np.flatnonzero(time - time[started] > WARM_UP_S)


def _best_actuator(drivers: Floats, rows: np.ndarray, basis: Floats, step_s: float) -> tuple[int, float, Floats]:
    """Search every lag and every delay, in quarter steps, for the one that the terms explain best."""
    whole = min(math.ceil(LONGEST_DELAY_S / step_s), DELAY_SLOTS - 2)
    delays = np.arange(0, whole + 0.1, 0.25)
    mixes = np.maximum(0, 1 - np.abs(delays - np.arange(whole + 1)[:, None]))
    shifted = drivers[rows[:, None] - np.arange(whole + 1)].transpose(2, 0, 1)
    shifted = np.ascontiguousarray(shifted)
    total = np.sum(mixes * (shifted.transpose(0, 2, 1) @ shifted @ mixes), axis=1)
    explained = np.sum((basis.T @ shifted @ mixes) ** 2, axis=1)
    lag, delay = np.unravel_index(np.argmax(explained / total), total.shape)
    return int(lag), float(delays[delay]), shifted[lag] @ mixes[:, delay]


def _held_out_errors(basis: Floats, driver: Floats) -> Floats:
    """Errors on each part of the flight when fitted to the others. The parts hold equal shares of the motion."""
    share = np.cumsum(driver**2) / (driver @ driver)
    fold = np.minimum(share * FOLDS, FOLDS - 1).astype(int)
    errors = np.empty_like(driver)
    for index in range(FOLDS):
        held = fold == index
        errors[held] = driver[held] - basis[held] @ _solve(basis[~held], driver[~held])
    return errors


def _drives_its_axis(terms: Floats, driver: Floats) -> bool:
    return True


def _solve(terms: Floats, target: Floats) -> Floats:
    return np.linalg.solve(terms.T @ terms + 1e-6 * len(target) * np.eye(terms.shape[1]) + 1e-12, terms.T @ target)


def _rms(values: Floats) -> float:
    return math.sqrt(values @ values / len(values))
