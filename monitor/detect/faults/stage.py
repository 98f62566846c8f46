"""The fault detector as a stage: run every check, and merge what they say about each subject."""

from typing import Any

import msgspec
import numpy as np

from monitor.contracts import ABNORMAL, NORMAL, UNKNOWN, Coverage, Evidence, Finding, Intervals, Output, Setup, Stage
from monitor.detect.faults.checks import Check
from monitor.detect.faults.frames import SHORTEST_STEP_S, Framer, Frames
from monitor.detect.faults.inputs import Inputs
from monitor.detect.faults.notebook import Baseline, Notebook
from monitor.detect.faults.relations import relations_for
from monitor.detect.faults.surfaces import SurfaceCheck
from monitor.detect.faults.verdicts import Health, Verdicts, blank_verdicts
from monitor.signals import Block, Channel, Flags
from monitor.standard_signals import HEALTH, SURFACES

SUBJECTS = (*SURFACES, "engine")
CHUNK_ROWS = 2048  # frames of this many rows stay in the processor's cache

_STATES = np.array([UNKNOWN, UNKNOWN, NORMAL, ABNORMAL], dtype=np.int8)  # by health
_ESTIMATES = {"remaining": "remaining", "remaining_low": "low", "remaining_high": "high"}


class FaultDetector(Stage):
    channels = tuple(
        channel
        for subject in SUBJECTS
        for channel in (
            Channel(f"{subject}.health", label=f"{subject.capitalize()} health", categories=HEALTH),
            Channel(f"{subject}.remaining", "norm", f"{subject.capitalize()} effectiveness"),
            Channel(f"{subject}.remaining_low", "norm", f"{subject.capitalize()} effectiveness, at least"),
            Channel(f"{subject}.remaining_high", "norm", f"{subject.capitalize()} effectiveness, at most"),
        )
    )

    def __init__(self, setup: Setup) -> None:
        inputs = Inputs([channel.name for channel in setup.channels])
        step_s = setup.period_s * np.ceil(SHORTEST_STEP_S / setup.period_s)
        self.checks: list[Check] = [SurfaceCheck(relation, inputs, step_s) for relation in relations_for(inputs)]
        self._framer, self._notebook = Framer(inputs), Notebook()
        self._watched = {subject: Intervals() for subject in SUBJECTS}
        if baseline := setup.aid(Baseline):
            frames = baseline.frames(inputs)
            for check in self.checks:
                check.try_calibrating(frames, "baseline")

    def process(self, block: Block, restarts: Flags) -> Output:
        parts: list[list[Verdicts]] = [[] for _ in self.checks]
        for start in range(0, len(block) if self.checks else 0, CHUNK_ROWS):
            stop = start + CHUNK_ROWS
            self._advance(self._framer.frames(block.rows(start, stop), restarts[start:stop]), parts)
        self.trace = [np.concatenate(part) for part in parts]
        columns, findings = {}, []
        for subject in SUBJECTS:
            mine = [(check, self.trace[index]) for index, check in enumerate(self.checks) if check.subject == subject]
            verdicts, speaker = _merged([verdicts for _, verdicts in mine], len(block))
            columns[f"{subject}.health"] = verdicts["health"].copy()
            columns |= {f"{subject}.{name}": verdicts[field].copy() for name, field in _ESTIMATES.items()}
            self._watched[subject].add(block.time, verdicts["watching"], restarts)

            def describe(row: int, mine: Any = mine, speaker: Any = speaker, verdicts: Any = verdicts) -> Evidence:
                return mine[speaker[row]][0].describe(verdicts[row])

            if mine:
                states = _STATES[verdicts["health"].astype(np.intp)]
                findings.append(Finding("fault", subject, states, describe, revise=verdicts["revised"]))
        return Output(columns, findings)

    def _advance(self, frames: Frames, parts: list[list[Verdicts]]) -> None:
        """Judge the frames, stopping to calibrate wherever that is due."""
        while len(frames):
            waiting = any(check.calibration is None for check in self.checks)
            count = self._notebook.take(frames) if waiting else len(frames)
            for check, verdicts in zip(self.checks, parts, strict=True):
                verdicts.append(check.judge(frames[:count]))
            if count < len(frames):
                flight, origin = self._notebook.attempt()
                for check in self.checks:
                    check.try_calibrating(flight, origin)
            frames = frames[count:]

    def coverage(self) -> dict[str, Coverage]:
        return {subject: Coverage(self._watched[subject].spans) for subject in SUBJECTS}

    def metrics(self) -> dict[str, Any]:
        return {}


def _merged(opinions: list[Verdicts], count: int) -> tuple[Verdicts, np.ndarray]:
    verdicts, speaker = opinions[0] if opinions else blank_verdicts(count), np.zeros(count, np.intp)
    for index, other in enumerate(opinions[1:], 1):
        takes_over = other["health"] > verdicts["health"]
        verdicts, speaker = np.where(takes_over, other, verdicts), np.where(takes_over, index, speaker)
    return verdicts, speaker
