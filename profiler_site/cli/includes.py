"""`includes capture`: the exact include graph of a build, from its own compiler."""

import gzip
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from hearth.errors import HearthError
from hearth.inputs import Source
from hearth.reports import printable
from hearth.units import plural

ERRORS_SHOWN = 5


@click.group()
def includes() -> None:
    """Work with C and C++ header sets."""


@includes.command()
@click.argument("database", metavar="COMPILE_COMMANDS", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The file to write."
)
@click.option("-j", "--jobs", type=click.IntRange(1), default=os.cpu_count() or 1, help="Compilers to run at once.")
@click.option(
    "--top",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The project's folder; files outside it are external. Default: the git checkout of the sources.",
)
@click.option("--source/--no-source", default=True, help="Whether the file holds the text of the project's own files.")
@click.option("--keep-going", is_flag=True, help="Leave out units that fail to preprocess, and write the rest.")
def capture(database: Path, output: Path, jobs: int, top: Path | None, source: bool, keep_going: bool) -> None:
    """Preprocess each unit of compile_commands.json with its own gcc or clang, and write one file to upload.

    This runs the commands in that file, so use it only on a build that you trust.
    """
    import msgspec
    from rich.console import Console
    from rich.progress import track

    from graphs.includes import capturing
    from graphs.includes.commands import read_commands

    database = database / "compile_commands.json" if database.is_dir() else database
    damage: list[str] = []
    listed = read_commands(Source.from_path(database), damage)
    for command in listed:
        command.directory = (database.resolve().parent / command.directory).as_posix()
    unique = {command.path: command for command in reversed(listed)}
    commands = [unique[path] for path in sorted(unique)]
    if damage or not commands:
        raise HearthError(f"{database} is cut off, or lists no C or C++ file.")
    console = Console(stderr=True)
    pool = ThreadPoolExecutor(jobs)
    try:
        results = pool.map(capturing.preprocess, commands)
        units = list(track(results, "Preprocessing", len(commands), console=console, disable=not console.is_terminal))
    finally:
        pool.shutdown(cancel_futures=True)
    failed = [unit for unit in units if unit.error]
    if failed and (not keep_going or len(failed) == len(units)):
        advice = "Build any generated headers first, or pass --keep-going." if len(failed) < len(units) else ""
        cause = (
            f"{len(failed):,} of {plural(len(units), 'unit')} failed to preprocess. {failed[0].root}: {failed[0].error}"
        )
        raise HearthError(f"{cause}\n{advice}".strip())
    for unit in failed[:ERRORS_SHOWN]:
        click.echo(printable(f"Warning: left out {unit.root}: {unit.error}"), err=True)
    captured = capturing.assemble(units, top or capturing.project_top(commands, database), with_text=source)
    output.write_bytes(gzip.compress(msgspec.json.encode(captured), 4, mtime=0))
    held = f"{plural(len(captured.units), 'unit')} and {plural(len(captured.files), 'file')}"
    click.echo(printable(f"Wrote {held} to {output}."))
