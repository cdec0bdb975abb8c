"""A StableHLO operation's attributes. Those that costs need also get the name and form that they have in HLO."""

import re
from collections.abc import Iterator
from functools import lru_cache

from graphs.hlo.attributes import ANY_STRING, numbers

SIGNS = re.compile(rf"{ANY_STRING}|->|<=|[(\[{{<>}}\]),]")
SETTING = re.compile(r'"?([\w.]++)"?\s*+=\s*+(.*)', re.S)
SCALAR_TYPE = re.compile(r" : [usif]++\d++$")
DIRECTION = re.compile(r"\b(?:EQ|NE|GE|GT|LE|LT)\b")
CONVOLUTION_AXES = re.compile(r"\[([\w, ?]*+)\]\s*+x\s*+\[([\w, ?]*+)\]\s*+->\s*+\[([\w, ?]*+)\]")
WINDOW_NAMES = {
    "size": ("window_dimensions",),
    "stride": ("stride", "window_strides"),
    "pad": ("pad", "padding"),
    "lhs_dilate": ("lhs_dilate", "lhs_dilation", "base_dilations"),
    "rhs_dilate": ("rhs_dilate", "rhs_dilation", "window_dilations"),
    "rhs_reversal": ("reverse", "window_reversal"),
}
RENAMED = {"mhlo.sharding": "sharding", "sdy.sharding": "sharding", "call_target_name": "custom_call_target"}


@lru_cache(maxsize=4096)
def attributes_of(opcode: str, text: str) -> dict[str, str]:
    """`opcode` is HLO's name for the operation, and `text` is what is left once operands and types are gone."""
    attributes = {RENAMED.get(key, key): value for key, value in _settings(text).items()}
    if opcode == "compare" and (direction := DIRECTION.search(text)):
        attributes = {"direction": direction[0]} | ({"type": "TOTALORDER"} if "TOTALORDER" in text else {})
    elif opcode == "dot":
        axes = re.search(r"(?:contracting_dims|lhs_contracting_dimensions)\s*+=\s*+\[([^\]]*+)", text)
        attributes |= {"lhs_contracting_dims": "{" + axes[1].replace(" ", "") + "}"} if axes else {}
    elif opcode == "fft" and "length" in attributes:
        attributes["fft_length"] = attributes.pop("length")
    elif opcode == "custom-call" and attributes.get("form", "").startswith("@"):
        attributes["custom_call_target"] = '"' + attributes.pop("form")[1:].strip('"') + '"'
    elif opcode in ("convolution", "reduce-window", "select-and-scatter"):
        attributes |= _settings(attributes.pop("window", ""))
        attributes["window"] = "{" + " ".join(_window_fields(attributes)) + "}"
        if labels := CONVOLUTION_AXES.search(attributes.pop("dim_numbers", attributes.get("dimension_numbers", ""))):
            attributes["dim_labels"] = "{}_{}->{}".format(*(re.sub("[, ]", "", side) for side in labels.groups()))
    return attributes


def _settings(text: str) -> dict[str, str]:
    """What has no name, such as a slice's bounds, goes under "form"."""
    settings, unnamed = {}, []
    for piece in _pieces(text):
        inner = piece.removeprefix("<").removesuffix(">") if piece.startswith("<{") else piece
        for item in _pieces(inner[1:-1]) if inner.startswith("{") else [piece]:
            if setting := SETTING.fullmatch(item):
                settings[setting[1]] = SCALAR_TYPE.sub("", setting[2])
            elif item.strip("(), "):
                unnamed.append(item.strip("(), "))
    return settings | ({"form": ", ".join(unnamed)} if unnamed else {})


def _pieces(text: str) -> list[str]:
    """Split at the outermost commas, and before a dictionary that is not a value."""
    pieces, start, depth = [], 0, 0
    for sign in SIGNS.finditer(text):
        place = sign.start()
        if depth == 0 and sign[0] == ",":
            pieces.append(text[start:place])
            start = place + 1
        elif depth == 0 and text.startswith((" {", " <{"), place - 1) and text[place - 2 : place] != "= ":
            pieces.append(text[start:place])
            start = place
        if len(sign[0]) == 1 and sign[0] != ",":
            depth += 1 if sign[0] in "([{<" else -1
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]


def _window_fields(attributes: dict[str, str]) -> Iterator[str]:
    for key, names in WINDOW_NAMES.items():
        text = next((attributes.pop(name) for name in names if name in attributes), "")
        values = numbers(re.sub(r" : tensor.*", "", text).replace("true", "1").replace("false", "0"))
        if key == "size" or set(values) - {0 if key in ("pad", "rhs_reversal") else 1}:
            if key == "pad" and len(values) == 1:  # dense<1> stands for every side
                values *= 2 * (numbers(text.partition("tensor")[2]) or [1])[0] % 64
            axes = map("{}_{}".format, values[::2], values[1::2]) if key == "pad" else map(str, values)
            yield from [f"{key}={'x'.join(axes)}"] if values else []
