"""A check is one way of judging one subject. It is calibrated once and watches from then on."""

from abc import ABC, abstractmethod
from typing import Literal, TypeAlias

import msgspec
import numpy as np

from monitor.contracts import Evidence
from monitor.detect.faults.frames import Frames
from monitor.detect.faults.inputs import Input, Inputs
from monitor.detect.faults.verdicts import Verdicts, blank_verdicts

Origin: TypeAlias = Literal["training", "baseline", "this flight"]
Kind: TypeAlias = Literal["command", "position", "actuator", "attitude"]

NO_FLIGHT = "too little flight to calibrate on"
NO_MOTION = "it did not move enough to calibrate on"
NO_FIT = "its effect could not be told from the rest of the motion"


class Unsound(Exception):  # noqa: N818 - an expected outcome, not an error
    """The flight so far gives no calibration to judge by. The text says why."""


class Envelope(msgspec.Struct, frozen=True):
    """The conditions that a calibration saw. Speeds are zero where there was no airspeed."""

    slowest_m_s: float
    fastest_m_s: float
    density: float
    configuration: float

    @staticmethod
    def of(frames: Frames, rows: np.ndarray) -> "Envelope":
        speeds = frames["speed"][rows]
        speeds = speeds[np.isfinite(speeds)]
        slowest, fastest = np.percentile(speeds, [2, 98]) if len(speeds) else (0.0, 0.0)
        density, configuration = np.median(frames["density"][rows]), np.median(frames["configuration"][rows])
        return Envelope(float(slowest), float(fastest), float(density), float(configuration))


class Calibration(msgspec.Struct, frozen=True):
    """What healthy looks like, and where that was learned. Each kind of check adds its own fields."""

    origin: Origin
    span_s: tuple[float, float]
    envelope: Envelope

    @property
    def source(self) -> str:
        if self.origin == "baseline":
            return "the baseline flights"
        return f"{self.origin}, {self.span_s[0]:.0f} to {self.span_s[1]:.0f} s"


class Check(ABC):
    def __init__(self, subject: str, kind: Kind, inputs: Inputs, shown: tuple[Input, ...]) -> None:
        self.subject, self.kind, self.inputs = subject, kind, inputs
        self.channels = tuple(inputs.columns[place] for place in shown if inputs.has(place))
        self.calibration: Calibration | None = None
        self.why_not = NO_FLIGHT

    def try_calibrating(self, frames: Frames, origin: Origin) -> None:
        if self.calibration is None and len(frames):
            try:
                self.calibration = self._calibrate(frames, origin)
            except Unsound as reason:
                self.why_not = str(reason)

    def judge(self, frames: Frames) -> Verdicts:
        return self._watch(frames) if self.calibration else blank_verdicts(len(frames))

    @abstractmethod
    def describe(self, verdict: np.void) -> Evidence:
        """The fault that this verdict reports."""

    @abstractmethod
    def _calibrate(self, frames: Frames, origin: Origin) -> Calibration:
        """Fit to healthy flight and get ready to watch, or raise `Unsound`."""

    @abstractmethod
    def _watch(self, frames: Frames) -> Verdicts: ...
