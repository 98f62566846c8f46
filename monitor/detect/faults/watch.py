"""Judge one calibrated relation, sample by sample: is the control still worth what it was?"""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from monitor.detect.faults.calibration import RelationFit
from monitor.detect.faults.filters import REORDER, WARM_UP_S, lag_gain
from monitor.detect.faults.frames import Condition, Frames, Record, Records, numbers
from monitor.detect.faults.relations import Relation
from monitor.detect.faults.residual import BAND, MODEL, RESIDUAL, REVERSAL, advance, fill_model, is_calm
from monitor.detect.faults.verdicts import (
    ENVELOPE,
    VERDICT,
    Health,
    Verdicts,
    blank_verdicts,
    mark_revision,
    set_estimate,
    set_health,
    strangeness,
)
from monitor.kernels import kernel

QUIET_S, MEMORY_S = 20.0, 8.0
ONSET_S, SETTLED_S = 0.4, 1.2  # after an alarm: the filters start again, then the estimate does
LARGE_JUMP = 0.15  # of travel
LEAK, CALM_LEAK = 0.3, 6.0  # evidence that gathers more slowly than this, a second, is feedback on noise
CALIBRATED_ROUGHNESS = 25.0  # times the misfit's variance: gusts like the calibration's are in the misfit already
FLAWLESS_MISFIT, CALM_MISFIT, LOOSE_MISFIT = 0.005, 0.2, 0.45  # of the motion
UNFAMILIAR_ROUGHNESS = 170.0  # times the misfit's variance: beyond what manoeuvres in calm air bring
UNFAMILIAR_WEIGHT = 10.0  # added to the roughness weight there
TUMBLING = 20.0**2  # (deg/s)²
EXACT_MISFIT, NOISY = 0.02, 0.13  # of the motion: what an exact fit may leave beyond noise, and as noise


class Caution(NamedTuple):
    """The evidence an alarm takes: in errors x seconds in the band, and as a log-likelihood ratio whitened."""

    band_limit: float  # these two must both be passed
    whitened_limit: float
    band_alone: float = math.inf
    whitened_alone: float = math.inf  # in calm air
    tolerated: float = 0.25  # a smaller loss is never evidence
    slack: float = 1.0  # errors of shortfall, beyond that, which are not evidence either
    gust_weight: float = 1.0  # on the variance in the band that no fault explains
    roughness_weight: float = 0.0  # on the variance that the whitened noise implies, which no controller can hide
    rough_from: float = math.inf  # the roughness, in misfit variances, from which the air is unlike the calibration's
    error_floor: float = 0.002  # of travel
    jump_floor: float = LARGE_JUMP  # of travel
    jump_s: float = 0.25


# Training moves every surface on purpose, in calm air and in one configuration; a log promises none of that.
TRAINED = Caution(1.0, 24.0, whitened_alone=18.0, gust_weight=0.0, jump_floor=0.008, jump_s=0.04)
LOGGED = Caution(1.8, 7.0, band_alone=3.5, tolerated=0.16, slack=1.2, roughness_weight=2.8)
# Gusts cause the attitude error at once, so no filter separates them from it. One of two ailerons is a small loss.
FROM_ATTITUDE = {
    "aileron": Caution(math.inf, 1.0, band_alone=3.4, tolerated=0.1, slack=0.9, gust_weight=1.5, jump_s=math.inf),
    "elevator": Caution(math.inf, 1.0, band_alone=2.2, tolerated=0.3, slack=2.0, gust_weight=0.0, jump_s=math.inf),
}

_WATCH = np.dtype(
    [
        ("model", MODEL),
        ("caution", numbers(" ".join(Caution._fields))),
        ("envelope", ENVELOPE),
        ("residual", RESIDUAL),
        ("verdict", VERDICT),
        *numbers("band_score whitened_score jump_for error"),
        ("quiet", "f8"),  # the variance of v in the band before whatever is happening now
        ("calm_scores", "f8", 2),  # under the two calmest filters
        *numbers("information loss_sum failed_for reported moved_at"),
        ("aerodynamic", "?"),
        ("feels_gusts", "?"),
        ("flawless", "?"),
    ],
    align=True,
)


