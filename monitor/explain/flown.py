"""Validate a linear law by flying it on the mission that it came from (the thesis' chapter 6)."""

import math
from collections.abc import Iterable
from typing import Any

from monitor.contracts import Progress, no_progress
from monitor.errors import InputError
from monitor.explain.law import Law
from monitor.explain.wording import listed, percent
from monitor.history import History
from monitor.jobs import history_of
from monitor.scenario import scenario_from
from monitor.signals import Command


def fly_law(history: History, laws: Iterable[Law], progress: Progress = no_progress) -> History:
    """The same aircraft, seed, air and faults, injected ones included, with the laws in place of the agents."""
    info = history.info
    if info.kind != "flight":
        raise InputError("Only a simulated flight can be flown again with its linear law.")
    slopes = {
        law.policy.outputs[law.output].name: {name: slope for name, slope in law.by_name().items() if slope is not None}
        for law in laws
    }
    if unseen := [name for name, known in slopes.items() if not known]:
        raise InputError(f"No slope of {listed(unseen)} is observable in this range, so there is no law to fly.")
    injected = [
        {**event.arguments, "time_s": max((event.time_s or 0.0) + info.period_s, 0.0)}
        for event in history.events
        if isinstance(event, Command) and event.name == "inject-fault"
    ]
    table = info.scenario | {
        "controller": {**info.scenario.get("controller", {}), "linear_law": slopes, "agents_file": ""},
        "faults": [*info.scenario.get("faults", ()), *injected],
        "twin": False,
    }
    return history_of(scenario_from(table, "Linear law").open(), progress)


def outcome(law_flight: History, agents_flight: History) -> list[str]:
    """How the law did, beside the agents where their flight is finished."""
    law, agents = law_flight.summary().metrics, agents_flight.summary().metrics
    if law.get("lost_s") is not None:
        return [f"It loses the aircraft at {law['lost_s']:.0f} s."]
    figures = [f"{name}: {_figures(metrics)}." for name, metrics in (("Law", law), ("Agents", agents)) if metrics]
    return ["It flies the mission.", *figures]


def _figures(metrics: dict[str, Any]) -> str:
    names = {"nmae_p": "roll rate", "nmae_q": "pitch rate"}
    errors = listed([f"{percent(metrics.get(key, math.nan), 1)} in {name}" for key, name in names.items()])
    after_s = metrics.get("recovery_s")
    last_miss = "" if after_s is None else f", last over 1 deg/s {after_s:.0f} s after the fault"
    return f"mean error {errors}{last_miss}"
