"""Fit a relation to healthy flight, and decide whether the fit is good enough to judge by."""

import math

import numpy as np

from monitor.detect.faults.checks import NO_FIT, NO_FLIGHT, NO_MOTION, Calibration, Origin, Unsound
from monitor.detect.faults.filters import BAND_HIGH, DELAY_SLOTS, WARM_UP_S, band_pass
from monitor.detect.faults.frames import Frames, Term
from monitor.detect.faults.inputs import Input, Inputs
from monitor.detect.faults.relations import Relation, slight_motion
from monitor.detect.faults.verdicts import Envelope
from monitor.signals import Floats

LAGS_S = np.array([0.0, 0.015, 0.03, 0.045, 0.06, 0.08, 0.11, 0.15, 0.22, 0.32, 0.5])
LONGEST_DELAY_S = 0.25
FIT_STEP_S = 0.1  # the band holds nothing faster
SHORTEST_S = 20.0
LEAST_MOTION = 0.001  # of travel, RMS in the band
WORST_MISFIT = 0.55  # of the driver's motion, on flight that the fit has not seen
WORST_ATTITUDE_MISFIT = 0.7
ACTUATOR_MISFIT = 0.15
FOLDS, PARTS = 4, 12
AMPLE_S, AMPLE_MOTION = 85.0, 0.008
SHORTEST_MOTION_S = 3.0
RIDGE = 0.003


class RelationFit(Calibration, frozen=True):
    """driver, after its lag and delay = coefficients . terms, within the band. Sizes are in the driver's unit."""

    coefficients: tuple[float, ...]
    lag_s: float
    delay_s: float
    motion: float  # RMS of the driver
    misfit: float  # RMS of what the terms leave unexplained
    noise: float  # the part of the misfit that white noise on the gyros accounts for
    parting: tuple[float, ...]  # parting . terms is the incidence that the lift does not account for, in degrees
    usual_parting_deg: float
    novelty: tuple[tuple[float, ...], ...]  # lower triangular; |novelty @ terms|² averages about 1 over the calibration


