"""Judge one calibrated relation, sample by sample: is the control still worth what it was?"""

import math

import numpy as np
from numpy.typing import NDArray

from monitor.detect.faults.calibration import RelationFit
from monitor.detect.faults.checks import Envelope
from monitor.detect.faults.filters import (
    BAND_STATES,
    DELAY_SLOTS,
    WARM_UP_S,
    WHITENING_RAD_S,
    band_gains,
    band_step,
    lag_gain,
    whitening_poles,
)
from monitor.detect.faults.frames import Condition, Frames
from monitor.detect.faults.relations import MAX_TERMS, Relation
from monitor.detect.faults.verdicts import VERDICT, Health, Verdicts, blank_verdicts, strangeness
from monitor.kernels import kernel

TOLERATED_LOSS = 0.25
SHORTFALL_LIMIT = 1.0  # standard errors x seconds
SHORTFALL_CAP = 4.0  # standard errors
WHITENED_LIMIT = {"training": 25.0, "baseline": 10.0, "this flight": 10.0}  # log-likelihood ratio
JUMP_FLOOR = {"training": 0.008, "baseline": 0.15, "this flight": 0.15}  # of travel
SHORT_S, LONG_S, ESTIMATE_S = 0.6, 6.0, 8.0
TRANSIENT_S = 1.5  # after an alarm, before the estimate starts again

_FILTERS = len(WHITENING_RAD_S)
_DRIVER = MAX_TERMS  # its slot in the band filter
_SUMS = np.dtype([("zz", "f8", _FILTERS + 1), ("zv", "f8", _FILTERS + 1), ("vv", "f8", _FILTERS + 1)])
_BAND = _FILTERS  # the band's place among the whitening filters

_MODEL = np.dtype(
    [
        ("driver", "i8"),
        ("terms", "i8", MAX_TERMS),
        ("size", "i8"),
        ("coefficients", "f8", MAX_TERMS),
        ("novelty", "f8", (MAX_TERMS, MAX_TERMS)),
        ("poles", "f8", (2, _FILTERS)),
        *((name, "f8") for name in ("lag_s", "delay_steps", "motion", "misfit", "whitened_limit", "jump_floor")),
        *((name, "f8") for name in Envelope.__struct_fields__),
    ]
)
_STATE = np.dtype(
    [
        ("count", "i8"),
        ("lagged", "f8", DELAY_SLOTS),
        ("band", "f8", (BAND_STATES, MAX_TERMS + 1)),
        *((name, "f8", _FILTERS + 1) for name in ("z", "v", "z_before", "v_before")),
        ("short", _SUMS),
        ("long", _SUMS),
        *((name, "f8") for name in ("age", "driver", "shortfall", "doubt", "quiet", "band_score", "whitened_score")),
        *((name, "f8") for name in ("information", "loss_sum", "doubt_sum", "failed_for", "reported", "moved_at")),
        ("verdict", VERDICT),
    ]
)


class RelationWatch:
    def __init__(self, relation: Relation, calibration: RelationFit, step_s: float, travel: float) -> None:
        size = len(relation.terms)
        self._models = np.zeros(1, _MODEL)
        model = self._models[0]
        model["driver"], model["size"], model["terms"][:size] = relation.driver, size, relation.terms
        model["coefficients"][:size] = calibration.coefficients
        model["novelty"][:size, :size] = calibration.novelty
        model["poles"] = whitening_poles(step_s)
        model["lag_s"], model["delay_steps"] = calibration.lag_s, min(calibration.delay_s / step_s, DELAY_SLOTS - 2)
        model["motion"], model["misfit"] = calibration.motion, max(calibration.misfit, 0.01 * calibration.motion)
        model["whitened_limit"] = WHITENED_LIMIT[calibration.origin]
        model["jump_floor"] = JUMP_FLOOR[calibration.origin] * travel
        for name in Envelope.__struct_fields__:
            model[name] = getattr(calibration.envelope, name)
        self._states = np.zeros(1, _STATE)
        self._states["verdict"] = blank_verdicts(1)
        self._states["reported"], self._states["moved_at"] = np.nan, -math.inf

    def judge(self, frames: Frames) -> Verdicts:
        verdicts = np.empty(len(frames), VERDICT)
        _judge(frames, self._models, self._states, verdicts)
        return verdicts


