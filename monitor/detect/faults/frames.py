"""From a run's columns to the terms that the relations are written in, with the rows that can be judged marked."""

import math
from collections.abc import Sequence
from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from monitor.detect.faults.inputs import Input, Inputs
from monitor.kernels import kernel
from monitor.signals import Block, Flags, Floats

GRAVITY = 9.80665
SHORTEST_STEP_S = 0.015  # faster logs are thinned: no surface acts above 25 Hz
LONGEST_STEP_S = 0.6
HOLD_S = 1.0  # a slower channel's value stands for this long
FLYING_M_S = 7.0  # nothing with control surfaces flies slower
LIFT_OFF_M = 10.0
LIFT_OFF_S = 20.0  # stands in for the height gained where there is no altitude
SETTLE_S = 8.0  # after the flaps or the gear last moved
SIDESLIP_LEAK, INCIDENCE_LEAK, ATTITUDE_PULL = 0.25, 1.0, 0.3  # rad/s


class Term(IntEnum):
    """Each is the mean over the step that ends at its row, scaled so that a deflection is linear in it."""

    ROLL_ACCELERATION = len(Input)  # terms follow the inputs in a frame's signals
    PITCH_ACCELERATION = auto()
    YAW_ACCELERATION = auto()
    ROLL_DAMPING = auto()
    PITCH_DAMPING = auto()
    YAW_DAMPING = auto()
    SIDESLIP = auto()
    INCIDENCE = auto()
    GYROSCOPIC = auto()
    THROTTLE = auto()


class Condition(IntEnum):
    """Why a row cannot be judged."""

    FLYING = 0
    ON_GROUND = 1
    HOVERING = 2
    RECONFIGURING = 3
    SKIPPED = 4  # thinned out; the verdicts of the row before it stand


FRAME = np.dtype(
    [
        ("time", "f8"),
        ("step", "f8"),  # since the last row that was not skipped; NaN where filters must start again
        ("condition", "i8"),
        ("speed", "f8"),  # airspeed; NaN where there is none
        ("density", "f8"),  # relative to sea level
        ("climb", "f8"),
        ("configuration", "f8"),  # one number for flaps and gear together
        ("signals", "f8", len(Input) + len(Term)),
    ]
)
Frames = NDArray[np.void]

_STATE = np.dtype(
    [
        ("held", "f8", len(Input)),
        ("seen_at", "f8", len(Input)),
        ("before", "f8", len(Input)),
        *((name, "f8") for name in ("time", "sideslip", "incidence", "climb", "density", "density_height")),
        *((name, "f8") for name in ("field_height", "slow_at", "configuration", "reconfigured_at")),
        *((name, "?") for name in ("airborne", "pitot_works", "was_flying")),
    ],
    align=True,
)


class Framer:
    """Turns one run's blocks, in order, into frames."""

    def __init__(self, inputs: Inputs) -> None:
        self._columns = inputs.columns
        self._present = np.array([place.value for place in inputs.columns], dtype=np.int64)
        self._patience = np.array([math.inf if place >= Input.FLAPS else HOLD_S for place in inputs.columns])
        self._flap_scale = 1 / inputs.travel(Input.FLAPS)
        self._state = np.zeros(1, _STATE)
        for name in ("held", "before", "time", "field_height", "slow_at", "configuration", "density_height"):
            self._state[name] = np.nan
        self._state["reconfigured_at"] = -math.inf
        self._state["density"] = 1.0
        self._state["airborne"] = True

    def frames(self, block: Block, restarts: Flags) -> Frames:
        values = np.array([block[name] for name in self._columns.values()], dtype=np.float64)
        frames = np.empty(len(block), FRAME)
        frames["time"] = block.time
        _fill(frames, values, restarts.copy(), self._present, self._patience, self._flap_scale, self._state)
        return frames


def flown(frames: Frames) -> Frames:
    """A copy of the frames that can be judged."""
    return np.compress(frames["condition"] == Condition.FLYING, frames)


def join(parts: Sequence[Frames]) -> Frames:
    """As `np.concatenate`, which copies records field by field and is ten times slower."""
    return np.concatenate([np.empty(0), *(part.view(np.float64) for part in parts)]).view(FRAME)


@kernel()
def _fill(
    frames: Frames,
    values: Floats,
    restarts: Flags,
    present: NDArray[np.int64],
    patience: Floats,
    flap_scale: float,
    states: Frames,
) -> None:
    state = states[0]
    held = state.held
    for row in range(len(frames)):
        frame = frames[row]
        for column, place in enumerate(present):
            if math.isfinite(values[column, row]):
                held[place], state.seen_at[place] = values[column, row], frame.time
            elif frame.time - state.seen_at[place] > patience[column]:
                held[place] = np.nan
        step = frame.time - state.time
        if step < SHORTEST_STEP_S and not restarts[row]:
            frame.condition = Condition.SKIPPED
            continue
        frame.step = step if step <= LONGEST_STEP_S and not restarts[row] else np.nan
        state.time = frame.time
        _describe_air(frame, state)
        frame.condition = _condition(frame, state, flap_scale)
        if not state.was_flying:
            frame.step = np.nan
        state.was_flying = frame.condition == Condition.FLYING.value
        _terms(frame, state)
        for place in range(len(held)):
            frame.signals[place] = state.before[place] = held[place]


