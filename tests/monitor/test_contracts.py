"""What every scenario and every registered stage must hold to. New ones are picked up by themselves."""

import importlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.contracts import Intervals, Output, Stage
from monitor.registry import DETECTORS, EXPLAINERS
from monitor.scenario import built_in_scenarios, load_scenario, scenario_from
from monitor.signals import HIDDEN_PREFIXES, Channel
from tests.support import ArraySource, all_samples, assert_block_size_independent, assert_same_run, run_source

REGISTRATIONS = DETECTORS + EXPLAINERS


@pytest.fixture(scope="module", params=list(built_in_scenarios()))
def flown(request):
    scenario = load_scenario(request.param)
    return assert_block_size_independent(lambda: scenario.open(11), sizes=(173, 4096))


def test_a_run_has_the_columns_that_it_declares(flown):
    samples = all_samples(flown)
    assert (np.diff(samples.time) > 0).all()
    assert np.median(np.diff(samples.time)) == pytest.approx(flown.info.period_s)
    assert [channel.name for channel in flown.info.channels if np.isinf(samples[channel.name]).any()] == []
    assert flown.summary().judged
    for alert in flown.summary().alerts:
        assert alert.message
        assert all(flown.has(name) for name in alert.channels)


def test_the_recorded_settings_repeat_the_run(flown):
    assert_same_run(flown, run_source(scenario_from(flown.info.scenario, "again").open()))


@pytest.mark.parametrize("registration", REGISTRATIONS, ids=lambda registration: registration.module)
def test_a_stage_copes_with_a_run_that_has_nothing_for_it(registration):
    for kind in registration.kinds:
        summary = run_source(ArraySource({"time_s": np.arange(50) * 0.1}, kind=kind)).summary()
        assert (summary.verdict, summary.alerts) == ("unknown", [])


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0])
def test_dead_signals_are_never_healthy(value):
    source = load_scenario("mission").open()
    channels = [channel for channel in source.info.channels if channel.name not in ("time_s", "phase")]
    columns = {c.name: np.full((3000, c.width) if c.width else 3000, value) for c in channels}
    dead = ArraySource(columns | {"time_s": np.arange(3000) * 0.02}, "flight", channels, source.info.policies)
    assert run_source(dead).summary().verdict == "unknown"


def test_no_stage_is_shown_the_truth(monkeypatch):
    shown = set()

    class Spy(Stage):
        channels = (Channel("spied"),)

        def process(self, block, restarts):
            shown.update(block.columns)
            return Output({"spied": block.time})

    def build(setup):
        shown.update(channel.name for channel in setup.channels)
        return [Spy()]

    monkeypatch.setattr(importlib.import_module(DETECTORS[0].module), "build", build)
    history = run_source(load_scenario("aileron-failure", ["duration_s=70"]).open(), explain=False)
    assert history.has("truth.aileron_remaining")
    assert "p_deg_s" in shown
    assert not [name for name in shown if name.startswith(HIDDEN_PREFIXES)]


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40), st.integers(1, 10))
def test_intervals_match_a_plain_loop(rows, size):
    holds, restarts = map(np.array, zip(*rows, strict=True))
    intervals, expected = Intervals(), []
    for start in range(0, len(rows), size):
        part = slice(start, start + size)
        intervals.add(np.arange(len(rows), dtype=float)[part], holds[part], restarts[part])
    for row in np.flatnonzero(holds):
        continues = expected and expected[-1][1] == row - 1 and not restarts[row]
        expected.append((expected.pop()[0] if continues else row, row))
    assert intervals.spans == expected
