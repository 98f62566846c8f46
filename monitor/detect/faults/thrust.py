"""The checks that rest on forces and energy: the engine's, and the rudder's where no surface is logged."""

import math

import msgspec
import numpy as np

from monitor.detect.faults.checks import NO_FIT, NO_FLIGHT, Calibration, Check, Origin, Unsound, percent
from monitor.detect.faults.energy import ENERGY, judge_energy
from monitor.detect.faults.forces import (
    OPEN_THROTTLE,
    SPOOLING_S,
    USUAL_DRAG_M_S2,
    Predictor,
    Rule,
    judge_force,
    new_force,
)
from monitor.detect.faults.frames import Frames, Record
from monitor.detect.faults.inputs import Input, Inputs
from monitor.detect.faults.verdicts import SOUND_WIDTH, VERDICT, Envelope, Verdicts, blank_verdicts

SHORTEST_S = 30.0
LEAST_THRUST_M_S2 = 0.3

TRAINED = Rule(errors=3.0, floor_m_s2=0.2, share_of_thrust=0.25, lasting_s=0.5, ready_s=3.0)
LOGGED = Rule(errors=4.0, floor_m_s2=0.5, share_of_thrust=0.45, lasting_s=3.0, ready_s=5.0)
SUDDEN = {
    Predictor.THROTTLE: Rule(errors=4.0, floor_m_s2=0.35, share_of_thrust=0.25, lasting_s=1.0, ready_s=20.0),
    Predictor.PITCH_DEMAND: Rule(errors=2.8, floor_m_s2=0.5, share_of_thrust=0.0, lasting_s=0.35, ready_s=15.0),
    Predictor.SIDE_FORCE: Rule(errors=4.0, floor_m_s2=1.8, share_of_thrust=0.0, lasting_s=0.35, ready_s=10.0),
}
_NEVER = Rule(math.inf, math.inf, 0.0, math.inf, math.inf)


class ThrustFit(Calibration, frozen=True):
    weights: tuple[float, ...]
    misfit_m_s2: float


class ThrustCheck(Check):
    """Forward force against throttle, lift and drag, as calibrated. It sees gradual losses too."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__("engine", "throttle", inputs, (Input.THROTTLE, Input.AX, Input.AIRSPEED))

    def calibrate(self, frames: Frames, origin: Origin) -> Calibration:
        envelope = Envelope.of(frames, np.arange(0, len(frames), 5))
        frames = np.compress(np.abs(frames["configuration"] - envelope.configuration) < 0.1, frames)
        states = new_force(Predictor.THROTTLE, _NEVER)
        states["cumulative"] = True
        judge_force(frames, states)
        state = states[0]
        if state["learned_s"] < SHORTEST_S:
            raise Unsound(NO_FLIGHT)
        spools = slice(len(SPOOLING_S))
        gain, variance = state["weights"][spools].sum(), state["covariance"][spools, spools].sum()
        throttle = np.nanmedian(frames["signals"][:, Input.THROTTLE] * np.sqrt(frames["density"]))
        thrust, misfit = gain * OPEN_THROTTLE * throttle, math.sqrt(state["long_variance"])
        if thrust < LEAST_THRUST_M_S2 or gain < 15 * misfit * math.sqrt(variance):
            raise Unsound(NO_FIT)
        proportional = thrust < USUAL_DRAG_M_S2
        state["rule"], state["envelope"] = (
            tuple(TRAINED if origin == "training" and proportional else LOGGED),
            msgspec.structs.astuple(envelope),
        )
        state["frozen"], state["ticks"], state["short_variance"] = True, 0, state["long_variance"]
        state["proportional"] = proportional
        self._states = states
        span_s = float(frames["time"][0]), float(frames["time"][-1])
        return ThrustFit(origin, span_s, envelope, tuple(state["weights"].tolist()), misfit)

    def judge(self, frames: Frames) -> Verdicts:
        return judge_force(frames, self._states)

    def explain(self, verdict: Record) -> tuple[str, str]:
        sound = verdict["high"] - verdict["low"] < SOUND_WIDTH
        amount = f"{percent(verdict['remaining'])} % of" if sound else "less than"
        return f"Thrust is {amount} what the throttle should give.", "forward force against the throttle"


class SurpriseCheck(Check):
    """A force that the last minute of flight did not lead one to expect."""

    needs_calibration = False

    def __init__(self, predictor: Predictor, inputs: Inputs) -> None:
        if predictor is Predictor.THROTTLE:
            super().__init__("engine", "throttle", inputs, (Input.THROTTLE, Input.AX))
            self.caveat = "only a sudden loss of thrust"
            self._words = "Thrust fell suddenly, and the throttle did not.", "forward force against the throttle"
        elif predictor is Predictor.PITCH_DEMAND:
            super().__init__("engine", "attitude", inputs, (Input.AX, Input.THETA_REF))
            self.caveat = "no throttle in the log, so only a sudden or total loss of thrust"
            self._words = (
                "Thrust fell suddenly: suspect the engine, unless the throttle was cut.",
                "forward force against the demanded pitch",
            )
        else:
            super().__init__("rudder", "attitude", inputs, (Input.AY, Input.R))
            self.caveat = "no command in the log, so only a hard-over"
            self._words = "A large side force appeared suddenly: suspect the rudder.", "side force"
        self._states = new_force(predictor, SUDDEN[predictor])

    def judge(self, frames: Frames) -> Verdicts:
        return judge_force(frames, self._states)

    def explain(self, verdict: Record) -> tuple[str, str]:
        return self._words


class EnergyCheck(Check):
    needs_calibration = False
    caveat = "no throttle in the log, so only a total loss of thrust"

    def __init__(self, inputs: Inputs) -> None:
        super().__init__("engine", "attitude", inputs, (Input.THETA_REF, Input.ALTITUDE))
        self._states = np.zeros(1, ENERGY)
        self._states["verdict"] = blank_verdicts(1)

    def judge(self, frames: Frames) -> Verdicts:
        verdicts = np.empty(len(frames), VERDICT)
        judge_energy(frames, self._states, verdicts)
        return verdicts

    def explain(self, verdict: Record) -> tuple[str, str]:
        return "The aircraft glides while a climb is demanded: suspect the engine.", "height and speed"


def force_checks(inputs: Inputs) -> list[Check]:
    checks: list[Check] = []
    autopilot = inputs.has(Input.THETA_REF, Input.THETA)
    if inputs.has(Input.THROTTLE, Input.AX):
        checks += [ThrustCheck(inputs), SurpriseCheck(Predictor.THROTTLE, inputs)]
    elif autopilot and not inputs.has(Input.THROTTLE):
        if inputs.has(Input.AX) and not inputs.has_surfaces:  # it takes a cut throttle for a failure: a last resort
            checks.append(SurpriseCheck(Predictor.PITCH_DEMAND, inputs))
        if inputs.has(Input.ALTITUDE) and (inputs.has(Input.AIRSPEED) or inputs.has(Input.GROUNDSPEED)):
            checks.append(EnergyCheck(inputs))
    if autopilot and inputs.has(Input.AY) and not inputs.has_surfaces:
        checks.append(SurpriseCheck(Predictor.SIDE_FORCE, inputs))
    return checks
