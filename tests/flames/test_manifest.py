"""Every real profile of the corpus gives the values that its own tools give, with its name hidden."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from flames.kind import ProfileKind
from flames.names import display_name
from hearth.inputs import Source
from hearth.options import Options
from hearth.recognition import recognise
from profiler_site.kinds import KINDS

CORPUS = Path(__file__).parents[3] / "shared" / "profiles"
ENTRIES = json.loads((CORPUS / "manifest.json").read_text()) if CORPUS.is_dir() else []


def each(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: f"{entry['file']}:{entry['metric']}")


def read(content):
    source, (kind, *_) = recognise(Source.from_bytes(content), KINDS)
    assert kind.name == "profile"
    return kind.read(source, Options())


def selves(data):
    return {function["name"]: function["self"] for function in data["functions"] if function["self"]}


@each(ENTRIES)
def test_it_gives_the_expected_values(entry):
    options = Options({"metric": entry["metric"]})
    document = read((CORPUS / entry["file"]).read_bytes())
    data = document.data(options)
    assert (data["format"], data["unit"]) == (entry["format"], entry["unit"])
    if entry["total"] is not None:
        assert data["total"] == pytest.approx(entry["total"], rel=0 if isinstance(entry["total"], int) else 1e-6)
    for name, value in entry["top_self"]:
        assert selves(data)[name] == pytest.approx(value, rel=1e-6)
    assert ProfileKind().unpack(document.pack()).data(options) == data


def shortened(name):
    """What stackcollapse-perf.pl and stackcollapse.pl leave of a name."""
    name = re.sub(r"\((?!anonymous namespace\)).*", "", name) if not re.search(r"\.\(.*\)\.", name) else name
    name = re.sub(r"""["']""", "", name).strip()
    if name.startswith("[") or not name:
        return "[no symbol]"
    return name[1:] if name.startswith("L") and "/" in name and not name.startswith("Lazy") else name


def stacks(text, entry):
    found = Counter()
    for line in text.decode().splitlines():
        stack, count = line.rsplit(" ", 1)
        frames = stack.split(";")
        if entry["format"] == "perf-script":
            frames = [frames[0].replace(" ", "_"), *map(shortened, frames[1:])]
        if entry["format"] == "dtrace":
            frames = [
                re.sub(r"\+0x\w+$|(?<=\w)<.*|::h[0-9a-f]{16}.*", "", display_name(frame).replace("_{", "{"))
                for frame in frames
            ]
        found[";".join(frames)] += float(count)
    return found


@each([entry for entry in ENTRIES if "expected_folded" in entry])
def test_it_has_the_expected_stacks(entry):
    expected = (CORPUS / entry["expected_folded"]).read_bytes()
    expected = gzip.decompress(expected) if entry["expected_folded"].endswith(".gz") else expected
    folded = read((CORPUS / entry["file"]).read_bytes()).export("folded", Options({"metric": entry["metric"]}))
    assert stacks(folded, entry) == pytest.approx(stacks(expected, entry))


@pytest.mark.parametrize("extension", ["folded", "pb.gz", "speedscope.json"])
@each([entry for entry in ENTRIES if (CORPUS / entry["file"]).stat().st_size < 30_000])
def test_an_export_reads_back_equal(entry, extension):
    options = Options({"metric": entry["metric"]})
    document = read((CORPUS / entry["file"]).read_bytes())
    before, after = document.data(options), read(document.export(extension, options)).data(Options())
    scale = after["total"] / before["total"]
    if extension != "pb.gz" or after["unit"] == before["unit"]:
        assert scale == pytest.approx(1)
    expected = {name.replace(";", ":").strip(): value * scale for name, value in selves(before).items()}
    found = {name.replace(";", ":").strip(): value for name, value in selves(after).items()}
    assert {name: found.get(name) for name in expected} == pytest.approx(expected, rel=1e-6, abs=1)
