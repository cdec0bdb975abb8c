"""The telling part of a long name, and the package that a frame belongs to."""

import re
from pathlib import PurePosixPath

from flames.model import HEADER_FRAME, Frame
from flames.names import display_name

LONGEST_LABEL = 200
CLOSERS = {"<": ">", "(": ")", "[": "]"}
# An operator's or an arrow's signs are not brackets.
BRACKET_OR_SIGN = re.compile(r"(\boperator ?(?:\(\)|\[\]|<=>|<<?=?|->|>>?=?)|->|[<>()\[\]])")
DROPPED_BRACKET = re.compile(r"[<(\[](?<!\..)")
NEEDS_SHORTENING = re.compile(r"[<(\[/]| for | : ")
BOILERPLATE = re.compile(r"\(anonymous namespace\)::|\(extension in \w+\):|^(?:merged |partial apply forwarder for )+")
SWIFT_PRIVATE = re.compile(r"\((\w+) in _[0-9A-F]{32}\)")
IMPORT_PATH = re.compile(r"^[\w.@~%/-]*/(?!v\d+\.)(?=[^/\s]+$|[^/\s]+/v\d+\.[^/\s]+$)")
SWIFT_RESULT = re.compile(r"(?: throws)? -> \S*| in conformance .*| where .*| : \S*")
QUALIFIED = re.compile(r"\w(?:::|\.)[\w{~(<]")
INSTALLED_PACKAGE = re.compile(r".*(?:(?:site|dist)-packages|node_modules)/((?:@[^/]+/)?[^/.]+)")
# dtrace's module, a C++ namespace or Rust crate, a Java package, a Go import path.
PACKAGE_IN_NAME = re.compile(
    r"([^`\s]+)`|(\w+)::|L?((?:[a-z]\w*[./])+)[A-Z][\w$]*:*\.|((?:[\w.~-]+/)*[\w%-]+)\.(?!cold|[a-z_]+\.\d)\D"
)
# A number, a compiler's suffix or a file's extension says nothing alone, so it stays with the step before it.
LAST_STEP = re.compile(
    r"[^.:/`]+(?:\.(?:\d+|abi0|(?:func|gowrap)\d+|[gs]etter|cold|part|isra|h|hh|hpp|hxx|tcc|inc|inl|ipp|py|js|so))*.?\Z"
)
UP_TO_STEP = re.compile(r"^[^.:/`]*[.:/`]+")


def shown_name(name: str, file: str) -> str:
    return f"{name} {file}" if name == HEADER_FRAME and file else display_name(name)


def telling_part(shown: str) -> str:
    """Without arguments, type parameters, result type and import path: `void ns::f<T>(int) const` is `ns::f`."""
    if not NEEDS_SHORTENING.search(shown):
        return shown
    if shown.startswith(f"{HEADER_FRAME} "):
        return shown.rpartition("/")[2]
    plain = SWIFT_PRIVATE.sub(r"\1", BOILERPLATE.sub("", shown)) if " " in shown else shown
    bare = _without_brackets(plain)[-2 * LONGEST_LABEL :]
    if bare != shown or " for " in shown or " : " in shown:
        words = SWIFT_RESULT.sub("", bare).replace("operator ", "operator\xa0").split(" ")
        qualified = [word for word in words if QUALIFIED.search(word)]
        bare = (
            qualified[-1].lstrip("*&") + " closure" * ("closure" in words)
            if qualified
            else " ".join(filter(None, words))
        )
    return IMPORT_PATH.sub("", bare)[-LONGEST_LABEL:] or shown


def _without_brackets(name: str) -> str:
    """A bracket that is a step of the path stays, as in `<module>` and `http.(*conn).serve`."""
    if not DROPPED_BRACKET.search(name):
        return name
    kept: list[str] = []
    closers: list[str] = []
    kept_depth = 0
    for piece in filter(None, BRACKET_OR_SIGN.split(name)):
        is_kept = len(closers) == kept_depth
        if piece in CLOSERS:
            closers.append(CLOSERS[piece])
            is_kept = is_kept and (not kept or kept[-1].endswith("."))
            kept_depth += is_kept
        elif closers and piece == closers[-1]:
            closers.pop()
            kept_depth -= is_kept
        if is_kept:
            kept.append(piece)
    if closers:
        return name
    bare = "".join(kept).replace("::::", "::").removesuffix("::")
    implementer, is_rust, rest = bare.partition(">::")
    return f"{implementer[1:].partition(' as ')[0]}::{rest}" if is_rust and bare.startswith("<") else bare


def shorten(label: str, room: int) -> str:
    """`label` in `room` characters. `static/flames/labels.js` is the browser's twin; a test keeps them in step."""
    if len(label) <= room:
        return label
    if room < 3:
        return ""
    found = LAST_STEP.search(label[-LONGEST_LABEL:])
    last = found[0] if found else label
    steps = UP_TO_STEP.sub("", label[-room:]) if len(last) < room else last
    if len(last) < len(steps) < room:
        return "…" + steps
    return last if len(last) <= room else last[: room - 1] + "…"


def package_of(frame: Frame, label: str) -> str:
    """The library, crate, namespace or package, as far as the frame tells; `label` is its telling part."""
    file = frame.file.replace("\\", "/")
    if installed := INSTALLED_PACKAGE.match(file):
        return installed[1]
    is_script = file.endswith((".py", ".js", ".mjs", ".ts", ".rb")) or frame.name == HEADER_FRAME
    for name in () if is_script else (frame.name[:LONGEST_LABEL], label):
        if found := PACKAGE_IN_NAME.match(name):
            return found[found.lastindex or 0].rstrip("./")
    if frame.module:
        return frame.module.rpartition("/")[2]
    path = PurePosixPath(file)
    return path.stem if re.fullmatch(r"(python[\d.]+)?", path.parent.name) else path.parent.name
