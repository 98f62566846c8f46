"""The physical relations that are watched. Each says how much of one control the measured motion needs."""

from typing import NamedTuple

from monitor.detect.faults.checks import Kind
from monitor.detect.faults.frames import Term
from monitor.detect.faults.inputs import Input, Inputs
from monitor.standard_signals import SURFACES

MAX_TERMS = 6


class Relation(NamedTuple):
    subject: str
    kind: Kind
    driver: Input
    terms: tuple[Input | Term, ...]  # the first is the response that the driver must be seen to cause
    shown: tuple[Input, ...]  # the signals that show a fault best


# Roll and yaw each carry the other's acceleration in place of the other's surface. A failed rudder then leaves the
# aileron's relation true, and the reverse, so that a fault is named by which relation breaks.
_LATERAL = (Term.SIDESLIP, Term.ROLL_DAMPING, Term.YAW_DAMPING)
_MOTION = {
    "aileron": (Input.P, (Term.ROLL_ACCELERATION, Term.YAW_ACCELERATION, *_LATERAL)),
    "elevator": (Input.Q, (Term.PITCH_ACCELERATION, Term.PITCH_DAMPING, Term.INCIDENCE, Term.GYROSCOPIC)),
    "rudder": (Input.R, (Term.YAW_ACCELERATION, Term.ROLL_ACCELERATION, *_LATERAL)),
}


def relations_for(inputs: Inputs) -> list[Relation]:
    """Every relation that these columns allow, with each surface's most direct one first."""
    found = []
    for surface in SURFACES:
        rate, terms = _MOTION[surface]
        command, position = Input[surface.upper()], Input[f"{surface.upper()}_POSITION"]
        for kind, driver in (("command", command), ("position", position)):
            if inputs.has(driver, rate):
                found.append(Relation(surface, kind, driver, terms, (driver, rate)))
        if inputs.has(command, position):
            found.append(Relation(surface, "actuator", command, (position,), (command, position)))
    return found
