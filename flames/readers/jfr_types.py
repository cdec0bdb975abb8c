"""The types that a chunk of a Java Flight Recorder file declares, and how a constant of each is laid out."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from flames.readers.jfr_bytes import ARRAY, NUMBER, TEXT, Cursor, Numbers

STRING = "java.lang.String"
PRIMITIVE_STEPS = {
    **dict.fromkeys(("long", "int", "short", "char", "boolean"), NUMBER),
    "byte": 1,
    "float": 4,
    "double": 8,
    STRING: TEXT,
}
DEEPEST = 32
MOST_STEPS = 1000  # types that hold one another could multiply


class Field(NamedTuple):
    name: str
    type: str
    is_pooled: bool
    is_array: bool

    @property
    def is_number(self) -> bool:
        return not self.is_array and (self.is_pooled or PRIMITIVE_STEPS.get(self.type) == NUMBER)


@dataclass
class Types:
    names: dict[int, str] = field(default_factory=dict)
    fields: dict[str, list[Field]] = field(default_factory=dict)
    encoded: bytes = b""  # most chunks repeat the one before
    _layouts: dict[str, Numbers] = field(default_factory=dict)

    def layout(self, type_name: str) -> Numbers:
        """The steps of a constant: its key, then its value."""
        if type_name not in self._layouts:
            self._layouts[type_name] = np.array([NUMBER, *self._steps(type_name, DEEPEST)], np.int64)
        return self._layouts[type_name]

    def column(self, type_name: str, name: str) -> tuple[int, Field] | None:
        """Where in the layout a field stands that is one number or string."""
        column = 1
        for member in () if type_name in PRIMITIVE_STEPS else self.fields.get(type_name, ()):
            if member.name == name:
                return (column, member) if member.is_number or (member.type == STRING and not member.is_array) else None
            column += len(self._field_steps(member, DEEPEST))
        return None

    def _steps(self, type_name: str, depth: int) -> list[int]:
        if type_name in PRIMITIVE_STEPS:
            return [PRIMITIVE_STEPS[type_name]]
        steps: list[int] = []
        for member in self.fields[type_name] if depth else ():
            steps += self._field_steps(member, depth - 1)
            if len(steps) > MOST_STEPS:
                raise ValueError("a value of too many parts")
        if not steps:
            raise ValueError("a value without an end or without a size")
        return steps

    def _field_steps(self, member: Field, depth: int) -> list[int]:
        item = [NUMBER] if member.is_pooled else self._steps(member.type, depth)
        if member.is_array and ARRAY in item:
            raise ValueError("an array within an array")
        return [ARRAY, len(item), *item] if member.is_array else item


def read_types(cursor: Cursor, previous: Types) -> Types:
    for _ in ("start", "duration", "id"):
        cursor.number()
    start = cursor.place
    if previous.encoded and cursor.content.startswith(previous.encoded, start):
        return previous
    strings = [str(cursor.string()) for _ in range(cursor.number())]
    _, _, sections = _element(cursor, strings, DEEPEST)
    classes = [entry for _, _, entries in sections for entry in entries if entry[0] == "class"]
    names = {int(attributes["id"]): attributes["name"] for _, attributes, _ in classes}
    fields = {
        attributes["name"]: [
            Field(given["name"], names[int(given["class"])], "constantPool" in given, "dimension" in given)
            for tag, given, _ in members
            if tag == "field"
        ]
        for _, attributes, members in classes
    }
    return Types(names, fields, cursor.content[start : cursor.place])


def _element(cursor: Cursor, strings: list[str], depth: int) -> tuple[str, dict[str, str], list[Any]]:
    if not depth:
        raise ValueError("nested too deeply")
    tag = strings[cursor.number()]
    attributes = {strings[cursor.number()]: strings[cursor.number()] for _ in range(cursor.number())}
    return tag, attributes, [_element(cursor, strings, depth - 1) for _ in range(cursor.number())]
