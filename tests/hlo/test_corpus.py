"""Real modules, against what XLA itself says of them."""

import json
import re
from collections import Counter
from functools import lru_cache
from pathlib import Path

import pytest

from hearth.errors import UnreadableInput
from hearth.kinds import Match
from hearth.options import Options
from tests.hlo.samples import KIND, NONE, breaches, read, size, source

CORPUS = Path(__file__).parents[3] / "shared" / "hlo"
COUNTS = ("computations", "instructions", "edges", "control_edges", "call_edges", "opcodes", "entry", "root", "module")
pytestmark = pytest.mark.usefixtures("shared")


def entries(name, label):
    listed = json.loads((CORPUS / name).read_text()) if CORPUS.is_dir() else []
    return [pytest.param(entry, id=entry[label]) for entry in listed]


@lru_cache(maxsize=4)
def load(name):
    return read(CORPUS / name)


def counts(facts, like):
    return {key: facts[key] for key in COUNTS if key in like}


@pytest.mark.parametrize("entry", entries("manifest.json", "file"))
def test_counts_and_flops_are_xlas(entry):
    assert KIND.recognise(source(CORPUS / entry["file"])) == Match.SURE
    document = load(entry["file"])
    data = document.data(NONE)
    assert data["format"] == entry["format"]
    if entry["format"] == "xla-dot":
        assert data["partial"]
        assert data["drawn"] == {key: entry["drawn"][key] for key in ("nodes", "edges", "clusters")}
        return
    written = entry | {"call_edges": data["call_edges"]} | entry["as_written"] if "as_written" in entry else entry
    assert counts(data, entry) == counts(written, entry)
    if (flops := entry.get("xla_cost", {}).get("flops", 0)) > 1000:
        assert data["flops"] == pytest.approx(flops, rel=0.02)
    assert data.get("allocated_bytes") == entry.get("allocated_bytes", data.get("allocated_bytes"))
    if entry["format"] == "hlo-module-proto" and "async-start" not in entry["opcodes"] and "huge" not in entry["file"]:
        assert size(KIND.diff(load(entry["same_as"]), document, NONE).data(NONE)) == 0
    for member in entry.get("members", []):
        item = next(item for item in document.collection.items if member["member"].endswith("/" + item.path))
        chosen = Options({"module": item.stage.module, "pass": item.stage.name})
        assert counts(document.data(chosen), member) == counts(member, member)


@pytest.mark.parametrize("pair", entries("pairs.json", "name"))
def test_a_diff_finds_the_edit_and_little_else(pair):
    difference = KIND.diff(load(pair["a"]), load(pair["b"]), NONE)
    data, changes = difference.data(NONE), difference.changes
    assert pair["min_changed"] <= size(data) <= pair["max_changed"]
    assert sum(finding.size for finding in changes.findings) == size(data)
    assert len(data["added"]) - len(data["removed"]) == pair["instruction_delta"]
    assert len(data["added"]) + len(data["removed"]) <= pair.get("max_added_or_removed", size(data))
    assert {*pair.get("must_report_in_a", [])} <= {*data["removed"], *(each["base"] for each in data["changed"])}
    assert {*pair.get("must_report_in_b", [])} <= {*data["added"], *(each["head"] for each in data["changed"])}
    opcodes = Counter(each.opcode for each in changes.head.instructions)
    opcodes.subtract(each.opcode for each in changes.base.instructions)
    assert {opcode: change for opcode, change in opcodes.items() if change} == pair["opcode_delta"]
    assert pair.get("scope", "") in data["summary"]
    if pair["kind"] == "batch":
        assert [finding["summary"][:33] for finding in data["findings"]] == ["The batch size went from 32 to 64"]
    if "copy" in pair["name"] or "fusion_broken" in pair["name"]:
        assert breaches(load(pair["a"]), load(pair["b"]))
        assert difference.culprits()[0].file.endswith("models.py")
    if pair["identical"]:
        assert not breaches(load(pair["a"]), load(pair["b"]))


@pytest.mark.parametrize(
    "files", [("xplane",), ("hlo", "xplane"), ("hlo", "trace_json"), ("hlo", "xplane", "trace_json")]
)
@pytest.mark.parametrize("entry", entries("profiles.json", "module"))
def test_measured_time_is_the_profilers(entry, files):
    data = read(*(CORPUS / entry[name] for name in files)).data(NONE)
    assert (data["module"], data["warnings"]) == (entry["module"], [])
    assert data["measured"].keys() == entry["instructions"].keys()
    for name, expected in entry["instructions"].items():
        found = data["measured"][name]
        assert found["count"] == expected["count"]
        assert found["total_ns"] == pytest.approx(expected["total_ns"], abs=entry["tolerance_ns"])
        assert found["self_ns"] == pytest.approx(expected["self_ns"], abs=entry["tolerance_ns"])


def test_an_xplane_is_also_a_profile():
    assert KIND.recognise(source(CORPUS / "profile/prof_transformer.xplane.pb")) == Match.ALSO


@pytest.mark.parametrize("entry", entries("invalid.json", "file"))
def test_a_broken_module_is_refused_at_xlas_line(entry):
    assert KIND.recognise(source(CORPUS / entry["file"])) == Match.SURE
    with pytest.raises(
        UnreadableInput, match=f"^line {entry['xla_error_line']}:" if entry["xla_error_line"] else "cut"
    ):
        load(entry["file"])


def test_the_reference_drawing_opens(shared):
    document = read(shared / "reference/resnet-hlo-paths.svg")
    assert document.report(NONE).headline == "Part of a module: 14 instructions."
    data = document.data(NONE)
    assert (data["instructions"], data["edges"], data["partial"]) == (14, 18, True)


def test_the_deep_chain_diffs():
    text = source(CORPUS / "generated/deep_chain.before.hlo.gz").read_text()
    half = len(text) // 2
    edited = text[:half] + re.sub(r" [a-z]+\(", " erf(", text[half:], count=1)
    assert size(KIND.diff(read(text), read(edited), NONE).data(NONE)) == 1
