import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import arena
from sim.arena import Arena, Blue, Red, SensorError, Starts, fly_blue, misread, observe, reward_parts, wrap

NORTHBOUND = Blue(0.0, 0.0, 0.0, 150.0, 0.0, 150.0)


@given(st.floats(-50, 50))
def test_wrap_keeps_the_direction(angle):
    assert -math.pi - 1e-12 <= wrap(angle) < math.pi + 1e-12
    assert (math.cos(wrap(angle)), math.sin(wrap(angle))) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-9)


def test_a_target_to_the_east_of_a_northbound_blue_is_to_its_right():
    seen = observe(NORTHBOUND, Red(0.0, 2000.0, math.pi / 2, 150.0, 0.0))
    assert (seen.range, math.degrees(seen.ata), seen.aa) == pytest.approx((2000, 90, 0))


def test_the_reward_is_one_close_behind_and_falls_as_published():
    assert reward_parts(400.0, 0.0, 0.0) == pytest.approx((0.4, 0.4, 0.2))
    assert reward_parts(3000.0, -1.0, 2.0) == pytest.approx((0.4 / math.e, 0.4 / math.e**2, 0.2 / math.e**2))


@given(st.lists(st.integers(0, 8), min_size=1, max_size=12))
def test_blue_follows_the_papers_equations(actions):
    blue, substeps = NORTHBOUND, 200
    north = east = heading = heading_command = 0.0
    speed = speed_command = 150.0
    for action in actions:
        blue = fly_blue(blue, action)
        speed_command = min(max(speed_command + 5 * (action // 3 - 1), 100), 250)
        heading_command += math.radians(7.5) * (action % 3 - 1)
        for _ in range(substeps):
            dt = 0.5 / substeps
            north, east = north + speed * math.cos(heading) * dt, east + speed * math.sin(heading) * dt
            speed, heading = speed + (speed_command - speed) * dt, heading + 2 * (heading_command - heading) * dt
    assert (blue.speed, blue.heading) == pytest.approx((speed, heading), abs=0.02)
    assert math.hypot(blue.north - north, blue.east - east) < len(actions)


def test_a_misread_is_the_view_of_a_displaced_target():
    red, error = Red(1000.0, 0.0, 0.5, 150.0, 0.0), SensorError(0.3, -0.2, 2.0)
    displaced = Red(2000 * math.cos(0.3), 2000 * math.sin(0.3), 0.3, 150.0, 0.0)
    assert misread(observe(NORTHBOUND, red), error) == pytest.approx(observe(NORTHBOUND, displaced))


@pytest.mark.parametrize(("manoeuvre", "rates"), [("straight", {0.0}), ("circling", 1), ("weaving", 6)])
def test_red_turns_as_its_manoeuvre_says(manoeuvre, rates):
    games, seen = Arena(1, np.random.default_rng(3), Starts(manoeuvres=(manoeuvre,))), set()
    for _ in range(120):
        games.step(np.array([4]))
        seen.add(float(games.red.turn_rate[0]))
    assert max(map(abs, seen)) <= arena.RED_TURN_RATE
    assert seen == rates if manoeuvre == "straight" else rates <= len(seen) <= 3.5 * rates


def test_a_pursuer_comes_to_point_at_blue():
    games = Arena(20, np.random.default_rng(0), Starts((7000, 8000), (3.0, 3.1), ("pursuing",)))
    for _ in range(60):
        games.step(np.full(20, 4))
    assert np.degrees(np.abs(games.observation.aa)).min() > 178


def test_only_the_games_that_are_cut_off_restart():
    games = Arena(50, np.random.default_rng(0), Starts((500, 1500)), restart_beyond=1500)
    _, cut_off = games.step(np.full(50, 4))
    before = games.observation
    assert 0 < cut_off.sum() < 50
    games.restart(cut_off)
    np.testing.assert_array_equal(games.observation.range == before.range, ~cut_off)
    np.testing.assert_array_equal(games.steps, ~cut_off)
