"""The table of profile formats. A format is one module with `read(source) -> Profile`, and one line here.

Recognition looks only at the start of the input, and imports no reader unless a line asks it to.
`read` need not copy `source.warnings`: its caller adds them.
"""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from flames.readers import signatures
from hearth.inputs import Source
from hearth.kinds import Match

if TYPE_CHECKING:
    from flames.model import Profile

Test = Callable[[Source], object]


class Format(NamedTuple):
    module: str  # in this package. If it has `warm_up()`, workers call that at their start.
    label: str  # for "Hearth reads …"
    test: Test
    match: Match = Match.SURE

    def read(self, source: Source) -> "Profile":
        profile: Profile = importlib.import_module(f"{__name__}.{self.module}").read(source)
        return profile


def magic(*starts: bytes) -> Test:
    return lambda source: source.head.startswith(starts)


def asks(module: str) -> Test:
    """The module's own `recognise(source)`. This imports it, so put such lines late."""
    return lambda source: importlib.import_module(f"{__name__}.{module}").recognise(source)


PERF_DATA = Format("perf_data", "perf.data", magic(b"PERFILE2", b"2ELIFREP"))
# The first line that matches wins. Folded stacks have the loosest syntax, so they stay last.
FORMATS = (
    PERF_DATA,
    Format("jfr", "Java Flight Recorder", magic(b"FLR\0")),
    Format("pstats", "pstats", signatures.is_pstats),
    Format("xplane", "xplane.pb", signatures.is_xspace),
    Format("pprof", "pprof", signatures.is_pprof),
    Format("chrome_trace", "Chrome traces", signatures.is_trace),
    Format("speedscope", "speedscope", signatures.is_speedscope),
    Format("firefox", "Firefox and samply", signatures.is_firefox),
    Format("v8_heap", "V8 heap profiles", signatures.is_v8_heap),
    Format("v8_cpu", "V8 CPU profiles", signatures.is_v8_cpu),
    Format("svg", "flame-graph SVGs", signatures.is_flame_svg),
    Format("callgrind", "callgrind", signatures.is_callgrind),
    Format("perf_script", "perf script", asks("perf_script")),
    Format("dtrace", "DTrace and bpftrace stacks", asks("dtrace")),
    Format("folded", "folded stacks", asks("folded"), Match.MAYBE),
)


def format_of(source: Source) -> Format | None:
    return None if source.archive else next((format for format in FORMATS if format.test(source)), None)
