"""The check of one surface against one relation, and the words for what it finds."""

import math

import numpy as np

from monitor.contracts import Evidence
from monitor.detect.faults.calibration import calibrate
from monitor.detect.faults.checks import Calibration, Check, Origin
from monitor.detect.faults.frames import Frames
from monitor.detect.faults.inputs import Inputs
from monitor.detect.faults.relations import Relation
from monitor.detect.faults.verdicts import Verdicts
from monitor.detect.faults.watch import RelationWatch


class SurfaceCheck(Check):
    def __init__(self, relation: Relation, inputs: Inputs, step_s: float) -> None:
        super().__init__(relation.subject, relation.kind, inputs, relation.shown)
        self._relation, self._step_s = relation, step_s

    def _calibrate(self, frames: Frames, origin: Origin) -> Calibration:
        travel = self.inputs.travel(self._relation.driver)
        fit = calibrate(self._relation, frames, origin, travel)
        self._watcher = RelationWatch(self._relation, fit, self._step_s, travel)
        return fit

    def _watch(self, frames: Frames) -> Verdicts:
        return self._watcher.judge(frames)

    def describe(self, verdict: np.void) -> Evidence:
        name, remaining = self.subject.capitalize(), float(verdict["remaining"])
        if math.isnan(remaining):
            return Evidence(f"{name} is not acting as commanded.", {}, self.channels)
        return Evidence(f"{name} is {100 * remaining:.0f} % effective.", {}, self.channels)
