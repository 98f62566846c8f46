"""What it would cost to let the agent fly on: it and the scripted pilot, rolled forward from the measured state.

Regret is the pilot's reward over 70 s, less the reward if the agent flies the first 10 s and the pilot the rest.
Where that is high, the agent also flies the whole 70 s: a sound tactic that the pilot would abandon halfway costs
nothing then. Red is assumed to hold its turn rate or, if its last turn was the one that pursuit would make, to
keep pursuing.
"""

import math
from dataclasses import dataclass

import numpy as np

from agents.dqn import Network, greedy_action
from agents.pursuit_pilot import pilot_action
from monitor.combat.vocabulary import FEATURE_TO_SI, REGRET_LIMIT
from monitor.kernels import kernel
from monitor.signals import Block, Flags, Floats
from sim.arena import (
    STEP_S,
    Blue,
    Observation,
    Red,
    SensorError,
    fly_blue,
    fly_red,
    misread,
    observe,
    pursuit_turn_rate,
    reward_parts,
)

AGENT_STEPS = round(10 / STEP_S)
HORIZON_STEPS = round(70 / STEP_S)
# One rollout is chaotic, so the regret is the median over these small changes to blue's heading.
NUDGES = np.radians([0.0, 0.4, -0.4, 0.8, -0.8, 1.2, -1.2])
PURSUIT_TOLERANCE = math.radians(0.02)


def blue_states(block: Block) -> Floats:
    """Each sample's `Blue`, one a row."""
    heading, lag = np.radians(block["psi_deg"]), np.radians(block["turn_lag_deg"])
    speed, command = block["groundspeed_m_s"], block["speed_command_m_s"]
    return np.column_stack(Blue(block["north_m"], block["east_m"], heading, speed, lag, command))


def red_states(block: Block) -> Floats:
    heading, turn_rate = np.radians(block["red_psi_deg"]), np.radians(block["red_turn_rate_deg_s"])
    return np.column_stack(Red(block["red_north_m"], block["red_east_m"], heading, block["red_speed_m_s"], turn_rate))


def sensor_errors(block: Block) -> Floats:
    """Each sample's `SensorError`: how what the agent saw differed from the tracks. Rollouts carry it forward."""
    seen = Observation(*(block["observation"] * FEATURE_TO_SI).T)
    bearing = seen.ata - np.radians(block["ata_deg"])
    heading = bearing - (seen.aa - np.radians(block["aa_deg"]))
    return np.column_stack([bearing, heading, seen.range / np.maximum(block["range_m"], 1e-9)])


def looks_like_pursuit(block: Block, aa_before_deg: Floats) -> Flags:
    wanted = pursuit_turn_rate(np.radians(aa_before_deg))
    return np.abs(np.radians(block["red_turn_rate_deg_s"]) - wanted) < PURSUIT_TOLERANCE


@dataclass(frozen=True)
class WhatIf:
    network: Network

    def regrets(self, block: Block, pursuing: Flags) -> Floats:
        """Two rows: the regret, and that of never handing over, which is NaN where the first is within its limit."""
        return _regrets(self.network, blue_states(block), red_states(block), sensor_errors(block), pursuing)


@kernel()
def _regrets(network: Network, blues: Floats, reds: Floats, errors: Floats, pursuing: Flags) -> Floats:
    regrets = np.full((2, len(blues)), np.nan)
    for row in range(len(blues)):
        north, east, heading, speed, turn_lag, speed_command = blues[row]
        red_north, red_east, red_heading, red_speed, turn_rate = reds[row]
        bearing_error, heading_error, range_factor = errors[row]
        red = Red(red_north, red_east, red_heading, red_speed, turn_rate)
        error = SensorError(bearing_error, heading_error, range_factor)
        starts = [Blue(north, east, heading + nudge, speed, turn_lag, speed_command) for nudge in NUDGES]
        with_pilot = _earnings(network, error, starts, red, pursuing[row], 0)
        regrets[0, row] = _median(with_pilot - _earnings(network, error, starts, red, pursuing[row], AGENT_STEPS))
        if regrets[0, row] > REGRET_LIMIT:
            regrets[1, row] = _median(with_pilot - _earnings(network, error, starts, red, pursuing[row], HORIZON_STEPS))
    return regrets


@kernel()
def _earnings(
    network: Network, error: SensorError, starts: list[Blue], first_red: Red, pursuing: bool, agent_steps: int
) -> Floats:
    totals = np.zeros(len(starts))
    for index, blue in enumerate(starts):
        red, true = first_red, observe(blue, first_red)
        for step in range(HORIZON_STEPS):
            action = greedy_action(network, misread(true, error)) if step < agent_steps else pilot_action(true)
            red = fly_red(red, pursuit_turn_rate(true.aa) if pursuing else red.turn_rate)
            blue = fly_blue(blue, action)
            true = observe(blue, red)
            ata, aa, los = reward_parts(true.range, true.ata, true.aa)
            totals[index] += ata + aa + los
    return totals


@kernel()
def _median(values: Floats) -> float:
    """Of an odd number of values; NaN if they are. NumPy's median takes seconds to compile."""
    for candidate in values:
        below = above = 0
        for other in values:
            below += not other >= candidate
            above += not other <= candidate
        if max(below, above) <= len(values) // 2:
            return candidate
    return np.nan
