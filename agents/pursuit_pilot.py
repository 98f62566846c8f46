"""The scripted pilot: pure pursuit, closing to 150 m. It is the yardstick for agents and takes over from them."""

import math
from typing import Any

from numba.extending import register_jitable

from agents.dqn import Sight

# Half of what one action changes, so that the pilot acts only where acting gets it nearer.
TURN_DEADBAND = math.radians(3.75)
SPEED_DEADBAND = 2.5


@register_jitable
def pilot_action(sight: Sight) -> Any:
    turn_needed = sight.ata - sight.turn_lag
    speed_needed = sight.red_speed + 0.05 * (sight.range - 150) - sight.speed_command
    return 3 * (_direction(speed_needed, SPEED_DEADBAND) + 1) + _direction(turn_needed, TURN_DEADBAND) + 1


@register_jitable
def _direction(needed: Any, deadband: float) -> Any:
    return 1 * (needed > deadband) - 1 * (needed < -deadband)