@kernel(inline="always")
def _describe_air(frame: np.record, state: np.record) -> None:
    airspeed, height = state.held[Input.AIRSPEED], state.held[Input.ALTITUDE]
    state.pitot_works |= airspeed > FLYING_M_S  # a log without a pitot tube often holds zeros
    frame.speed = airspeed if state.pitot_works else np.nan
    if math.isfinite(height) and not abs(height - state.density_height) < 5.0:
        state.density_height = height
        state.density = max(1 - 2.25577e-5 * height, 0.2) ** 4.25588
    frame.density = state.density
    rise = height - state.before[Input.ALTITUDE] - state.climb * frame.step
    state.climb = state.climb + 0.5 * rise if math.isfinite(rise) else 0.0
    frame.climb = state.climb


@kernel(inline="always")
def _condition(frame: np.record, state: np.record, flap_scale: float) -> int:
    held = state.held
    height = held[Input.ALTITUDE]
    speed = held[Input.AIRSPEED]
    if not state.pitot_works and math.isfinite(held[Input.GROUNDSPEED]):
        speed = held[Input.GROUNDSPEED]
    if held[Input.ON_GROUND] > 0.5 or speed < FLYING_M_S:
        state.airborne, state.slow_at = False, frame.time
        if not height > state.field_height + 3 * LIFT_OFF_M or held[Input.ON_GROUND] > 0.5:
            state.field_height = height
    elif math.isfinite(height - state.field_height):
        state.airborne = abs(height - state.field_height) > LIFT_OFF_M * (0.5 if state.airborne else 1.0)
        state.airborne |= frame.time - state.slow_at > 3 * LIFT_OFF_S and abs(held[Input.PHI]) > 10.0
    elif frame.time - state.slow_at > LIFT_OFF_S:
        state.airborne = True

    configuration = _or_zero(held[Input.FLAPS]) * flap_scale + math.pi * _or_zero(held[Input.GEAR])
    if not abs(configuration - state.configuration) < 0.03:
        if math.isfinite(state.configuration):
            state.reconfigured_at = frame.time
        state.configuration = configuration
    frame.configuration = state.configuration

    if held[Input.WING_BORNE] < 0.5:
        return Condition.HOVERING.value
    if not state.airborne:
        return Condition.ON_GROUND.value
    if frame.time - state.reconfigured_at < SETTLE_S:
        return Condition.RECONFIGURING.value
    return Condition.FLYING.value


@kernel(inline="always")
def _terms(frame: np.record, state: np.record) -> None:
    now, before, step, terms = state.held, state.before, frame.step, frame.signals
    per_speed = 1 / max(frame.speed, FLYING_M_S) if state.pitot_works else 1 / 30.0
    if state.pitot_works and math.isnan(frame.speed):
        per_speed = np.nan
    per_pressure = per_speed * per_speed / frame.density
    p, q, r = _mean(state, Input.P), _mean(state, Input.Q), _mean(state, Input.R)
    scale = per_pressure / step
    terms[Term.ROLL_ACCELERATION] = (now[Input.P] - before[Input.P]) * scale
    terms[Term.PITCH_ACCELERATION] = (now[Input.Q] - before[Input.Q]) * scale
    terms[Term.YAW_ACCELERATION] = (now[Input.R] - before[Input.R]) * scale
    terms[Term.ROLL_DAMPING] = p * per_speed
    terms[Term.PITCH_DAMPING] = q * per_speed
    terms[Term.YAW_DAMPING] = r * per_speed
    terms[Term.GYROSCOPIC] = p * r * per_pressure
    terms[Term.THROTTLE] = _or_zero(before[Input.THROTTLE])

    # Without vanes, both flow angles follow from the kinematics; the leaks stand for the forces that are not known.
    incidence, sideslip = _mean(state, Input.ALPHA), _mean(state, Input.BETA)
    if math.isnan(sideslip):
        bank = math.radians(_or_zero(_mean(state, Input.PHI)))
        sideways = math.degrees(GRAVITY * math.sin(bank)) * per_speed if state.pitot_works else 0.0
        change = step * (sideways - r + p * math.radians(_or_zero(incidence)) - SIDESLIP_LEAK * state.sideslip)
        sideslip = state.sideslip + change / 2
        state.sideslip = _or_zero(state.sideslip + change)
    if math.isnan(incidence):
        incidence = -_mean(state, Input.AZ) * per_pressure
    if math.isnan(incidence):
        bank = math.radians(_or_zero(_mean(state, Input.PHI)))
        upward = math.degrees(GRAVITY * (math.cos(bank) - 1)) * per_speed if state.pitot_works else 0.0
        change = step * (q + upward - INCIDENCE_LEAK * state.incidence)
        incidence = state.incidence + change / 2
        state.incidence = _or_zero(state.incidence + change)
    terms[Term.SIDESLIP], terms[Term.INCIDENCE] = sideslip, incidence


@kernel(inline="always")
def _mean(state: np.record, place: int) -> float:
    return float(0.5 * (state.held[place] + state.before[place]))


@kernel(inline="always")
def _or_zero(value: float) -> float:
    return value if math.isfinite(value) else 0.0
