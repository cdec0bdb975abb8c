"""Summaries made from stacks in plain Python, apart from the readers."""

import random
from collections import Counter

import numpy as np

from hearth.summary import CallPaths, Summary, Total

PROGRAM = {
    "main;load;parse": 20,
    "main;load;read": 10,
    "main;work;score": 22,
    "main;work;sort;compare": 13,
    "main;work;sort": 3,
    "main;save;encode;dumps": 12,
    "main;save;write": 10,
    "main": 10,
}


def summary_of(stacks, exact=False):
    """`stacks` maps "a;b;c" to a weight. A frame is "name" or "name@file"."""
    rows, nodes, weights, selves, totals = {}, {}, Counter(), Counter(), Counter()
    for stack, weight in stacks.items():
        node, frames = -1, [rows.setdefault(frame, len(rows)) for frame in stack.split(";")]
        for row in frames:
            node = nodes.setdefault((node, row), len(nodes))
        weights[node] += weight
        selves[frames[-1]] += weight
        totals.update(dict.fromkeys(frames, weight))
    whole = sum(stacks.values())
    return Summary(
        [Total("samples", "samples", whole, "count")],
        [frame.partition("@")[0] for frame in rows],
        [frame.partition("@")[2] for frame in rows],
        *(np.array([values[row] for row in rows.values()], float) for values in (selves, totals)),
        CallPaths(
            *(np.array([node[part] for node in nodes], np.int32) for part in (0, 1)),
            np.array([weights[node] for node in nodes.values()], float),
        ),
        None if exact else whole,
    )


def noisy(stacks, seed, load=0.3, scale=30):
    """One run on a machine whose speed varies by `load`, with 3% of noise on each stack."""
    chance = random.Random(seed)
    speed = scale * chance.lognormvariate(0, load)
    return {stack: round(weight * speed * chance.gauss(1, 0.03)) for stack, weight in stacks.items()}


def folded(stacks):
    return "".join(f"{stack} {weight}\n" for stack, weight in stacks.items())


SLOW = PROGRAM | {"main;work;score": 47}


def hlo(copies=0):
    lines = ["x0 = f32[64,64] parameter(0)", *(f"x{n + 1} = f32[64,64] copy(x{n})" for n in range(copies))]
    lines.append(f"ROOT sum = f32[64,64] add(x{copies}, x{copies})")
    return ("HloModule m\n\nENTRY main {\n  " + "\n  ".join(lines) + "\n}\n").encode()
