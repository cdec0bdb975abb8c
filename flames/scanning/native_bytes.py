"""The compiled forms of `byte_runs`. Only these touch memory by address, and each checks its range first."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import extending, types

from flames.jit import OPTIONS
from flames.scanning import byte_runs

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
INLINED: Any = {**OPTIONS, "forceinline": True}
WORD = 8
MIXER = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)

as_signed = cast(Callable[[int], int], np.intp)
memchr: Any = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
memcmp: Any = types.ExternalFunction("memcmp", types.intc(types.intp, types.intp, types.intp))
memcpy: Any = types.ExternalFunction("memcpy", types.intp(types.intp, types.intp, types.intp))


def _compiled_form_of(function: Callable[..., Any]) -> Decorator:
    def register(form: Callable[..., Any]) -> Callable[..., Any]:
        extending.overload(function, INLINED)(functools.wraps(form)(lambda *_, **__: form))
        return form

    return register


def _load_word(_typing: Any, _address: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(types.uint64).as_pointer())
        return builder.load(pointer, align=1)

    return types.uint64(types.intp), generate


word_at = cast(Callable[[int], np.uint64], extending.intrinsic(_load_word))


def address_of(text: Any, start: int, length: int) -> int:
    if start < 0 or length < 0 or start + length > len(text):
        raise IndexError("a run of bytes is out of bounds")
    return as_signed(text.ctypes.data) + start


extending.register_jitable(**INLINED)(address_of)


@_compiled_form_of(byte_runs.find)
def _find(text: Any, byte: int, start: int, end: int) -> int:
    address = address_of(text, start, end - start)
    found: int = memchr(address, byte, end - start)
    return start + found - address if found else end


@_compiled_form_of(byte_runs.same)
def _same(one: Any, one_start: int, other: Any, other_start: int, length: int) -> bool:
    return not memcmp(address_of(one, one_start, length), address_of(other, other_start, length), length)


@_compiled_form_of(byte_runs.copy)
def _copy(target: Any, target_start: int, text: Any, start: int, length: int) -> None:
    memcpy(address_of(target, target_start, length), address_of(text, start, length), length)


@_compiled_form_of(byte_runs.digest)
def _digest(text: Any, start: int, end: int) -> np.int64:
    length = end - start
    address = address_of(text, start, length)
    mixed = np.uint64(length)
    if length < WORD:
        for place in range(start, end):
            mixed = mixed << np.uint64(8) | np.uint64(text[place])
    else:
        # Each word has its own multiplier, so the products need not wait for each other.
        factor = MIXER
        for offset in range(0, length - WORD, WORD):
            word = word_at(address + offset)
            mixed += (word ^ word >> HALF) * factor
            factor += MIXER + MIXER
        mixed ^= word_at(address + length - WORD)
    return np.int64((mixed ^ mixed >> HALF) * MIXER >> np.uint64(33))
