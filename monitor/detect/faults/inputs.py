"""Which of a run's columns the fault detectors read."""

from collections.abc import Collection
from enum import IntEnum

from monitor.standard_signals import QUANTITIES, standard_channel

TYPICAL_TRAVEL_DEG = 20.0  # only to put floors given as a share of travel into degrees


class Input(IntEnum):
    """Named after the standard quantities. Those from FLAPS on are states, which loggers write only on a change."""

    P = 0
    Q = 1
    R = 2
    PHI = 3
    THETA = 4
    ALPHA = 5
    BETA = 6
    AX = 7
    AY = 8
    AZ = 9
    AIRSPEED = 10
    GROUNDSPEED = 11
    ALTITUDE = 12
    AILERON = 13
    ELEVATOR = 14
    RUDDER = 15
    AILERON_POSITION = 16
    ELEVATOR_POSITION = 17
    RUDDER_POSITION = 18
    THROTTLE = 19
    PHI_REF = 20
    THETA_REF = 21
    FLAPS = 22
    GEAR = 23
    ON_GROUND = 24
    WING_BORNE = 25


class Inputs:
    """The column, if any, that carries each input."""

    def __init__(self, names: Collection[str]) -> None:
        self.columns: dict[Input, str] = {}
        for place in Input:
            quantity = place.name.lower()
            spellings = (standard_channel(quantity, unit).name for unit in QUANTITIES[quantity].units)
            if name := next((name for name in spellings if name in names), None):
                self.columns[place] = name

    def has(self, *places: Input) -> bool:
        return all(place in self.columns for place in places)

    def travel(self, place: Input) -> float:
        """About a full deflection, in the column's unit."""
        return TYPICAL_TRAVEL_DEG if self.columns.get(place, "").endswith("_deg") else 1.0