@kernel()
def _judge(frames: Frames, models: NDArray[np.void], states: NDArray[np.void], verdicts: Verdicts) -> None:
    model, state = models[0], states[0]
    verdict = state.verdict
    for row in range(len(frames)):
        frame, verdict.revised = frames[row], False
        if frame.condition != Condition.SKIPPED.value:
            margin = strangeness(frame, model)
            if math.isfinite(margin) and _filter(frame, model, state):
                verdict.watching = state.age > WARM_UP_S
            else:
                verdict.watching = False
                state.count = 0
            if verdict.watching:
                _weigh(frame, model, state, margin)
            elif verdict.health != Health.FAILED.value:
                verdict.health = Health.UNKNOWN.value
                verdict.remaining = verdict.low = verdict.high = np.nan
        verdicts[row] = verdict


@kernel(inline="always")
def _filter(frame: np.record, model: np.record, state: np.record) -> bool:
    """Advance every filter by one step. z is the driver, and v the part of it that the motion did not need."""
    step, command = frame.step, frame.signals[model.driver]
    needed = 0.0
    for term in range(model.size):
        if model.coefficients[term]:
            needed += model.coefficients[term] * frame.signals[model.terms[term]]
    if not math.isfinite(needed + command + step):
        return False
    if not state.count:
        state.lagged[:] = command
        state.band[:] = state.z[:] = state.v[:] = state.z_before[:] = state.v_before[:] = 0.0
        state.driver, state.shortfall = command, command - needed
        state.age = state.band_score = state.whitened_score = 0.0
    last = state.lagged[state.count % DELAY_SLOTS]
    state.count += 1
    state.age += step
    state.lagged[state.count % DELAY_SLOTS] = last + lag_gain(step, model.lag_s) * (command - last)
    whole = int(model.delay_steps)
    newer, older = (
        state.lagged[(state.count - whole) % DELAY_SLOTS],
        state.lagged[(state.count - whole - 1) % DELAY_SLOTS],
    )
    driver = newer + (model.delay_steps - whole) * (older - newer)

    smoothing, forgetting = band_gains(step, state.count)
    state.v[_BAND] = state.z[_BAND] = band_step(state.band, _DRIVER, driver, smoothing, forgetting)
    for term in range(model.size):
        if model.coefficients[term]:
            value = band_step(state.band, term, frame.signals[model.terms[term]], smoothing, forgetting)
            state.v[_BAND] -= model.coefficients[term] * value
    novelty = 0.0
    for direction in range(MAX_TERMS):
        along = 0.0
        for term in range(MAX_TERMS):
            along += model.novelty[direction, term] * state.band[BAND_STATES - 1, term]
        novelty += along * along

    z_change, v_change = driver - state.driver, driver - needed - state.shortfall
    state.driver, state.shortfall = driver, driver - needed
    for index in range(_FILTERS):
        z = z_change + model.poles[0, index] * state.z[index] + model.poles[1, index] * state.z_before[index]
        v = v_change + model.poles[0, index] * state.v[index] + model.poles[1, index] * state.v_before[index]
        state.z_before[index], state.v_before[index] = state.z[index], state.v[index]
        state.z[index], state.v[index] = z, v

    start = 2 / (state.count + 1)  # forgets the first steps' transient quickly
    short, long = max(lag_gain(step, SHORT_S), start), max(lag_gain(step, LONG_S), min(1.0, 2 * start))
    _accumulate(state.short, state, short)
    _accumulate(state.long, state, long)
    state.doubt += short * (model.misfit**2 * (0.5 + 0.5 * novelty) - state.doubt)
    if state.age <= WARM_UP_S:
        state.quiet = state.long.vv[_BAND]
    return True


@kernel(inline="always")
def _accumulate(sums: np.record, state: np.record, gain: float) -> None:
    for index in range(_FILTERS + 1):
        z, v = state.z[index], state.v[index]
        sums.zz[index] += gain * (z * z - sums.zz[index])
        sums.zv[index] += gain * (z * v - sums.zv[index])
        sums.vv[index] += gain * (v * v - sums.vv[index])


@kernel(inline="always")
def _unexplained(sums: np.record, index: int) -> float:
    """The variance of v that no loss of effectiveness, up to a reversal, accounts for."""
    loss = min(max(sums.zv[index] / (sums.zz[index] + 1e-300), 0.0), 2.2)
    return float(sums.vv[index] - loss * (2 * sums.zv[index] - loss * sums.zz[index]))