class RelationWatch:
    def __init__(self, relation: Relation, fit: RelationFit, step_s: float, blind_to_gusts: bool) -> None:
        self._watches = np.zeros(1, _WATCH)
        watch = self._watches[0]
        fill_model(watch["model"], relation, fit, step_s)
        exact = (
            fit.origin == "training" and fit.misfit < min(2 * fit.noise, NOISY * fit.motion) + EXACT_MISFIT * fit.motion
        )
        caution = FROM_ATTITUDE[relation.subject] if relation.kind == "attitude" else TRAINED if exact else LOGGED
        if not exact:  # a tight fit to small motions has earned a lower floor
            caution = caution._replace(
                error_floor=min(caution.error_floor, 4 * watch["model"]["misfit"] / relation.travel)
            )
        calm_misfit = (LOOSE_MISFIT if blind_to_gusts else CALM_MISFIT) * fit.motion
        if fit.origin != "training" and relation.aerodynamic and fit.misfit < calm_misfit:
            # Only calm air gives such a fit, so it has never seen how a controller fights gusts.
            caution = caution._replace(rough_from=0.0 if blind_to_gusts else UNFAMILIAR_ROUGHNESS)
        if fit.misfit > LOOSE_MISFIT * fit.motion and relation.aerodynamic:
            caution = caution._replace(band_alone=math.inf)
        watch["caution"], watch["envelope"] = tuple(caution), msgspec.structs.astuple(fit.envelope)
        watch["verdict"], watch["aerodynamic"] = blank_verdicts(1)[0], relation.aerodynamic
        watch["flawless"] = exact and fit.misfit < 2 * fit.noise + FLAWLESS_MISFIT * fit.motion
        watch["feels_gusts"] = exact and relation.subject == "aileron"
        watch["reported"], watch["moved_at"] = np.nan, -math.inf

    def judge(self, frames: Frames) -> Verdicts:
        verdicts = np.empty(len(frames), VERDICT)
        _judge(frames, self._watches, verdicts)
        return verdicts


@kernel(fastmath=REORDER)
def _judge(frames: Frames, watches: Records, verdicts: Verdicts) -> None:
    watch: Record = watches[0]
    residual, verdict = watch.residual, watch.verdict
    for row in range(len(frames)):
        frame: Record = frames[row]
        verdict.revised = False
        if frame.condition != Condition.SKIPPED.value:
            failed = verdict.health == Health.FAILED.value
            margin = strangeness(frame, watch.envelope, watch.aerodynamic)
            usable = math.isfinite(margin) and advance(frame, watch.model, residual, failed)
            verdict.watching = usable and (failed or residual.age > WARM_UP_S)
            frame.gusty |= watch.feels_gusts and usable and not is_calm(residual)
            if not usable:
                residual.count = residual.cursor = 0
            if not verdict.watching:
                watch.band_score = watch.whitened_score = watch.calm_scores[:] = watch.jump_for = 0.0
                watch.quiet = residual.usual[BAND]
                set_health(verdict, Health.UNKNOWN)
            elif failed:
                _follow_fault(frame.step, watch, margin)
            elif _has_failed(frame, watch, watch.caution.tolerated + margin):
                set_health(verdict, Health.FAILED)
            else:
                _follow_health(frame, watch, margin)
        verdicts[row] = verdict


@kernel(inline="always")
def _has_failed(frame: Record, watch: Record, tolerated: float) -> bool:
    caution = watch.caution
    _score_band(frame.step, watch, tolerated)
    _time_jump(frame.step, watch, tolerated)
    _score_whitened(frame, watch, tolerated)
    stirred = watch.residual.vv[BAND] > 8 * watch.quiet  # the faintest gusts pass for calm, but are never sudden
    return (
        (watch.band_score > caution.band_limit and watch.whitened_score > caution.whitened_limit)
        or watch.band_score > caution.band_alone
        or (stirred and max(watch.calm_scores[0], watch.calm_scores[1]) > caution.whitened_alone)
        or watch.jump_for > caution.jump_s
    )


@kernel(inline="always")
def _score_band(step: float, watch: Record, tolerated: float) -> None:
    """In the band, where the fit was checked: a shortfall beyond what the model's errors and the gusts allow."""
    residual, caution, model = watch.residual, watch.caution, watch.model
    roughness = residual.usual[residual.whitest] * model.band_variance[residual.whitest]
    weight = caution.roughness_weight + UNFAMILIAR_WEIGHT * (roughness > caution.rough_from * model.misfit**2)
    gusts = max(caution.gust_weight * residual.gusts, weight * (roughness - CALIBRATED_ROUGHNESS * model.misfit**2))
    watch.error = math.sqrt(max(residual.doubt, (caution.error_floor * model.travel) ** 2, gusts))
    size = abs(residual.z[BAND]) / watch.error
    shortfall = math.copysign(1.0, residual.z[BAND]) * residual.v[BAND] / watch.error
    excess = min(shortfall, REVERSAL * size) - tolerated * size - caution.slack
    rate = min(excess, 6.0) if excess > 0 else max(excess, -4.0) * min(1.0, 0.05 + size / 4)  # stillness proves nothing
    ceiling = min(3 * caution.band_limit, 2 * caution.band_alone)
    watch.band_score = min(max(watch.band_score + step * rate, 0.0), ceiling)


