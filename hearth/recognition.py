"""Which kind an input is, from its content alone."""

from collections.abc import Sequence

from hearth.errors import BadRequest, UnreadableInput
from hearth.inputs import Source
from hearth.kinds import Kind, Match
from hearth.units import plural

# Shorter signatures turn up in random bytes, and zeros in any binary file.
SIGNATURE_BYTES = 4


def recognise(source: Source, kinds: Sequence[Kind], wanted: str = "") -> tuple[Source, list[Kind]]:
    """The source to read and the kinds that it holds, the default first. `wanted` narrows them to one."""
    if wanted and wanted not in (names := [kind.name for kind in kinds]):
        raise BadRequest(f"kind must be one of {', '.join(names)}, not {wanted!r}.")
    candidates = [kind for kind in kinds if wanted in ("", kind.name)]
    if (archive := source.archive) and len(archive.sizes) == 1:
        # Zipping one file is how many people compress it.
        inner = archive.source(next(iter(archive.sizes)))
        if found := _matching(inner, candidates):
            return inner, found
    if found := _matching(source, candidates):
        return source, found
    readable = "; ".join(kind.formats for kind in candidates)
    raise UnreadableInput(f"Found {_describe(source)}.\nHearth reads {readable}.")


def _matching(source: Source, kinds: Sequence[Kind]) -> list[Kind]:
    ranked = sorted(((kind.recognise(source), kind) for kind in kinds), key=lambda pair: -pair[0])
    return [kind for place, (match, kind) in enumerate(ranked) if match == Match.ALSO or (match and not place)]


def _describe(source: Source) -> str:
    import puremagic

    if archive := source.archive:
        files = f"a folder or archive of {plural(len(archive.sizes), 'file')}, with nothing known in it"
        return " ".join([files, *(f"({warning})" for warning in archive.warnings)])
    if not source.head_text.strip():
        return "a compressed file that is cut off before its first data" if source.warnings else "an empty file"
    start = source.head_text[:4096]
    is_text = sum(character in "\0\ufffd" for character in start) <= len(start) // 100
    try:
        known = [
            found
            for found in puremagic.magic_string(source.head)
            if len(found.byte_match.strip(b"\0")) >= SIGNATURE_BYTES
        ]
    except puremagic.PureError:
        known = []
    if known and known[0].extension not in ("", ".txt", ".json"):
        return f"a {known[0].extension[1:].upper()} file ({known[0].name})"
    if is_text:
        return f"text in no known format, which begins {start.strip().splitlines()[0][:60]!r}"
    return f"binary data in no known format, which begins {source.head[:8].hex(' ')}"
