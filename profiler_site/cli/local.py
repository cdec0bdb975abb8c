"""Local files and the kinds' options, as the commands that read files take them."""

import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from flames.perf_data import is_perf_data, write_script
from hearth import memory, reports
from hearth.errors import BadRequest, LimitExceeded, UnreadableInput
from hearth.inputs import Source
from hearth.kinds import Kind, Model
from hearth.options import Option, Options
from hearth.recognition import recognise
from profiler_site.kinds import KINDS

Command = TypeVar("Command", bound=Callable[..., Any])
KIND_OPTION = Option("kind", "For a file that is of two kinds.", "|".join(kind.name for kind in KINDS), reading=True)
OPTIONS = {option.name: option for kind in KINDS for option in (KIND_OPTION, *kind.options)}
INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="What to print.",
)


def kind_options(*, reading_only: bool = False) -> Callable[[Command], Command]:
    """Adds the options that the kinds declare. The command takes them as **given, for `options_from`."""

    def decorate(command: Command) -> Command:
        for option in reversed(OPTIONS.values()):
            if option.reading or not reading_only:
                takes: dict[str, Any] = {"is_flag": True}
                if option.metavar:
                    count = len(option.metavar.split())
                    takes = {"metavar": option.metavar, "nargs": count, "multiple": option.repeatable}
                flags = option.flags or (f"--{option.name.replace('_', '-')}",)
                command = click.option(option.name, *flags, help=option.help, **takes)(command)
        return command

    return decorate


def options_from(given: Mapping[str, Any]) -> Options:
    return Options({name: "1" if value is True else value for name, value in given.items() if value})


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


def read_local(path: Path, options: Options) -> tuple[Kind, Model]:
    memory.tune_for_one_job()
    companions = [
        Source.from_path(local_file(Path(companion)))
        for option in OPTIONS.values()
        if option.companion
        for companion in options.all(option.name)
    ]
    try:
        source, (kind, *_) = recognise(Source.from_path(local_file(path)), KINDS, options.text("kind"))
        foreign = options.values.keys() - {option.name for option in (KIND_OPTION, *kind.options)}
        if foreign:
            raise BadRequest(f"{path} was read as kind {kind.name}, which has no option {min(foreign)!r}.")
        return kind, kind.read(source, options, companions)
    except (UnreadableInput, LimitExceeded) as error:
        raise type(error)(f"{path}: {error}") from error


def print_json(data: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(data) + b"\n")


def print_report(report: reports.Report, output_format: str) -> None:
    click.echo(reports.to_markdown(report) if output_format == "markdown" else reports.to_text(report), nl=False)
