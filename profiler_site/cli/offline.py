"""`info`, `render` and `diff`: the workers' own code, with no server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from hearth.errors import BadRequest
from hearth.kinds import Document
from hearth.options import Options
from hearth.reports import printable
from profiler_site.cli.local import INPUT, format_option, kind_options, options_from, print_json, print_report
from profiler_site.cli.reading import read_both, read_local

OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("path", metavar="INPUT", type=INPUT)
@format_option
@kind_options()
def info(path: Path, output_format: str, **given: Any) -> None:
    """Say what a profile, HLO module or header set holds."""
    options = options_from(given)
    _print(read_local(path, options)[1], options, output_format)


@click.command()
@click.argument("path", metavar="INPUT", type=INPUT)
@click.option("-o", "--output", type=OUTPUT, required=True, help="Its extension picks the format.")
@kind_options()
def render(path: Path, output: Path, **given: Any) -> None:
    """Draw an input, or convert it to another format."""
    options = options_from(given)
    kind, model = read_local(path, options)
    _export(model, kind.exports, output, options)
    for warning in model.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)


@click.command()
@click.argument("base", type=INPUT)
@click.argument("head", type=INPUT)
@format_option
@click.option("-o", "--output", type=OUTPUT, help="Also draw the difference. Its extension picks the format.")
@kind_options()
def diff(base: Path, head: Path, output_format: str, output: Path | None, **given: Any) -> None:
    """Say what changed between two inputs of one kind."""
    options = options_from(given)
    (kind, base_model), (head_kind, head_model) = read_both(base, head, options)
    if head_kind is not kind:
        raise BadRequest(f"Only inputs of one kind compare: {base} is {kind.name}, and {head} is {head_kind.name}.")
    difference = kind.diff(base_model, head_model, options)
    if output:
        _export(difference, kind.diff_exports, output, options)
    _print(difference, options, output_format)


def _print(document: Document, options: Options, output_format: str) -> None:
    if output_format == "json":
        print_json(document.data(options))
    else:
        print_report(document.report(options), output_format)


def _export(document: Document, extensions: Sequence[str], output: Path, options: Options) -> None:
    fitting = [extension for extension in extensions if output.name.lower().endswith(f".{extension}")]
    if not fitting:
        raise BadRequest(f"The name {output.name} must end in one of: .{' .'.join(extensions)}")
    output.write_bytes(document.export(max(fitting, key=len), options))
