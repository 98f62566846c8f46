"""Every stage and every kind of scenario. Modules are named, not imported, so a run loads only what it uses."""

from typing import NamedTuple


class Registration(NamedTuple):
    module: str  # has `build(setup) -> list[Stage]`
    kinds: tuple[str, ...]  # the kinds of run that it is offered


AIRCRAFT = ("flight", "log", "listen")

# Campaigns skip the explainers, so no detector may read their columns.
EXPLAINERS = (
    Registration("monitor.explain.live", AIRCRAFT),
    Registration("monitor.explain.fixed", ("log", "listen", "watch")),
    Registration("monitor.explain.advantage", ("combat",)),
)

# In order: each sees the columns of those before it.
DETECTORS = (
    Registration("monitor.detect.stale", AIRCRAFT),
    Registration("monitor.detect.faults", AIRCRAFT),
    Registration("monitor.detect.adaptation", AIRCRAFT),
    Registration("monitor.detect.handling", AIRCRAFT),
    Registration("monitor.detect.misalignment", ("combat", "engagement")),
    Registration("monitor.detect.unfamiliar", ("watch",)),
)

# By a scenario file's `kind`. Each module has a `Scenario` struct and `open_source(scenario, title)`.
SCENARIO_KINDS = {
    "flight": "monitor.sources.flight",
    "combat": "monitor.sources.combat",
}
