"""`hearth upload`."""

import io
import os
import socket
import sys
import tarfile
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import click
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from hearth.archives import folder_entries
from hearth.ci.detect import detect
from hearth.ci.git import Checkout
from hearth.client import Client
from hearth.errors import HearthError
from hearth.units import format_value
from profiler_site.cli import EXIT_ERROR
from profiler_site.cli.local import INPUT, format_option, kind_options, options_from, print_json
from profiler_site.cli.reading import local_file
from profiler_site.cli.remote import connect, note


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=INPUT)
@click.option("--project", metavar="SLUG", required=True, envvar="HEARTH_PROJECT", help="Or set HEARTH_PROJECT.")
@click.option("--name", help="The series. By default each file's name, less its extensions.")
@click.option("--commit", metavar="SHA", default="", help="By default from the CI system, or from git.")
@click.option("--branch", help="By default from the CI system, or from git.")
@click.option("--pull-request", metavar="NUMBER", help="Keeps the run out of baselines.")
@click.option("--base", metavar="SHA", help="The commit that a pull request is compared with.")
@click.option("--time", metavar="ISO", help="By default the commit's time, else now.")
@click.option("--label", metavar="K=V", multiple=True, help="Runs with different labels are never mixed.")
@click.option("--measure", metavar="NAME=VALUE", multiple=True, help="A total of your own, such as cpu_seconds=1.2.")
@click.option("--key", metavar="ID", help="Uploads with one key join one run. By default the CI build's id.")
@click.option("--wait", is_flag=True, help="Wait until the files are read, and fail if one cannot be.")
@click.option("--check", is_flag=True, help="Wait, print the verdict, and exit 1 on a regression.")
@format_option
@kind_options(reading_only=True)
def upload(paths: tuple[Path, ...], project: str, wait: bool, check: bool, output_format: str, **given: Any) -> int:
    """Send files or folders to the server at HEARTH_URL as one run, and print its URL."""
    client = connect()
    build = detect(os.environ, Path.cwd(), given["commit"])
    if build.warning:
        note(build.warning)
    fields: dict[str, Any] = {
        name: getattr(build, name) for name in ("commit", "branch", "pull_request", "base", "time")
    }
    # With a key, a retry of a request that did arrive adds nothing.
    fields |= {"ancestor": build.ancestors, "key": build.key or uuid.uuid4().hex, "repository": build.repository_url}
    fields["checkout"] = Checkout(Path.cwd()).top()
    run = _send(client, quote(project, safe=""), paths, fields | options_from(given).values, wait or check)
    for name in dict.fromkeys(artifact["name"] for artifact in run["artifacts"] if artifact["new_series"]):
        note(f"This upload starts the new series {name!r}.")
    if check:
        from profiler_site.cli.check import report_check

        note(run["url"])
        return report_check(client, run["id"], output_format)
    if wait:
        run = client.wait_for_run(run["id"])
    if output_format == "json":
        print_json(run)
    else:
        click.echo(run["url"])
    failed = [artifact for artifact in run["artifacts"] if wait and artifact["status"] == "failed"]
    for artifact in failed:
        note(f"hearth: {artifact['filename']}: {' '.join(artifact['error'].splitlines())}")
    return EXIT_ERROR if failed else 0


def _send(client: Client, project: str, paths: tuple[Path, ...], fields: dict[str, Any], reads: bool) -> Any:
    # A refusal in the middle of a large body would arrive as a broken pipe, so ask first.
    about = client.get(f"projects/{project}/")
    if lacking := [scope for scope in ("upload", "read")[: 1 + reads] if scope not in about["rights"]]:
        raise HearthError(f"This token lacks the {lacking[0]} scope.")
    with ExitStack() as stack:
        files = [(name, stack.enter_context(file)) for name, file in map(_open, paths)]
        sizes = [file.seek(0, io.SEEK_END) for _, file in files]
        if sum(sizes) > about["max_upload_bytes"]:
            limit = format_value(about["max_upload_bytes"], "bytes")
            raise HearthError(f"The server's limit on the size of an upload is {limit}. Compress the files with zstd.")
        columns = (*Progress.get_default_columns()[:2], DownloadColumn(), TransferSpeedColumn())
        progress = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
        parts = [
            ("file", (name, progress.wrap_file(file, size, description="Uploading")))  # type: ignore[arg-type]
            for (name, file), size in zip(files, sizes, strict=True)
        ]
        with progress:
            return client.request("POST", f"projects/{project}/runs/", data=fields, files=parts)


def _open(path: Path) -> tuple[str, IO[bytes]]:
    name = "stdin" if str(path) == "-" else path.resolve().name if path.is_dir() else path.name
    name = name.encode(errors="replace").decode()
    # XLA's profiler names its files after the machine, which would start a new series on each CI runner.
    for ending in (".xplane.pb", ".trace.json.gz"):
        if name == socket.gethostname() + ending:
            name = "trace" + ending
    if path.is_dir():
        return f"{name}.tar.gz", _archive(path, name)
    return name, local_file(path).open("rb")


def _archive(folder: Path, name: str) -> IO[bytes]:
    """The same folder always gives the same bytes, so that the server stores it once."""
    import gzip

    file = tempfile.TemporaryFile()  # noqa: SIM115
    with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w|") as tar:
        for entry in sorted(folder_entries(folder), key=lambda entry: entry.path):
            member = tarfile.TarInfo(f"{name}/{entry.path}")
            if entry.link is None:
                content = entry.read()
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, entry.link
                tar.addfile(member)
    return file
