"""How much evidence an alarm on a relation takes, which depends on what its calibration has seen."""

import math
from typing import NamedTuple

from monitor.detect.faults.calibration import RelationFit
from monitor.detect.faults.relations import Relation
from monitor.detect.faults.residual import assumed_misfit

LARGE_JUMP = 0.15  # of travel
FLAWLESS_MISFIT, STILL_MISFIT, CALM_MISFIT, LOOSE_MISFIT = 0.005, 0.1, 0.2, 0.45  # of the motion
EXACT_MISFIT, NOISY = 0.02, 0.13  # of the motion: what an exact fit may leave beyond noise, and as noise
LOOSE_BAND_ALONE = 5.0
JOLT_FADING = 0.4
TRIM_CHANGE = 0.025  # in pitch and yaw; in roll only thrust brings one
UNFAMILIAR_ROUGHNESS = 170.0  # times the misfit's variance: beyond what manoeuvres in calm air bring
# The share of travel by which each m/s² of thrust may change the trim, through torque, slipstream and the thrust line.
THRUST_TRIM = {"aileron": 0.2, "elevator": 0.03, "rudder": 0.2}


class Caution(NamedTuple):
    """The evidence an alarm takes: in errors x seconds in the band, and as a log-likelihood ratio whitened."""

    band_limit: float  # these two must both be passed
    whitened_limit: float
    band_alone: float = math.inf
    whitened_alone: float = math.inf  # in calm air
    whitened_lead: float = 2.0  # of its limit: what the whitened test may gather while the band shows nothing
    tolerated: float = 0.25  # a smaller loss is never evidence
    slack: float = 1.0  # errors of shortfall, beyond that, which are not evidence either
    trim_change: float = 0.0  # of travel: a smaller shortfall that shows only one way may be a change of trim
    thrust_trim: float = 0.0
    strangeness_weight: float = 0.0  # on the error that flight unlike the calibration's brings
    gust_weight: float = 1.0  # on the variance in the band that no fault explains
    rough_gust_weight: float = 0.0  # added to it in air that is rougher than the calibration's
    roughness_weight: float = 0.0  # in such air, on the variance that the whitened noise implies, which nothing hides
    rough_from: float = math.inf  # the roughness, in misfit variances, from which a calm fit knows nothing of the air
    jolt_fading: float = 0.0  # 1/s: in air as still as the calibration's, what looked like a gust was a single jolt
    error_floor: float = 0.002  # of travel
    jump_floor: float = LARGE_JUMP  # of travel
    jump_s: float = 0.25


# Training moves every surface on purpose, in calm air and in one configuration; a log promises none of that.
TRAINED = Caution(1.0, 24.0, whitened_alone=18.0, gust_weight=0.0, jump_floor=0.008, jump_s=0.04)
LOGGED = Caution(
    1.8,
    7.0,
    band_alone=3.5,
    tolerated=0.16,
    slack=1.2,
    whitened_lead=0.5,
    strangeness_weight=1.0,
    rough_gust_weight=1.0,
    roughness_weight=2.8,
)
# Gusts cause the attitude error at once, so no filter separates them from it. One of two ailerons is a small loss.
_INFERRED = Caution(math.inf, 1.0, jump_s=math.inf)
FROM_ATTITUDE = {
    "aileron": _INFERRED._replace(band_alone=3.4, tolerated=0.1, slack=0.9, gust_weight=1.5),
    "elevator": _INFERRED._replace(band_alone=2.2, tolerated=0.3, slack=2.0, gust_weight=0.0, rough_gust_weight=1.0),
}


def is_exact(fit: RelationFit) -> bool:
    bound = min(2 * fit.noise, NOISY * fit.motion) + EXACT_MISFIT * fit.motion
    return fit.origin == "training" and fit.misfit < bound


def is_flawless(fit: RelationFit) -> bool:
    return is_exact(fit) and fit.misfit < 2 * fit.noise + FLAWLESS_MISFIT * fit.motion


def caution_for(relation: Relation, fit: RelationFit, blind_to_gusts: bool) -> Caution:
    if is_exact(fit) and relation.kind != "attitude":
        return TRAINED
    caution = FROM_ATTITUDE[relation.subject] if relation.kind == "attitude" else LOGGED
    # A tight fit to small motions has earned a lower floor.
    caution = caution._replace(
        error_floor=min(caution.error_floor, 4 * assumed_misfit(relation, fit) / relation.travel)
    )
    if not relation.aerodynamic:
        return caution
    caution = caution._replace(thrust_trim=THRUST_TRIM[relation.subject])
    if relation.subject != "aileron":
        caution = caution._replace(trim_change=TRIM_CHANGE)
    if fit.misfit < STILL_MISFIT * fit.motion:
        caution = caution._replace(jolt_fading=JOLT_FADING)
    if fit.misfit > LOOSE_MISFIT * fit.motion:
        return caution._replace(band_alone=LOOSE_BAND_ALONE)
    if fit.origin != "training" and (blind_to_gusts or fit.misfit < CALM_MISFIT * fit.motion):
        # Only calm air gives such a fit, so it has never seen how a controller fights gusts.
        return caution._replace(rough_from=0.0 if blind_to_gusts else UNFAMILIAR_ROUGHNESS)
    return caution
