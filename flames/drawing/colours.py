"""A frame's colour: its kind picks the family, and its name the shade, so it is the same in every picture."""

import colorsys
import zlib

SHADES = 16
# From hue, to hue, lightness, saturation: in the order of FrameKind, then for a thread and for the root.
FAMILIES = (
    (11, 43, 0.73, 0.92),
    (205, 232, 0.79, 0.72),
    (78, 135, 0.72, 0.48),
    (160, 186, 0.76, 0.42),
    (40, 40, 0.80, 0.04),
    (38, 38, 0.89, 0.14),
    (38, 38, 0.89, 0.14),
)


def _colour(shade: int, first_hue: float, last_hue: float, lightness: float, saturation: float) -> str:
    hue = first_hue + (last_hue - first_hue) * shade / (SHADES - 1)
    lighter = (shade % 3 - 1) * 0.025 if first_hue != last_hue else 0
    parts = colorsys.hls_to_rgb(hue / 360, lightness + lighter, saturation)
    return "#" + bytes(round(part * 255) for part in parts).hex()


def _palette(darker: float, duller: float) -> list[list[str]]:
    return [
        [_colour(shade, first, last, lightness - darker, saturation * duller) for shade in range(SHADES)]
        for first, last, lightness, saturation in FAMILIES
    ]


PALETTE, DARK_PALETTE = _palette(0, 1), _palette(0.11, 0.74)


def shade_of(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) % SHADES
