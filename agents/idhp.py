"""Incremental dual heuristic programming: an actor and a critic that learn at every sample. All in radians.

The actor's input is s = [x, e]: the states, then the tracking errors. The critic estimates lambda, the gradient of
the discounted cost e' Q e with respect to x. Each sample, write x into `state`, call `learn`, then `act`.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from agents.increments import MAX_ACTIONS, MAX_STATES, MODEL, identify
from agents.network import MAX_INPUTS, MAX_OUTPUTS, NETWORK, blend, descend, forward

DISCOUNT = 0.8
MAX_LEAK = 0.01

AGENT = np.dtype(
    [
        ("states", "i8"),
        ("actions", "i8"),  # there is one tracked state for each action
        ("tracked", "i8", MAX_ACTIONS),
        ("cost", "f8", MAX_ACTIONS),  # the diagonal of Q
        ("limit", "f8", MAX_ACTIONS),
        ("actor_rate", "f8"),
        ("critic_rate", "f8"),
        ("target_rate", "f8"),
        ("normaliser", "f8"),  # slows the actor where its gradient is large; 0 turns that off
        ("leak", "f8"),  # the pull back to the trained weights, in a sample, per squared rate error
        ("linear", "i8"),  # fly `law` in place of the actor
        ("law", "f8", (MAX_ACTIONS, MAX_INPUTS)),
        ("actor", NETWORK),
        ("critic", NETWORK),
        ("target", NETWORK),
        ("trained_actor", NETWORK),
        ("trained_critic", NETWORK),
        ("model", MODEL),
        ("has_acted", "i8"),
        ("state", "f8", MAX_STATES),
        ("reference", "f8", MAX_ACTIONS),
        ("input", "f8", MAX_INPUTS),  # s when it last acted
        ("acted_in", "f8", MAX_STATES),  # x when it last acted
        ("output", "f8", MAX_ACTIONS),
        ("deflection", "f8", MAX_ACTIONS),  # where healthy surfaces went after it last acted
        ("next_input", "f8", MAX_INPUTS),
        ("gradient", "f8", MAX_STATES),
        ("actor_step", "f8", MAX_OUTPUTS),
        ("critic_step", "f8", MAX_OUTPUTS),
    ],
    align=True,
)


@register_jitable
def _observe(agent: Any, s: Any) -> None:
    for i in range(agent.states):
        s[i] = agent.state[i]
    for k in range(agent.actions):
        s[agent.states + k] = agent.state[agent.tracked[k]] - agent.reference[k]


@register_jitable
def act(agent: Any) -> None:
    """Set `output` from `state` and `reference`."""
    _observe(agent, agent.input)
    for i in range(MAX_STATES):
        agent.acted_in[i] = agent.state[i]
    agent.has_acted = 1
    forward(agent.actor, agent.input)
    for k in range(agent.actions):
        if agent.linear:
            agent.output[k] = 0.0
            for i in range(MAX_INPUTS):
                agent.output[k] += agent.law[k, i] * agent.input[i]
        else:
            agent.output[k] = agent.limit[k] * math.tanh(agent.actor.y[k])


@register_jitable
def learn(agent: Any, learning: bool) -> None:
    """Learn from the step that led to `state`. `reference` must still be the one that the agent acted on."""
    if not agent.has_acted:
        return
    if learning:
        _improve(agent)
    identify(agent.model, agent.acted_in, agent.deflection, agent.state, learning)


@register_jitable
def _improve(agent: Any) -> None:
    actor, critic, theta, states = agent.actor, agent.critic, agent.model.theta, agent.states
    s, g, miss = agent.input, agent.gradient, agent.critic_step

    # g = d(cost + discounted cost to go)/dx'
    _observe(agent, agent.next_input)
    forward(agent.target, agent.next_input)
    for i in range(states):
        g[i] = DISCOUNT * agent.target.y[i]
    for k in range(agent.actions):
        g[agent.tracked[k]] += 2.0 * agent.cost[k] * agent.next_input[states + k]

    # The critic's error is lambda(s) - g (F + G du/dx).
    forward(critic, s)
    for i in range(states):
        miss[i] = critic.y[i]
        for row in range(states):
            miss[i] -= g[row] * theta[row, i]
    input_power = 0.0
    for i in range(MAX_INPUTS):
        input_power += s[i] ** 2
    for k in range(agent.actions):
        pull = 0.0  # d(cost)/dy[k]
        for row in range(states):
            pull += g[row] * theta[row, MAX_STATES + k]
        pull *= agent.limit[k] - agent.output[k] ** 2 / agent.limit[k]
        power = 0.0
        for unit in range(actor.units):
            through = pull * actor.w2[k, unit] * (1.0 - actor.hidden[unit] ** 2)
            for i in range(states):
                miss[i] -= through * actor.w1[unit, i]
            for error in range(agent.actions):
                miss[agent.tracked[error]] -= through * actor.w1[unit, states + error]
            power += actor.linked[k, unit] * actor.hidden[unit] ** 2 + actor.w2[k, unit] ** 2 * input_power
        agent.actor_step[k] = agent.actor_rate * pull / (1.0 + power * agent.normaliser)
    for i in range(states):
        miss[i] *= agent.critic_rate

    descend(critic, s, miss)
    descend(actor, s, agent.actor_step)
    blend(agent.target, critic, agent.target_rate)
    if agent.leak:
        share = min(agent.leak * agent.next_input[states] ** 2, MAX_LEAK)
        blend(actor, agent.trained_actor, share)
        blend(critic, agent.trained_critic, share)