@kernel(inline="always")
def _weigh(frame: np.record, model: np.record, state: np.record, margin: float) -> None:
    step, verdict = frame.step, state.verdict
    tolerated = TOLERATED_LOSS + margin

    # In the band, where the fit was checked: a shortfall beyond what the model's errors allow.
    z, v, error = state.z[_BAND], state.v[_BAND], math.sqrt(state.doubt)
    excess = (min(v * np.sign(z), 2.2 * abs(z)) - tolerated * abs(z)) / error
    band_rate = min(max(excess - 1.0, -SHORTFALL_CAP), SHORTFALL_CAP)
    if band_rate < 0:
        band_rate *= min(1.0, 0.05 + abs(z) / (4 * error))  # a still surface is no evidence of health
    state.band_score = min(max(state.band_score + step * band_rate, 0.0), 2 * SHORTFALL_LIMIT)

    # Whitened, where a controller that fights gusts does not look like a weak surface.
    best, variance = 0, _unexplained(state.long, 0)
    for index in range(1, _FILTERS):
        candidate = _unexplained(state.long, index)
        if candidate < variance:
            best, variance = index, candidate
    variance = max(variance, _unexplained(state.short, best)) + 0.003 * state.short.zz[best] + 1e-300
    white_z, white_v = state.z[best], state.v[best]
    ratio = 0.6 * white_z * (white_v - (tolerated + 0.05) * white_z) / variance
    ratio = min(max(ratio, -80 * step), 80 * step)
    state.whitened_score = min(max(state.whitened_score + ratio, 0.0), 2 * model.whitened_limit)

    jump = (abs(v) - model.jump_floor) / (5 * math.sqrt(state.quiet) + 3 * error + tolerated * abs(z))
    state.quiet += lag_gain(step, LONG_S) * (min(v * v, 4 * state.quiet + state.doubt) - state.quiet)

    verdict.a = state.band_score / SHORTFALL_LIMIT
    verdict.b = state.whitened_score / model.whitened_limit
    verdict.c = jump
    verdict.d = best
    verdict.z, verdict.v, verdict.e = z, v, error
    if verdict.health != Health.FAILED.value:
        if jump > 1 or (state.band_score > SHORTFALL_LIMIT and state.whitened_score > model.whitened_limit):
            verdict.health = Health.FAILED.value
    else:
        state.failed_for += step

    # What remains: a weighted regression of v on z, from the band unless gusts are what moves the surface.
    if state.quiet < 9 * state.doubt and _unexplained(state.long, _BAND) < 9 * state.doubt:
        weight = step / state.doubt
    else:
        z, v, weight = white_z, white_v, 0.25 / variance
    keep = 1 - lag_gain(step, ESTIMATE_S)
    if verdict.health == Health.FAILED.value:
        if state.failed_for < TRANSIENT_S:
            keep, weight = 0.0, 0.0
        else:
            keep = 1 - (1 - keep) * min(1.0, z * z * weight / step)  # what is known of a failed surface is kept
    state.information = keep * state.information + weight * z * z
    state.loss_sum = keep * state.loss_sum + weight * z * v
    spread = 2 / math.sqrt(state.information + 1e-12)
    verdict.remaining = verdict.low = verdict.high = np.nan
    if spread < 0.5:
        verdict.remaining = 1 - state.loss_sum / state.information
        spread += (0.02 + margin + 0.5 * model.misfit / model.motion) * max(abs(verdict.remaining), 0.5)
        verdict.low, verdict.high = verdict.remaining - spread, verdict.remaining + spread

    if verdict.health == Health.FAILED.value:
        verdict.revised = verdict.high - verdict.low < 0.3 and not abs(verdict.remaining - state.reported) < 0.1
        if verdict.revised:
            state.reported = verdict.remaining
    else:
        if abs(state.z[_BAND]) > 3 * max(error, 0.02 * model.motion):
            state.moved_at = frame.time
        if frame.time - state.moved_at > ESTIMATE_S:
            verdict.health = Health.NOT_EXERCISED.value
            verdict.remaining = verdict.low = verdict.high = np.nan
        elif verdict.low > 0.5 and state.band_score < SHORTFALL_LIMIT:
            verdict.health = Health.HEALTHY.value
        else:
            verdict.health = Health.UNKNOWN.value
