"""Families of opcodes, in HLO's own vocabulary."""

from functools import lru_cache


def _family(words: str) -> frozenset[str]:
    return frozenset(words.split())


COLLECTIVES = _family(
    "all-gather all-reduce all-to-all collective-broadcast collective-permute ragged-all-to-all reduce-scatter "
    "send recv"
)
TRANSCENDENTAL = _family(
    "acos acosh asin asinh atan2 atanh cbrt cosh cosine erf exponential exponential-minus-one log log-plus-one "
    "logistic power rsqrt sine sinh sqrt tan tanh"
)
ARITHMETIC = _family(
    "abs add and ceil clamp compare complex convert count-leading-zeros divide floor imag is-finite maximum minimum "
    "multiply negate not or popcnt real reduce-precision remainder round-nearest-afz round-nearest-even select "
    "shift-left shift-right-arithmetic shift-right-logical sign stochastic-convert subtract xor"
)
ELEMENTWISE = ARITHMETIC | TRANSCENDENTAL
PRODUCTS = _family("convolution custom-call dot")
# These run other computations as steps of the program, and do no work themselves.
CONTROL_FLOW = _family("async call conditional while")
# These name, bundle or order values, and move none.
BOOKKEEPING = _family(
    "add-dependency after-all bitcast constant domain done get-tuple-element opt-barrier parameter return tuple"
)
KNOWN = (ELEMENTWISE | CONTROL_FLOW | BOOKKEEPING | COLLECTIVES) | _family(
    "all-gather-done all-gather-start all-reduce-done all-reduce-start async-done async-start batch-norm-grad "
    "batch-norm-inference batch-norm-training bitcast-convert broadcast cholesky collective-permute-done "
    "collective-permute-start concatenate convolution copy copy-done copy-start custom-call dot dynamic-slice "
    "dynamic-update-slice fft fusion gather infeed iota map outfeed pad partition-id recv-done reduce reduce-window "
    "replica-id reshape reverse rng rng-bit-generator scatter select-and-scatter send-done slice sort topk transpose "
    "triangular-solve"
)
MLIR_NAMES = {
    "broadcast-in-dim": "broadcast",
    "case": "conditional",
    "composite": "call",
    "dot-general": "dot",
    "if": "conditional",
    "manual-computation": "call",
    "named-computation": "call",
    "optimization-barrier": "opt-barrier",
    "sharding-constraint": "domain",
}


@lru_cache(maxsize=4096)
def plain_opcode(opcode: str) -> str:
    """The work that an instruction does. An asynchronous one does it at its start; StableHLO gets HLO's names."""
    if "." in opcode:
        name = opcode.rpartition(".")[2].replace("_", "-")
        return MLIR_NAMES.get(name, name)
    return "done" if opcode.endswith(("-done", "-update")) else opcode.removesuffix("-start")
