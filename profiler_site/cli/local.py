"""The options and the output that the commands which read files share."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from hearth import reports
from hearth.options import Option, Options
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


def print_json(data: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(data) + b"\n")


def print_report(report: reports.Report, output_format: str) -> None:
    click.echo(reports.to_markdown(report) if output_format == "markdown" else reports.to_text(report), nl=False)
