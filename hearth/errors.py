"""Errors whose message is written for the user, and shown without a traceback."""


class HearthError(Exception):
    """Something that the user can act on. The message says what, in a line or two."""


class UnreadableInput(HearthError):
    """The input is broken, or is nothing that Hearth reads."""

    def __init__(self, cause: str, *, line: int | None = None) -> None:
        super().__init__(cause if line is None else f"line {line}: {cause}")


class LimitExceeded(HearthError):
    """The input is past one of the limits in `hearth.limits`."""


class BadRequest(HearthError):
    """The input is fine, but what was asked of it is not: an unknown metric, node or export."""
