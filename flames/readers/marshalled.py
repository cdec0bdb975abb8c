"""Python's marshal format as a flat list of tokens. `marshal` itself would build code, and can crash on bad data."""

from array import array
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from flames.model import Values
from hearth.errors import UnreadableInput

Tokens = NDArray[np.intp]
REMEMBER = 0x80  # set in a code if later references may name the value
FIXED_SIZES = {"0": 1, "{": 1, "N": 1, "T": 1, "F": 1, ")": 2, "(": 5, "i": 5, "r": 5, "R": 5, "g": 9}
SHORT_TEXTS, LONG_TEXTS = b"zZ", b"aAuts"
LONGEST_INTEGER = 7  # digits of 15 bits


class Marshalled:
    """A tuple's items are the tokens after it, and a dict's keys and values run from its "{" to a "0".

    Data that is cut off gives its whole tokens. Damage is a ValueError or an IndexError.
    """

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._bytes = np.frombuffer(content + bytes(8), np.uint8)
        self._bounds = np.asarray(_token_bounds(content))
        flagged = self._bytes[self._bounds[:-1]]
        self._codes = flagged & ~np.uint8(REMEMBER)
        self.meant = np.arange(len(flagged))  # by token, itself or the one that it refers to
        # Python 2 refers only to its interned strings.
        for code, named in ((b"r", flagged >= REMEMBER), (b"R", self.are(b"t"))):
            references = np.flatnonzero(self.are(code))
            self.meant[references] = np.flatnonzero(named)[self._payloads(references, "<u4")]

    def are(self, codes: bytes) -> NDArray[np.bool_]:
        return np.isin(self._codes, list(codes))

    def tuple_sizes(self) -> Tokens:
        """By token; 0 for all but tuples."""
        sizes = np.zeros(len(self._codes), np.intp)
        for code, dtype in ((b")", "u1"), (b"(", "<u4")):
            tuples = np.flatnonzero(self.are(code))
            sizes[tuples] = self._payloads(tuples, dtype)
        return sizes

    def numbers(self, tokens: Tokens) -> Values:
        tokens = self.meant[tokens]
        codes, numbers = self._codes[tokens], np.full(tokens.shape, np.nan)
        for code, dtype in (("i", "<i4"), ("g", "<f8")):
            numbers[codes == ord(code)] = self._payloads(tokens[codes == ord(code)], dtype)
        numbers[codes == ord("l")] = list(map(self._long, tokens[codes == ord("l")].tolist()))
        if not (np.abs(numbers) < 1e30).all():
            raise ValueError("a number is missing or too large")
        return numbers

    def texts(self, tokens: Tokens) -> list[str]:
        distinct, rows = np.unique(self.meant[tokens], return_inverse=True)
        if not self.are(SHORT_TEXTS + LONG_TEXTS)[distinct].all():
            raise ValueError("a name is missing")
        starts = self._bounds[distinct] + np.where(self.are(SHORT_TEXTS)[distinct], 2, 5)
        extents = zip(starts.tolist(), self._bounds[distinct + 1].tolist(), strict=True)
        texts = [self._content[start:end].decode(errors="replace") for start, end in extents]
        return [texts[row] for row in rows.tolist()]

    def _payloads(self, tokens: Tokens, dtype: str) -> NDArray[Any]:
        windows = sliding_window_view(self._bytes, np.dtype(dtype).itemsize)
        return np.ravel(windows[self._bounds[tokens] + 1].view(dtype))

    def _long(self, token: int) -> float:
        encoded = self._content[self._bounds[token] : self._bounds[token + 1]]
        size = sum(digit << 15 * place for place, digit in enumerate(np.frombuffer(encoded[5:], "<u2").tolist()))
        return float(-size if encoded[4] else size)  # the count of digits carries the sign


def _token_bounds(content: bytes) -> "array[int]":
    """Where each whole token starts, and where the last one ends."""
    sizes = [FIXED_SIZES.get(chr(code & ~REMEMBER)) for code in range(256)]
    bounds, place, end = array("q"), 0, len(content)
    while place < end:
        bounds.append(place)
        place += sizes[content[place]] or _varying_size(content, place)
    if place == end:
        bounds.append(place)
    return bounds


def _varying_size(content: bytes, place: int) -> int:
    code = content[place] & ~REMEMBER
    if code in SHORT_TEXTS:
        return 2 + int.from_bytes(content[place + 1 : place + 2])
    length = int.from_bytes(content[place + 1 : place + 5], "little", signed=True)
    if code in LONG_TEXTS:
        return 5 + abs(length)
    if code == ord("l") and abs(length) <= LONGEST_INTEGER:
        return 5 + 2 * abs(length)
    if code == ord("c"):
        raise UnreadableInput("The pstats file holds compiled code, as `-m profile` leaves. Use `-m cProfile`.")
    raise ValueError(f"byte {place + 1:,} starts a value that no profile holds")
