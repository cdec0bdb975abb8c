"""Finds the modules and passes among the files of a dump. Names give their order, and content says what is HLO."""

import posixpath
import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from graphs.hlo.readers import FORMATS, format_of
from graphs.hlo.readers.signatures import module_text

if TYPE_CHECKING:
    from hearth.archives import Archive

COMPRESSED = r"(?:\.(?:gz|zst|bz2|xz))?"
DUMPED = re.compile(
    r"(?P<module>(?:[^/]*/)*?(?:[^/.]*\.)?module_\d+(?:\.(?P<name>[^/]+?))??)"
    r"(?:/module\.mlir|\.(?:(?P<step>\d{4,})\.(?:[^/]*\.)?(?P<after>after_[^/]+?)(?:\.before_[^/]+?)?"
    r"|(?P<point>before_optimizations|(?:sm_[\d.]+[a-z]?_)?\w*after_\w+))\.(?P<form>txt|hlo\.pb))" + COMPRESSED
)
EXTENSIONS = "|".join(extension for format in FORMATS for extension in format.extensions)
LOOSE = re.compile(rf"\.(?:{EXTENSIONS}){COMPRESSED}$")
PROFILE = re.compile(rf"(?:xplane\.pb|trace\.json){COMPRESSED}$")
SOURCE_CODE = (".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx")
ALLOCATION = re.compile(r"allocation (\d{1,9}): (?:0x[0-9a-f]+, )?size (\d{1,18})")
OPTIMISED = "after_optimizations"
PROFILED, LOOSE_FILE = "profiled", "file"  # the stages of modules that come from no dump


class Member(NamedTuple):
    module: str
    stage: str
    path: str


def holds_modules(archive: "Archive") -> bool:
    """A source tree may have HLO among its tests, and is still a header set."""
    dumped = [path for path in archive.sizes if "module_" in path and DUMPED.fullmatch(path)]
    if not dumped and any(path.endswith(SOURCE_CODE) for path in archive.sizes):
        return False
    candidates = dumped or filter(LOOSE.search, archive.sizes)
    return any(format_of(archive.source(path)) for path in candidates)


def find_members(archive: "Archive") -> list[Member]:
    """Each module's stages in order of compilation. A pass that was dumped as text and as a proto counts once."""
    found = [match for path in archive.sizes if "module_" in path and (match := DUMPED.fullmatch(path))]
    if not found:
        loose = (path for path in archive.sizes if LOOSE.search(path) and format_of(archive.source(path)))
        return [Member(path, LOOSE_FILE, path) for path in loose]
    names = {match["module"]: match["name"] or match["module"] for match in found}
    uses = Counter(names.values())
    members: dict[tuple[str, str], str] = {}
    for match in sorted(found, key=lambda match: (match["module"], _order(match), match["form"] != "txt")):
        name = names[match["module"]]
        stage = f"{match['step']}.{match['after']}" if match["step"] else match["point"] or "stablehlo"
        members.setdefault((name if uses[name] == 1 else match["module"], stage), match[0])
    return [Member(module, stage, path) for (module, stage), path in members.items()]


def find_xplane(archive: "Archive") -> str:
    """JAX's profiler writes a folder per recording, named by its time. This is the latest one's."""
    return max((path for path in find_profiles(archive) if "xplane.pb" in path), default="")


def find_profiles(archive: "Archive") -> list[str]:
    return list(filter(PROFILE.search, archive.sizes))


def allocated_bytes(archive: "Archive", member: Member) -> int | None:
    """From the buffer assignment that XLA writes beside an optimised module."""
    folder, name = posixpath.split(member.path)
    path = posixpath.join(folder, name.partition(member.stage)[0] + member.stage + "-buffer-assignment.txt")
    if path not in archive.sizes:
        return None
    sizes = {int(number): int(size) for number, size in ALLOCATION.findall(module_text(archive.source(path)))}
    # They are numbered from 0. With one missing the sum would be wrong, and the estimate serves better.
    if max(sizes, default=0) != len(sizes) - 1:
        return None
    return min(sum(sizes.values()), 2**63 - 1) or None


def _order(match: re.Match[str]) -> tuple[int, int]:
    if match["step"]:
        return 2, int(match["step"])
    point = match["point"] or ""
    return 4 if point.endswith(OPTIMISED) else {"": 0, "before_optimizations": 1}.get(point, 3), 0
