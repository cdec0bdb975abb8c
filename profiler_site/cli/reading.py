"""Reads the files that a command names."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from flames.perf_data import is_perf_data, write_script
from graphs.hlo.kind import HloKind
from hearth import memory
from hearth.errors import BadRequest, LimitExceeded, UnreadableInput
from hearth.inputs import Source
from hearth.kinds import Kind, Model
from hearth.options import Options
from hearth.recognition import recognise
from profiler_site.cli.local import KIND_OPTION, OPTIONS
from profiler_site.kinds import KINDS

BYTES_WORTH_A_PROCESS = 2_000_000


def local_file(path: Path) -> Path:
    """A path that can be read twice, and anywhere: pipes are copied, and a raw perf.data becomes its text."""
    if str(path) == "-" or not (path.is_file() or path.is_dir()):
        copy = _folder_for_this_command() / "stdin"
        with click.open_file(path, "rb") as stream, copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        path = copy
    if is_perf_data(path):
        return write_script(path, _folder_for_this_command())
    return path


def _folder_for_this_command() -> Path:
    import tempfile

    return Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))


class _Job(NamedTuple):
    """One input to read, in this process or another."""

    given: Path
    readable: Path
    companions: list[Path]
    options: Options

    @classmethod
    def of(cls, path: Path, options: Options) -> "_Job":
        companions = [Path(each) for name in OPTIONS if OPTIONS[name].companion for each in options.all(name)]
        readable_companions = list(map(local_file, companions))
        with _naming(path):
            return cls(path, local_file(path), readable_companions, options)

    def read(self) -> tuple[Kind, Model]:
        return self._read(*self._recognise())

    def read_packed(self) -> tuple[int, bytes] | None:
        """Nothing for an HLO dump, of which a diff reads one pass and packing would read all."""
        source, kind = self._recognise()
        if source.archive and isinstance(kind, HloKind):
            return None
        return KINDS.index(kind), self._read(source, kind)[1].pack()

    def is_worth_a_process(self) -> bool:
        return self.readable.is_dir() or self.readable.stat().st_size > BYTES_WORTH_A_PROCESS

    def _recognise(self) -> tuple[Source, Kind]:
        memory.tune_for_one_job()
        with _naming(self.given):
            source, (kind, *_) = recognise(Source.from_path(self.readable), KINDS, self.options.text("kind"))
        if foreign := self.options.values.keys() - {option.name for option in (KIND_OPTION, *kind.options)}:
            raise BadRequest(f"{self.given} was read as kind {kind.name}, which has no option {min(foreign)!r}.")
        return source, kind

    def _read(self, source: Source, kind: Kind) -> tuple[Kind, Model]:
        with _naming(self.given):
            return kind, kind.read(source, self.options, list(map(Source.from_path, self.companions)))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (UnreadableInput, LimitExceeded) as error:
        raise type(error)(f"{path}: {error}") from error


def read_local(path: Path, options: Options) -> tuple[Kind, Model]:
    return _Job.of(path, options).read()


def read_both(base_path: Path, head_path: Path, options: Options) -> tuple[tuple[Kind, Model], tuple[Kind, Model]]:
    """Two folders or large files are read at once, the base by a second process."""
    base, head = _Job.of(base_path, options), _Job.of(head_path, options)
    if os.cpu_count() == 1 or not (base.is_worth_a_process() and head.is_worth_a_process()):
        return base.read(), head.read()
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(1, initializer=_end_with_the_command) as pool:
        pending = pool.submit(base.read_packed)
        head_side = head.read()
        if not (result := pending.result()):
            return base.read(), head_side
        kind = KINDS[result[0]]
        return (kind, kind.unpack(result[1])), head_side


def _end_with_the_command() -> None:
    from hearth.processes import end_with_parent

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the command reports Ctrl-C
    end_with_parent()
