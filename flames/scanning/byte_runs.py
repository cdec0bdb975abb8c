"""What kernels do with a run of bytes, as plain Python. `native_bytes` has the same for compiled kernels."""


def find(text: bytearray, byte: int, start: int, end: int) -> int:
    """The first place of `byte` from `start` on, or else `end`."""
    place = text.find(byte, start, end)
    return end if place < 0 else place


def same(one: bytearray, one_start: int, other: bytearray, other_start: int, length: int) -> bool:
    return one[one_start : one_start + length] == other[other_start : other_start + length]


def copy(target: bytearray, target_start: int, text: bytearray, start: int, length: int) -> None:
    target[target_start : target_start + length] = text[start : start + length]


def digest(text: bytearray, start: int, end: int) -> int:
    """A hash from 0 to 2**31."""
    return hash(bytes(text[start:end])) & 0x7FFFFFFF
