"""Mutates text and reads it with plain and with compiled kernels. Run with NUMBA_BOUNDSCHECK=1 and an empty cache."""

import random
import sys

from flames import jit
from flames.readers import folded, perf_script
from flames.scanning import blocks, recent, stacks, strings
from hearth.errors import HearthError
from hearth.inputs import Source
from tests.flames.reference import stacks_of

SEEDS = {
    perf_script: b"# note\nmy app 7/8 [001] 12.5:     1000 cycles:u: \n\tffffffff81000001 read+0x1f ([kernel.kallsyms])"
    b"\n\t            1a2b f(int) (/lib/a.so (deleted))\n  a.c:3\n\t 3 La;::b->Lc;::d (/tmp/perf-1.map)\n\n"
    b"   dd 9 13.0: 5 faults:  4005d0 main+0x1 (/dd)\ndd 9 cycles:\nffff1 g (inlined)\n",
    folded: b"# note\na;b_[k];[T; _];c 12 1\na;b_[k];[T; _];d 0.5 2\r\n 3 4\na;;b 1e+03 5\n",
}
PIECES = [*(bytes([byte]) for byte in b"\n\n\t ;:().+-#e1\0\xff"), b"+0x", b"; ", b" 1.0: ", b"a;" * 40, b"1\n" * 40]


def mutated(text, chance):
    text = bytearray(text * chance.randint(1, 3))
    for _ in range(chance.randint(0, 8)):
        start = chance.randrange(len(text) + 1)
        text[start : start + chance.choice([0, 0, 1, 5, 60, 999])] = chance.choice([b"", *PIECES])
    return bytes(text)


def outcome(reader, text):
    try:
        profile = reader.read(Source.from_bytes(text))
    except HearthError as error:
        return str(error)
    return stacks_of(profile), profile.warnings


def main(count):
    chance = random.Random(1)
    cases = [(reader, mutated(seed, chance)) for reader, seed in SEEDS.items() for _ in range(count)]
    blocks.BLOCK_BYTES = 4096
    plain = [outcome(*case) for case in cases]
    jit.start()
    stacks.ROWS_BEFORE_JOINING = 5
    blocks.BLOCK_BYTES, blocks.HEADROOM, strings.FIRST_SLOTS, strings.FIRST_BYTES = 48, 16, 2, 4
    recent.LINE_SLOTS, recent.LINE_BYTES, recent.ROW_SLOTS = 4, 160, 2
    for case, expected in zip(cases, plain, strict=True):
        assert (found := outcome(*case)) == expected, (case, found, expected)
    print(len(cases), "agree")


if __name__ == "__main__":
    main(int(sys.argv[1]))
