"""The check of one surface against one relation, and the words for what it finds."""

from monitor.detect.faults.calibration import fit_relation
from monitor.detect.faults.caution import caution_for, is_exact
from monitor.detect.faults.checks import Calibration, Check, Origin, percent
from monitor.detect.faults.frames import Frames, Record
from monitor.detect.faults.inputs import Input, Inputs
from monitor.detect.faults.relations import Relation
from monitor.detect.faults.verdicts import SOUND_WIDTH, Verdicts
from monitor.detect.faults.watch import RelationWatch

NO_EFFECT, FULL_EFFECT = 0.1, 0.9

_AXES = {"aileron": "roll", "elevator": "pitch", "rudder": "yaw"}
_METHODS = {
    "command": "{axis} response to the command",
    "position": "{axis} response to the measured position",
    "actuator": "measured position against the command",
    "attitude": "{axis} response to the attitude error; the log has no command",
}


class SurfaceCheck(Check):
    def __init__(self, relation: Relation, inputs: Inputs, step_s: float) -> None:
        super().__init__(relation.subject, relation.kind, inputs, relation.shown)
        self._relation, self._step_s = relation, step_s
        if self.kind == "attitude":
            self.caveat = "judged from demanded and measured attitude"

    def calibrate(self, frames: Frames, origin: Origin) -> Calibration:
        relation, has = self._relation, self.inputs.has
        fit = fit_relation(relation, self.inputs, frames, origin)
        # With no measure of incidence, a controller that fights vertical gusts hides how rough the air is.
        blind = self.subject == "elevator" and relation.aerodynamic and not (has(Input.ALPHA) or has(Input.AZ))
        unrest = 0.0 if blind or is_exact(fit) else RelationWatch.usual_unrest(relation, fit, frames)
        step_s = self._step_s if origin == "baseline" else fit.step_s
        self._watch = RelationWatch(relation, fit, step_s, caution_for(relation, fit, blind), unrest)
        return fit

    def judge(self, frames: Frames) -> Verdicts:
        return self._watch.judge(frames)

    def explain(self, verdict: Record) -> tuple[str, str]:
        return self._sentence(verdict), _METHODS[self.kind].format(axis=_AXES[self.subject])

    def _sentence(self, verdict: Record) -> str:
        name, remaining = self.subject.capitalize(), verdict["remaining"]
        sound = verdict["high"] - verdict["low"] < SOUND_WIDTH
        if sound and remaining > FULL_EFFECT:
            return f"{name} showed a fault, but now measures {percent(remaining)} % effective."
        if self.kind == "attitude":
            response = f"{percent(max(remaining, 0))} % of normal" if sound else "weak"
            return f"{_AXES[self.subject].capitalize()} response is {response}: suspect the {self.subject}."
        if verdict["abrupt"] and not (sound and abs(remaining) > NO_EFFECT):
            return f"{name} moved abruptly with no command: a hard-over."
        if not sound:
            if self.kind == "actuator":
                return f"{name} position does not follow its command."
            return f"{name} does not have the effect that it should."
        if remaining < -NO_EFFECT:
            return f"{name} acts in reverse, at {percent(-remaining)} % of its normal effect."
        if remaining <= NO_EFFECT:
            return f"{name} has no effect: it is stuck or lost."
        if self.kind == "actuator":
            return f"{name} moves {percent(remaining)} % as far as commanded."
        return f"{name} is {percent(remaining)} % effective."
