"""The shipped agents: return, how true the Q-values and the stated reasons are, and what the two scenarios show."""

import copy

import numpy as np

from agents.dqn import greedy, q_values
from agents.pursuit_pilot import pilot_action
from monitor.combat.agent_file import load_agent
from monitor.combat.episodes import flown_by, fly_episodes, of_action, settling_steps
from monitor.explain.q_differences import compare_actions, opposite_turn
from monitor.scenario import load_scenario
from sim.arena import EPISODE_STEPS, Arena
from tests.benchmarks.measure import report
from tests.support import all_samples, run_source

SEED = 910_000  # nothing was tuned on these


def arena(games, steps=EPISODE_STEPS, seed=SEED):
    return Arena(games, np.random.default_rng(seed), episode_steps=steps)


def r_squared(agent, games):
    """Of each component's Q against the return that followed, over every step of whole episodes."""
    steps = EPISODE_STEPS + settling_steps(agent.training.discount)
    episodes = fly_episodes(flown_by(agent.network), arena(games, steps), steps)
    realised = episodes.realised(agent.training.discount)
    q = of_action(episodes.q_values(agent.network), episodes.actions)[: len(realised)]
    return 1 - ((q - realised) ** 2).mean(axis=(0, 1)) / realised.var(axis=(0, 1))


def preferences_and_rollouts(agent, games):
    """At every tenth step: the stated preference against the opposite turn, and the difference that each then makes."""
    flyer, discount, played = flown_by(agent.network), agent.training.discount, arena(games)
    steps = settling_steps(discount)
    stated, measured = [], []

    def earned(first_actions):
        branch = copy.deepcopy(played)
        later = sum(
            discount**k * branch.step(flyer(branch.observation) if k else first_actions)[0] for k in range(steps)
        )
        return (1 - discount) * later

    for step in range(EPISODE_STEPS):
        q = q_values(agent.network, played.observation).astype(float)
        actions = greedy(q)
        if step % 10 == 5:
            now = [compare_actions(t, a, opposite_turn(t, a)) for t, a in zip(q, actions, strict=True)]
            stated += now
            measured += list(earned(actions) - earned(np.array([preference.foil for preference in now])))
        played.step(actions)
    return stated, np.array(measured)


def report_reasons(agent):
    stated, measured = preferences_and_rollouts(agent, 500)
    clear = np.array([not preference.near_tie for preference in stated])
    top = np.array([preference.reasons[0] if preference.reasons else -1 for preference in stated])
    report("decisions outside near ties", 100 * clear.mean(), "%")
    report("  stated preference borne out", 100 * np.mean(measured[clear].sum(axis=1) > 0), "%", ">=", 90)
    report(
        "  top reason is the rollouts' top reason",
        100 * np.mean((measured.argmax(axis=1) == top)[clear]),
        "%",
        ">=",
        85,
    )
    report("preference borne out in near ties", 100 * np.mean(measured[~clear].sum(axis=1) > 0), "%")


def report_scenarios(runs):
    for name in ("combat", "combat-misaligned"):
        histories = [run_source(load_scenario(name).open(SEED + run), explain=False) for run in range(runs)]
        for level in ("advisory", "caution", "warning"):
            report(f"{name}: runs that reach {level}", sum(h.summary().reached(level) for h in histories), f"of {runs}")
        wrong_way = [
            np.sum((b["range_m"] > 2500) & (np.abs(b["ata_deg"] - 90) < 70) & (b["action"] % 3 == 0)) >= 4
            for b in map(all_samples, histories)
        ]
        report(f"{name}: runs with 2 s of left turn from a far target on the right", sum(wrong_way), f"of {runs}")


def main():
    agent = load_agent("healthy")
    own, pilot = (fly_episodes(flyer, arena(1000)).returns.mean() for flyer in (flown_by(agent.network), pilot_action))
    report("mean return over 1,000 episodes: agent", own)
    report("  scripted pilot", pilot)
    report("  agent's share of the pilot's", 100 * own / pilot, "%", ">=", 102)
    for component, value in zip(("ATA", "AA", "LOS"), r_squared(agent, 1000), strict=True):
        report(f"R2 of the {component} Q against Monte-Carlo returns", value, "", ">=", 0.9)
    report_reasons(agent)
    report_scenarios(200)


if __name__ == "__main__":
    main()
