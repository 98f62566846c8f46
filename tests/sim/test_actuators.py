import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.actuators import ACTUATOR, HARD_OVER, HARD_OVER_RATE, LOSS, STUCK, actuate, add_fault, lag_response

PERIOD_S = 0.02
TIME = np.arange(100) / 50


def respond(commands, *faults, lag_s=0.0, delay=0.0):
    actuator = np.zeros(1, ACTUATOR).view(np.recarray)[0]
    actuator.response, actuator.delay = lag_response(lag_s, PERIOD_S), delay
    for fault in faults:
        add_fault(actuator, *fault)
    return np.array([actuate(actuator, command, time, PERIOD_S) for time, command in zip(TIME, commands, strict=True)])


def test_a_step_follows_the_lag():
    np.testing.assert_allclose(respond(np.ones(100), lag_s=0.3), 1 - np.exp(-(TIME + PERIOD_S) / 0.3))


@given(st.floats(0, 25))
def test_a_ramp_arrives_late_by_the_delay(samples):
    np.testing.assert_allclose(respond(TIME, delay=samples), np.maximum(TIME - samples * PERIOD_S, 0), atol=1e-12)


def test_later_losses_take_over_whatever_order_they_were_added_in():
    effect = respond(np.ones(100), (LOSS, 1.0, 0.5, 0.1), (LOSS, 0.4, 0.0, 0.5))
    np.testing.assert_allclose(effect, np.where(TIME < 0.4, 1.0, np.interp(TIME, [1.0, 1.5], [0.5, 0.1])))


def test_a_stuck_surface_stays_where_it_was():
    np.testing.assert_allclose(respond(TIME, (STUCK, 1.0, 0.0, 0.0)), np.minimum(TIME, 0.98))


def test_a_hard_over_runs_to_its_stop_whatever_is_commanded():
    effect = respond(np.where(TIME < 0.5, 0.0, 1.0), (HARD_OVER, 0.5, 0.0, -0.3))
    assert np.diff(effect).min() == pytest.approx(-HARD_OVER_RATE * PERIOD_S)
    assert (effect.max(), effect[-1]) == pytest.approx((0.0, -0.3))
