"""A damaged file is read or refused with a message. What is read can be stored, described and compared."""

import os
import random
import re

import msgspec
import pytest

from hearth.errors import LimitExceeded, UnreadableInput
from tests.hlo.samples import DOT, KIND, LAYERS, LOOP, NONE, STABLEHLO, module_proto, read

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
WORDS = [
    b"",
    b"-1",
    b"0",
    b"9" * 18,
    b"9" * 5000,
    b"{",
    b"}",
    b"(",
    b")",
    b"[",
    b'"',
    b"\\",
    b"\xff",
    b"\n",
    b"%",
    b",",
]
WORDS += b"while fusion call conditional reduce tuple parameter constant convolution scatter custom-call".split()


def mutated(content, chance):
    pieces = re.findall(rb"[\w.\-]+|.", content, re.S)
    for _ in range(chance.randint(1, 3)):
        place = chance.randrange(len(pieces))
        choices = [chance.choice(WORDS), chance.choice(pieces), chance.randbytes(len(pieces[place]))]
        pieces[place : place + chance.choice([1, 1, 1, 8])] = [chance.choice(choices)]
    damaged = b"".join(pieces)
    return damaged[: chance.randrange(len(damaged))] if chance.random() < 0.05 else damaged


def exercise(content, rounds):
    chance, original, refused = random.Random(4), read(content), 0
    for _ in range(rounds):
        try:
            document = KIND.unpack(read(mutated(content, chance)).pack())
        except (UnreadableInput, LimitExceeded):
            refused += 1
            continue
        document.summarise(NONE).pack()
        difference = KIND.diff(original, document, NONE)
        difference.culprits()
        msgspec.json.encode([(each.data(NONE), each.report(NONE)) for each in (document, difference)])
    return refused


@pytest.mark.parametrize(
    "content",
    [LAYERS.encode(), LOOP.encode(), STABLEHLO.encode(), DOT.encode(), module_proto()],
    ids=["text", "loop", "stablehlo", "dot", "proto"],
)
def test_damage_never_crashes(content):
    assert 0 < exercise(content, ROUNDS) < ROUNDS