def fit_relation(relation: Relation, inputs: Inputs, frames: Frames, origin: Origin) -> RelationFit:
    signals = frames["signals"][:, [relation.driver, *relation.terms]]
    sampled = np.isfinite(signals).any(axis=0)
    signals[:, 2:][:, ~sampled[2:]] = 0.0  # a log may lack the other axes' gyros
    usable = np.isfinite(signals).all(axis=1)
    if relation.aerodynamic and np.isfinite(frames["speed"]).any():
        usable &= np.isfinite(frames["speed"])
    steps = np.where(usable, frames["step"], np.nan)
    rows = settled_rows(frames["time"], steps)
    step_s = float(np.median(steps[rows])) if len(rows) else math.inf
    if not len(rows) or len(rows) * step_s < SHORTEST_S:
        raise Unsound(NO_FLIGHT)
    stride = max(1, round(FIT_STEP_S / step_s))
    rows = rows[::stride]
    drivers = band_pass(np.repeat(signals[:, :1], len(LAGS_S), axis=1), steps, LAGS_S)
    motion = _rms(drivers[rows, 0]) / relation.travel
    if motion < LEAST_MOTION:
        raise Unsound(NO_MOTION)
    terms = band_pass(np.ascontiguousarray(signals[:, 1:]), steps, np.zeros(len(relation.terms)))[rows]

    # A term that barely varied gets little say in the fit, and later motion of it counts as new.
    envelope = Envelope.of(frames, rows)
    slight = np.array([slight_motion(term, inputs, envelope) for term in relation.terms])
    terms /= slight
    covariance, identity = terms.T @ terms / len(rows), np.eye(len(slight))
    novelty = np.linalg.inv(np.linalg.cholesky(covariance + identity)) / slight / math.sqrt(len(slight))
    basis = terms @ np.linalg.inv(np.linalg.cholesky(covariance + RIDGE * identity)).T
    lag, delay, driver = _best_actuator(drivers, rows, basis, step_s)

    # The shorter the flight and the smaller the motion, the better a fit must be to be kept for good.
    patience = 1.0 if origin != "this flight" else len(rows) * step_s * stride / AMPLE_S
    allowed = (
        (WORST_ATTITUDE_MISFIT if relation.kind == "attitude" else WORST_MISFIT)
        * min(patience, 1.0)
        * min(math.sqrt(motion / AMPLE_MOTION), 1.0)
    )
    moving_s = (driver @ driver) ** 2 / np.sum(driver**4) * step_s * stride
    if moving_s < max(SHORTEST_MOTION_S, 25.0 * (1 - patience)):
        raise Unsound(NO_MOTION)
    weights = _solve(terms, driver)
    motion, held_out = _rms(driver), _rms(_held_out_errors(terms, driver))
    misfit = _rms(driver - terms @ weights)
    if held_out > allowed * motion or not _is_physical(relation, terms, driver, weights, misfit):
        raise Unsound(NO_FIT)
    misfit = min(held_out, 1.5 * misfit)
    explained = float(terms @ weights @ driver / (driver @ driver))  # least squares shrinks towards zero by this much
    roughness = (signals[rows, 1:] - signals[rows - 1, 1:]) @ (weights / slight)
    parting = _parting(relation, terms * slight, slight) * inputs.has(Input.ALPHA, Input.AZ)
    return RelationFit(
        origin=origin,
        span_s=(float(frames["time"][rows[0]]), float(frames["time"][rows[-1]])),
        envelope=envelope,
        coefficients=tuple((weights / slight / explained).tolist()),
        lag_s=float(LAGS_S[lag]),
        delay_s=delay * step_s,
        motion=motion,
        misfit=misfit,
        noise=math.sqrt(np.mean(roughness**2) / 6 * step_s**3 * BAND_HIGH**3 / 5.5),
        parting=tuple(parting.tolist()),
        usual_parting_deg=_rms(terms * slight @ parting),
        novelty=tuple(map(tuple, novelty.tolist())),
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
    shifted = np.ascontiguousarray(drivers.T).take(rows[:, None] - np.arange(whole + 1), axis=1)
    total = np.sum(mixes * (shifted.transpose(0, 2, 1) @ shifted @ mixes), axis=1)
    explained = np.sum((basis.T @ shifted @ mixes) ** 2, axis=1)
    lag, delay = np.unravel_index(np.argmax(explained / total), total.shape)
    return int(lag), float(delays[delay]), shifted[lag] @ mixes[:, delay]


def _held_out_errors(basis: Floats, driver: Floats) -> Floats:
    """Errors on each part of the flight when fitted to the others. The parts hold equal shares of the motion."""
    share = np.cumsum(driver**2) / (driver @ driver)
    fold = (share * PARTS).astype(int) % FOLDS
    errors = np.empty_like(driver)
    for index in range(FOLDS):
        held = fold == index
        errors[held] = driver[held] - basis[held] @ _solve(basis[~held], driver[~held])
    return errors


def _is_physical(relation: Relation, terms: Floats, driver: Floats, weights: Floats, misfit: float) -> bool:
    """Feedback ties a surface to the motion too, and its law stays true when the surface fails."""
    if relation.kind == "actuator":  # behind fly-by-wire, the position is no copy of the command
        return misfit < ACTUATOR_MISFIT * _rms(driver)
    if relation.kind == "attitude":  # an error that the autopilot acts on goes with a rate that closes it; a gust's does not
        return terms[:, 0] @ driver > 0.4 * math.sqrt((terms[:, 0] @ terms[:, 0]) * (driver @ driver))
    if relation.subject == "rudder":  # often slaved to sideslip, yaw rate or the aileron
        return _rms(driver - terms[:, 1:] @ _solve(terms[:, 1:], driver)) > 1.5 * misfit
    return True


def _parting(relation: Relation, terms: Floats, slight: Floats) -> Floats:
    """Incidence less its regression on the lift and the pitching motion."""
    parting = np.zeros(len(relation.terms))
    if Term.LIFT in relation.terms:
        causes = [relation.terms.index(term) for term in (Term.LIFT, Term.PITCH_ACCELERATION, Term.PITCH_DAMPING)]
        incidence = relation.terms.index(Term.INCIDENCE)
        parting[incidence], parting[causes] = 1.0, -_solve((terms / slight)[:, causes], terms[:, incidence]) / slight[causes]
    return parting


def _solve(terms: Floats, target: Floats) -> Floats:
    return np.linalg.solve(terms.T @ terms + (RIDGE * len(target) + 1e-9) * np.eye(terms.shape[1]), terms.T @ target)


def _rms(values: Floats) -> float:
    return math.sqrt(values @ values / len(values))
