"""Runs the user's own `perf script` on a raw perf.data file. Only client commands do: a server never runs perf."""

import os
import shutil
from pathlib import Path

from flames.readers import PERF_DATA
from hearth.errors import HearthError, UnreadableInput
from hearth.inputs import Source


def is_perf_data(path: Path) -> bool:
    try:
        return bool(PERF_DATA.test(Source.from_path(path)))
    except HearthError:
        return False  # a damaged file is for its reader to report, so that an upload's other files go on


def write_script(path: Path, folder: Path) -> Path:
    """The text, as a file of the same name in `folder`, so that its series is named as the user expects."""
    import subprocess

    perf = shutil.which(os.environ.get("PERF") or "perf")
    if not perf:
        raise UnreadableInput(
            f"{path} is a raw perf.data file, and perf is not installed here.\n"
            "Where it was recorded, run `perf script -i perf.data > perf.txt`, and use perf.txt."
        )
    source, recording, script = Source.from_path(path), path.resolve(), folder / path.name
    with source.open_raw() as raw:
        is_compressed = not source.head.startswith(raw.read(8))
    if is_compressed:
        recording = folder / f"{path.name}.raw"
        with source.open() as stream, recording.open("wb") as file:
            shutil.copyfileobj(stream, file)
    with script.open("wb") as output:
        # With --force, perf reads a file that `sudo perf record` left to another owner.
        command = [perf, "script", "--force", "-i", str(recording)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, check=False)
    if done.returncode or not script.stat().st_size:
        said = " ".join(done.stderr.decode("utf-8", "replace").split())[:300] or "it printed no samples."
        raise UnreadableInput(f"`perf script` failed on {path}: {said}")
    return script
