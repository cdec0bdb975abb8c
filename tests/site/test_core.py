import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hearth import reports
from hearth.errors import LimitExceeded, UnreadableInput
from hearth.inputs import Source
from hearth.packing import zstd
from hearth.reports import Column, Report, Table
from hearth.units import format_value
from tests.cast import FOLDED
from tests.servers import ROOT

COMPRESSORS = st.lists(st.sampled_from([gzip.compress, bz2.compress, lzma.compress, zstd.compress]), max_size=2)
NAMES = st.text("a<>&|`*_[]()@#=\\\n\r\0\x1b\"' :/", min_size=1)


def tar_of(**members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for path, link in members.items():
            member = tarfile.TarInfo(path)
            member.type, member.linkname = (tarfile.SYMTYPE, link) if link else (tarfile.REGTYPE, "")
            tar.addfile(member)
    return Source.from_bytes(content.getvalue())


@given(
    st.text(st.characters(categories=["L", "N", "Zs"])), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), COMPRESSORS
)
def test_text_reads_the_same_however_it_is_saved(text, encoding, compressors):
    content = f"a {text}\r\nb".encode(encoding)
    for compress in compressors:
        content = compress(content)
    source = Source.from_bytes(content)
    assert source.read_text() == f"a {text}\nb"
    assert list(source.lines()) == [f"a {text}", "b"]


def test_a_cut_off_gzip_file_gives_its_start_and_a_warning():
    whole = b"".join(b"%d\n" % number for number in range(100_000))
    source = Source.from_bytes(gzip.compress(whole)[:-1000])
    content = source.read_bytes()
    assert whole.startswith(content)
    assert len(content) > 0.99 * len(whole)
    assert "cut off" in source.warnings[0]


def test_a_compression_bomb_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("HEARTH_MAX_EXPANDED_BYTES", "1000000")
    with pytest.raises(LimitExceeded, match="HEARTH_MAX_EXPANDED_BYTES"):
        Source.from_bytes(zstd.compress(bytes(50_000_000))).read_bytes()


def test_an_archive_follows_only_links_that_stay_inside():
    archive = tar_of(**{"top/a/x.h": "", "top/b": "a", "top/out.h": "/etc/passwd", "top/loop": "loop"}).archive
    assert [archive.resolve(path) for path in ("b/x.h", "out.h", "loop", "../top/a/x.h")] == ["a/x.h", None, None, None]
    assert "out.h" in archive.warnings[0]
    with pytest.raises(UnreadableInput, match="leads outside"):
        _ = tar_of(**{"../x.h": ""}).archive


def test_a_zipped_profile_reads_as_the_profile(hearth, tmp_path):
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("cpu.txt", FOLDED)
    assert json.loads(hearth("info", tmp_path / "p.zip", "--format", "json").stdout)["total"] == 100


def test_offline_commands_read_stdin_and_fail_in_a_line_or_two(hearth, tmp_path):
    assert hearth("render", "-", "-o", tmp_path / "a.folded", input=FOLDED.decode()).returncode == 0
    for arguments, cause in [
        (["render", tmp_path / "a.folded", "-o", tmp_path / "a.doc"], "must end in"),
        (["render", tmp_path / "a.folded", "-o", tmp_path / "missing/a.svg"], "No such file"),
        (["info", tmp_path / "a.folded", "--around", "x"], "no option 'around'"),
        (["info", tmp_path / "nothing"], "does not exist"),
    ]:
        failed = hearth(*arguments)
        assert (failed.returncode, failed.stdout, cause in failed.stderr) == (2, "", True), failed.stderr
        assert failed.stderr.count("\n") <= 2


@given(NAMES)
def test_any_name_stays_text_in_markdown_csv_and_a_terminal(name):
    table = Table("Names", [Column("code", code=True), Column("text"), Column("n", "count")], [[name, name, 1]])
    report = Report(f"Blame {reports.quoted(name)}.", tables=[table])
    tokens = MarkdownIt("commonmark").enable("table").parse(reports.to_markdown(report))
    inline = [child.type for token in tokens for child in token.children or []]
    assert set(inline) <= {"text", "code_inline", "strong_open", "strong_close"}
    assert [token.content for token in tokens if token.type == "inline"][-1] == "1"
    assert not any(
        cell.lstrip().startswith(("=", "@"))
        for cell in list(csv.reader(io.StringIO(reports.to_csv(table), newline="")))[1]
    )
    assert not set(reports.to_text(report)) & set("\r\0\x1b")


def test_the_browser_writes_numbers_as_the_server_does(page):
    units = ["count", "bytes", "flops", "nanoseconds", "seconds", "share", "points", "constructor"]
    cases = [(sign * 1.2345 * 7**power, unit) for sign in (0, 1, -1) for power in range(-2, 19) for unit in units]
    cases = [(value, unit) for value, unit in cases if unit not in ("share", "points") or abs(value) < 9]
    script = """async ([code, cases]) => {
      const { formatValue } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
      return cases.map(([value, unit]) => formatValue(value, unit));
    }"""
    code = (ROOT / "hearth/static/hearth/units.js").read_text()
    assert page.evaluate(script, [code, cases]) == [format_value(*case) for case in cases]


def test_every_change_to_a_model_has_its_migration(db):
    output = io.StringIO()
    call_command("makemigrations", check=True, dry_run=True, stdout=output)
    assert output.getvalue().strip() == "No changes detected"
