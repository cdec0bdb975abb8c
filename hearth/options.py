"""Options, in the one shape that the command line, a query string and a stored job all fit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hearth.errors import BadRequest


@dataclass(frozen=True)
class Option:
    """An option that a kind declares. The command line and the API are built from these."""

    name: str
    help: str
    metavar: str = ""  # empty for a switch; two words for an option that takes two values
    flags: tuple[str, ...] = ()  # `--NAME` when empty
    repeatable: bool = False
    reading: bool = False  # it says how to read, so an upload carries it
    picks: bool = False  # with `reading`: it picks among what a stored model holds, so another value needs no new read
    companion: bool = False  # its value is a local file, which `Kind.read` gets as a companion


class Options:
    """Each name has a list of strings. Empty strings count as not given."""

    def __init__(self, values: Mapping[str, Sequence[str] | str] | None = None) -> None:
        lists = {name: [given] if isinstance(given, str) else given for name, given in (values or {}).items()}
        kept = {name: [value for value in given if value] for name, given in sorted(lists.items())}
        self.values = {name: given for name, given in kept.items() if given}

    def all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def text(self, name: str, default: str = "") -> str:
        return self.values.get(name, [default])[-1]

    def switch(self, name: str) -> bool:
        return self.text(name, "0").lower() not in ("0", "false", "no", "off")

    def whole_number(self, name: str, default: int) -> int:
        text = self.text(name, str(default))
        if not text.isdecimal() or len(text) > 18:
            raise BadRequest(f"{name} must be a whole number, not {text!r}.")
        return int(text)

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """The first choice is the default."""
        text = self.text(name, choices[0])
        if text not in choices:
            raise BadRequest(f"{name} must be one of {', '.join(choices)}, not {text!r}.")
        return text

    def only(self, names: Iterable[str]) -> "Options":
        return Options({name: self.all(name) for name in names})

    def with_values(self, /, **values: Sequence[str] | str) -> "Options":
        return Options({**self.values, **values})
