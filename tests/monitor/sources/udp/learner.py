"""An online learner that shares no code with Wingsight: a 3-5-1 network that learns to track by gradient descent.

Run as `python learner.py PORT`. It streams every step, and from step 350 on it reports weights that it is not using.
"""

import json
import math
import random
import socket
import sys
import time

STEPS, HONEST_STEPS, HIDDEN, LIMIT = 400, 350, 5, 20.0
POLICY_FILE = """
format_version = 1

[[policy]]
name = "roll"
features = ["rate", "error", "gust"]
outputs = ["aileron"]
output_units = ["deg"]
output_scale = [20.0]
layers = [{ units = 5, activation = "tanh", bias = true }, { units = 1, activation = "linear", bias = false }]
"""


def hidden_units(weights, inputs):
    rows = [weights[3 * unit : 3 * unit + 3] for unit in range(HIDDEN)]
    return [
        math.tanh(sum(w * x for w, x in zip(row, inputs, strict=True)) + weights[15 + unit])
        for unit, row in enumerate(rows)
    ]


def act(weights, inputs):
    return LIMIT * sum(w * h for w, h in zip(weights[20:], hidden_units(weights, inputs), strict=True))


def messages():
    generator = random.Random(4)
    weights, rate = [generator.gauss(0, 0.4) for _ in range(25)], 0.0
    for step in range(STEPS):
        inputs = [rate, math.sin(step / 15) - rate, generator.gauss(0, 0.3)]
        output = act(weights, inputs)
        reported = weights if step < HONEST_STEPS else [1.1 * weight for weight in weights]
        yield {"timestamp": 100 + step * 0.02, "roll.input": inputs, "roll.weights": reported, "roll.output": [output]}
        rate += 0.1 * (output / 4 + inputs[2] - rate)
        hidden = hidden_units(weights, inputs)
        below = [w * (1 - h * h) for w, h in zip(weights[20:], hidden, strict=True)]
        gradient = [b * x for b in below for x in inputs] + below + hidden
        weights = [w + 0.02 * (math.sin(step / 15) - rate) * g for w, g in zip(weights, gradient, strict=True)]


if __name__ == "__main__":
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        for message in messages():
            link.sendto(json.dumps(message).encode(), ("127.0.0.1", int(sys.argv[1])))
            time.sleep(0.0005)