@kernel(inline="always")
def _time_jump(step: float, watch: Record, tolerated: float) -> None:
    """A jump far beyond anything lately seen, which a hard-over causes whether or not the command moves."""
    residual, caution, model = watch.residual, watch.caution, watch.model
    z, v, agitation = residual.z[BAND], residual.v[BAND], 1 + residual.spin / 100
    usual = (6 + 20 / residual.age) * math.sqrt(watch.quiet) + 3 * math.sqrt(residual.doubt)
    if watch.flawless and watch.quiet < 9 * model.misfit**2:
        # Mid-manoeuvre, earlier motion fills the band and hides a loss. A fit this good needs no allowance for it.
        allowed = max(usual + 0.01 * abs(z), 0.75 * caution.error_floor * model.travel * agitation)
    else:
        allowed = min(caution.jump_floor * agitation, LARGE_JUMP) * model.travel + usual + tolerated * abs(z)
    watch.jump_for = watch.jump_for + step if abs(v) > allowed else 0.0
    gain = lag_gain(step, min(QUIET_S, residual.age / 3))
    watch.quiet += gain * (min(v * v, 4 * watch.quiet + residual.doubt) - watch.quiet)


@kernel(inline="always")
def _score_whitened(frame: Record, watch: Record, tolerated: float) -> None:
    """Whitened, where a controller that fights gusts does not look like a weak surface."""
    step, residual = frame.step, watch.residual
    ratio = _evidence(residual, residual.whitest, residual.variance, tolerated)
    watch.whitened_score = min(max(watch.whitened_score + ratio - LEAK * step, 0.0), 2 * watch.caution.whitened_limit)
    calm = is_calm(residual) and not frame.gusty and watch.quiet < 2 * residual.doubt and residual.spin < TUMBLING
    for index in range(2):
        score = 0.0
        if calm:
            variance = max(1.1 * residual.background[index], residual.unexplained[index])
            score = watch.calm_scores[index] + _evidence(residual, index, variance, tolerated) - CALM_LEAK * step
        watch.calm_scores[index] = max(score, 0.0)


@kernel(inline="always")
def _evidence(residual: Record, index: int, variance: float, tolerated: float) -> float:
    """One sample's log-likelihood ratio of a loss of 60 % against none, bounded so that no sample decides alone."""
    z, v = residual.z[index], residual.v[index]
    ratio = 0.6 * z * (v - max(tolerated + 0.05, 0.25) * z) / _with_misfit(residual, index, variance)
    return min(max(ratio, -3.0), 3.0)


@kernel(inline="always")
def _with_misfit(residual: Record, index: int, variance: float) -> float:
    return variance + 0.003 * residual.zz[index] + 1e-100


@kernel(inline="always")
def _follow_health(frame: Record, watch: Record, margin: float) -> None:
    _estimate(frame.step, watch, margin, False)
    if abs(watch.residual.z[BAND]) > max(2 * watch.error, 0.06 * watch.model.motion):
        watch.moved_at = frame.time
    if frame.time - watch.moved_at > MEMORY_S:
        set_health(watch.verdict, Health.NOT_EXERCISED)
    else:
        proven = watch.verdict.low > 0.5 and watch.verdict.remaining > 0.75
        watch.verdict.health = Health.HEALTHY.value if proven else Health.UNKNOWN.value


@kernel(inline="always")
def _follow_fault(step: float, watch: Record, margin: float) -> None:
    """The step in trim that a fault brings would bias the estimate, so the filters start again after it."""
    residual, verdict = watch.residual, watch.verdict
    onset = watch.failed_for < ONSET_S
    watch.failed_for += step
    if onset:
        watch.information = watch.loss_sum = 0.0
        uncommanded = abs(residual.v[BAND]) - REVERSAL * abs(residual.z[BAND]) > LARGE_JUMP * watch.model.travel
        if watch.jump_for and uncommanded and not verdict.abrupt:
            verdict.abrupt = verdict.revised = True
        if watch.failed_for >= ONSET_S:
            residual.count = 0
    elif residual.age > SETTLED_S - ONSET_S:
        _estimate(step, watch, margin, True)
        watch.reported = mark_revision(verdict, watch.reported)


@kernel(inline="always")
def _estimate(step: float, watch: Record, margin: float, keep_while_still: bool) -> None:
    """A weighted regression of v on z: in the band, unless gusts are what moves the surface."""
    residual, model = watch.residual, watch.model
    index, weight = BAND, step / residual.doubt
    if residual.usual[BAND] > 9 * residual.doubt or watch.quiet > 9 * residual.doubt:
        index, weight = residual.whitest, 0.25 / _with_misfit(residual, residual.whitest, residual.variance)
    z, v = residual.z[index], residual.v[index]
    keep = 1 - (min(step, z * z * weight) if keep_while_still else step) / MEMORY_S
    watch.information = keep * watch.information + weight * z * z
    watch.loss_sum = keep * watch.loss_sum + weight * z * v
    if watch.information > 9:
        remaining = 1 - watch.loss_sum / watch.information
        calibration_error = (0.02 + 0.5 * margin + 0.5 * model.misfit / model.motion) * max(abs(remaining), 0.4)
        set_estimate(watch.verdict, remaining, 2 / math.sqrt(watch.information) + calibration_error)
    else:
        set_estimate(watch.verdict, np.nan, np.nan)
