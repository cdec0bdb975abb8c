"""Header sets beside Doxygen, grep and g++.

It needs Debian's doxygen, graphviz, g++, libarmnn-dev, libeigen3-dev, libabsl-dev, llvm-14-dev and libboost-dev.
Each library's job has a folder with the files that its root can reach, and ends in the root's SVG. Doxygen runs at its
leanest: it draws include graphs alone, for the root and any file with its own \\file comment. For Abseil it also
runs as teams use it, with EXTRACT_ALL, and draws one for each file.
"""

import shutil
from pathlib import Path

from benchmarks.harness import HEARTH, Bench
from graphs.includes.kind import IncludesKind
from hearth.inputs import Source
from hearth.options import Options

SYSTEM = Path("/usr/include")
# The root, its include folders, its library's folders, and the goal wherever Doxygen takes over a second.
LIBRARIES = {
    "Arm NN": ("armnn/ArmNN.hpp", ["."], ("armnn/",), 2),
    "Eigen": ("eigen3/Eigen/Dense", ["eigen3"], ("eigen3/",), 2),
    "Abseil": ("absl/container/flat_hash_map.h", ["."], ("absl/",), 10),
    "LLVM": ("llvm-14/llvm/IR/IRBuilder.h", ["llvm-14", "llvm-c-14"], ("llvm-",), 2),
    "Boost.Variant": ("boost/variant.hpp", ["."], ("boost/",), 2),
    "Boost.Asio": ("boost/asio.hpp", ["."], ("boost/",), 2),
}
DOXYFILE = """
INPUT = {folder} {page}
INCLUDE_PATH = {include_path}
OUTPUT_DIRECTORY = {output}
FILE_PATTERNS = *
EXTENSION_MAPPING = no_extension=C++ ipp=C++ inc=C++ def=C++
RECURSIVE = YES
QUIET = YES
WARNINGS = NO
WARN_IF_UNDOCUMENTED = NO
WARN_IF_DOC_ERROR = NO
GENERATE_LATEX = NO
VERBATIM_HEADERS = NO
SEARCHENGINE = NO
HAVE_DOT = YES
DOT_IMAGE_FORMAT = svg
DOT_GRAPH_MAX_NODES = 10000
HIDE_UNDOC_RELATIONS = NO
CLASS_GRAPH = NO
COLLABORATION_GRAPH = NO
GROUP_GRAPHS = NO
GRAPHICAL_HIERARCHY = NO
DIRECTORY_GRAPH = NO
INCLUDED_BY_GRAPH = NO
"""
DOXYGEN_PATIENCE_SECONDS = 60


def run(bench: Bench) -> None:
    for name, (root, folders, own, goal) in LIBRARIES.items():
        if shutil.which("doxygen") and shutil.which("dot") and (SYSTEM / root).exists():
            _beside_doxygen(bench, name, root, folders, own, goal)
        else:
            bench.skip(name, f"doxygen, dot and {SYSTEM / root}")
    if (SYSTEM / "boost").is_dir() and shutil.which("g++"):
        _boost(bench)
    else:
        bench.skip("Boost", "libboost-dev and g++")


def _beside_doxygen(bench: Bench, name: str, root: str, folders: list[str], own: tuple[str, ...], goal: int) -> None:
    folder, page, settings = (bench.scratch / f"{name.replace(' ', '')}{end}" for end in ("", ".dox", ".doxyfile"))
    for follow in ("all", "compiler"):
        options = Options({"root": root, "include": folders, "follow": follow})
        graph = IncludesKind().read(Source.from_path(SYSTEM), options).graph
        for path, is_external in zip(graph.paths, graph.external, strict=True):
            if path.startswith(own) and not is_external:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(SYSTEM / path, folder / path)
    page.write_text(f"/** \\file {folder / root}\n \\brief The root. */\n")
    include_path = " ".join(str(folder / inner) for inner in folders)
    settings.write_text(DOXYFILE.format(folder=folder, page=page, include_path=include_path, output=f"{folder}.out"))
    flags = [word for inner in folders for word in ("-I", inner)]
    ours = bench.process([*HEARTH, "render", folder, "--root", root, *flags, "-o", bench.scratch / "ours.svg"])
    # Doxygen keeps drawings that are up to date, so each run starts without them.
    afresh = ["sh", "-c", 'rm -rf "$1" && (cat "$2"; echo "$3") | doxygen -', "sh", f"{folder}.out", settings]
    setups = {"Doxygen, lean": "", "Doxygen, EXTRACT_ALL": "EXTRACT_ALL = YES"}
    for peer, setting in list(setups.items())[: 2 if name == "Abseil" else 1]:
        theirs = bench.process([*afresh, setting], stop_after=DOXYGEN_PATIENCE_SECONDS)
        stopped = ", stopped" * (theirs.seconds >= DOXYGEN_PATIENCE_SECONDS)
        bench.compare(f"{name}: sources to drawing", ours, peer + stopped, theirs, goal if theirs.seconds > 1 else None)


def _boost(bench: Bench) -> None:
    boost = SYSTEM / "boost"
    grep = bench.process(["sh", "-c", f"grep -r '#.*include' {boost} | wc"])
    scan = bench.process([*HEARTH, "info", boost, "--follow", "all", "--format", "json"])
    bench.compare("All of Boost: scan, in under 1 GB", scan, "grep", grep, 1 / 25)
    draw = bench.process([*HEARTH, "render", boost, "--follow", "all", "-o", bench.scratch / "boost.svg"])
    bench.compare("All of Boost: scan and draw", draw, "grep", grep)
    unit = bench.scratch / "asio.cpp"
    unit.write_text("#include <boost/asio.hpp>\n")
    ours = bench.process([*HEARTH, "info", SYSTEM, "--root", "boost/asio.hpp", "--format", "json"])
    bench.compare("boost/asio.hpp in /usr/include", ours, "g++ -M", bench.process(["g++", "-M", unit]), 1 / 10)
