"""Measured time per instruction, from XLA's profiler."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from flames.readers.signatures import is_trace, is_xspace
from flames.readers.spans import Track, nest
from graphs.hlo.model import Metric, Module
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.reports import quoted
from hearth.units import plural

# Another compilation of a model shares a few names with this one by chance.
LEAST_FIT = 0.8


class Timing(msgspec.Struct, array_like=True):
    count: int = 0
    total_ns: float = 0
    self_ns: float = 0


class Program(msgspec.Struct):
    """One compiled module in a profile. Several may have the same name."""

    module: str
    id: str
    timings: dict[str, Timing] = {}

    @property
    def nanoseconds(self) -> float:
        return sum(timing.self_ns for timing in self.timings.values())


def programs_in(tracks: Iterable[Track]) -> list[Program]:
    measured = [(track, spans) for track in tracks if (spans := [span for span in track.spans if span.args.hlo_op])]
    # Where there is a device, the host's events only launch its work.
    on_device = [(track, spans) for track, spans in measured if "/device:" in track.process]
    programs: dict[tuple[str, str], Program] = {}
    for _, spans in on_device or measured:
        nesting = nest(spans)
        for pieces, self_times in ((spans, None), (nesting.pieces, nesting.self_times())):
            for place, span in enumerate(pieces):
                key = str(span.args.hlo_module or ""), str(span.args.program_id or "")
                program = programs.get(key) or programs.setdefault(key, Program(*key))
                timing = program.timings.setdefault(str(span.args.hlo_op), Timing())
                if self_times is None:
                    timing.count += 1
                    timing.total_ns += span.end - span.start
                else:
                    timing.self_ns += self_times[place]
    return list(programs.values())


def read_programs(sources: Sequence[Source], warnings: list[str]) -> list[Program]:
    """Files that are no XLA profile give nothing: a run's other traces are offered too."""
    from flames.readers.trace_events import read_trace
    from flames.readers.xspace import read_xspace

    programs = []
    for source in sources:
        try:
            if is_xspace(source) or is_trace(source):
                trace = read_xspace(source) if is_xspace(source) else read_trace(source)
                found = programs_in(trace.tracks)
                programs += found
                warnings += [f"{source.name}: {warning}" for warning in trace.warnings + source.warnings if found]
            else:
                warnings.append(f"No measured time: {source.name} is neither an xplane.pb nor a trace.")
        except UnreadableInput as error:
            warnings.append(f"No measured time from {source.name}: {error}")
    return programs


def add_time(module: Module, programs: Sequence[Program]) -> list[str]:
    """Joins only the program that fits best, since an xplane and its trace repeat each other. Gives warnings."""
    if not programs:
        return []
    # Instructions inside a fusion have no events, so of two with one name the other is meant.
    order = sorted(range(len(module.computations)), key=lambda place: not module.inlined[place])
    places = {module.instructions[index].name: index for place in order for index in module.computations[place].members}

    def fit(program: Program) -> float:
        return len(program.timings.keys() & places.keys()) / len(program.timings)

    named = [program for program in programs if program.module in (module.name, "") or module.format.startswith("xla-")]
    if not named:
        others = ", ".join(sorted({quoted(program.module) for program in programs})[:5])
        return [f"No measured time: the profile ran {others}, but not {quoted(module.name)}."]
    program = max(named, key=lambda program: (fit(program), program.nanoseconds))
    if fit(program) < LEAST_FIT:
        return [
            f"No measured time: the profile is of another compilation. It needs the optimised {quoted(module.name)}."
        ]
    count, total, own = np.zeros((3, len(module.instructions)))
    for name, timing in program.timings.items():
        if name in places:
            count[places[name]], total[places[name]], own[places[name]] = timing.count, timing.total_ns, timing.self_ns
    module.executions = count.astype(np.int64)
    module.metrics = {"time": Metric("Measured time", "nanoseconds", False, own, total), **module.metrics}
    missing = len(program.timings.keys() - places.keys())
    return [f"Left out: the time of {plural(missing, 'instruction')} that this module lacks."] if missing else []
