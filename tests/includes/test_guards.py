"""Hostile and damaged uploads end quickly, say why, and read nothing outside themselves."""

import gzip
import io
import random
import zipfile

import pytest

from hearth.errors import BadRequest, HearthError, LimitExceeded, UnreadableInput
from hearth.recognition import recognise
from tests.includes.samples import DEPFILE, DOT, GCC_LOG, NEW_MAP, trace
from tests.includes.support import KIND, NO_OPTIONS, SHOP, database, edges, info, read, source_of, tar_of, write


def doubling(first, step):
    return f"#define M0{first}\n" + "".join(f"#define M{n + 1}{step.format(f'M{n}')}\n" for n in range(60))


@pytest.mark.parametrize(
    "text",
    [
        doubling(" 1+", " {0} {0}") + "#if M60 1\n#endif\n",
        doubling(" ", " {0} {0}") + "#include M60\n",
        doubling("(x) x", "(x) {0}(x##x)") + "#if M60(a)\n#endif\n",
        doubling("(x) x", "(x) {0}(#x)") + '#include M60("a")\n',
    ],
)
def test_a_macro_bomb_is_refused_with_its_line(text):
    with pytest.raises(LimitExceeded, match=r"bomb\.h:62: a macro keeps growing.*HEARTH_MAX_MACRO_TOKENS"):
        read({"bomb.h": text})


def test_a_loop_with_no_guard_is_cut_and_the_rest_is_read():
    twice = '#include "a.h"\n#include "b.h"\n' * 2
    model = read({"m.c": '#include "a.h"\n#include "after.h"\n', "a.h": twice, "b.h": twice, "after.h": ""})
    assert "include loop with no guard" in model.warnings[0]
    assert info(model)["cycles"] == [["a.h", "b.h"]]
    assert ("m.c", "after.h") in edges(model)


def test_includes_that_double_at_each_level_are_read_once():
    files = {f"{n}.h": f'#include "{n + 1}.h"\n' * 2 for n in range(80)}
    assert info(read(files, root="0.h"))["files"] == 81


def test_includes_that_never_repeat_themselves_meet_the_limit_on_steps(monkeypatch):
    monkeypatch.setenv("HEARTH_MAX_UNIT_STEPS", "100000")
    files = {f"{n}.h": f'#define B{n}\n#include "{n + 1}.h"\n#undef B{n}\n#include "{n + 1}.h"\n' for n in range(40)}
    files["40.h"] = "".join(f"#ifdef B{n}\n#endif\n" for n in range(40))
    with pytest.raises(LimitExceeded, match="keep repeating"):
        read(files, root="0.h")


def test_deep_brackets_are_a_warning():
    assert "nested too deeply" in read({"a.h": f"#if {'(' * 5000}1{')' * 5000}\n#endif\n"}).warnings[0]


@pytest.mark.parametrize("follow", ["compiler", "all"])
def test_no_include_leads_outside_the_upload(tmp_path, follow):
    secret = write(tmp_path, {"secret.h": "#include <leaked.h>\n"}) / "secret.h"
    text = (
        f'#include "../secret.h"\n#include "{secret}"\n#include <secret.h>\n#include "link.h"\n#include "up/secret.h"\n'
    )
    text += f'#if __has_include("{secret}")\n#include <leaked.h>\n#endif\n' * (follow == "compiler")
    files = {
        "m.cpp": text,
        **database(tmp_path / "top", ["m.cpp"], flags=f"-I{tmp_path} -I../.. -include {secret} @{secret}"),
    }
    folder = write(tmp_path / "top", files)
    (folder / "link.h").symlink_to(secret)
    (folder / "up").symlink_to("..")
    for upload in (folder, tar_of(files, {"link.h": str(secret), "up": ".."})):
        model = read(upload, include=[str(tmp_path), "..", "../.."], follow=follow)
        assert info(model)["files"] - info(model)["external"] == 1
        assert "leaked.h" not in model.graph.paths
        assert all(
            text in " ".join(model.warnings) for text in ("outside the upload", "2 links", "not inside the upload")
        )
        with pytest.raises(BadRequest, match="not one file inside"):
            read(upload, root=str(secret))


def test_a_member_above_the_top_is_refused():
    with pytest.raises(UnreadableInput, match="leads outside"):
        read(tar_of({"a.h": "", "../b.h": ""}))


def test_links_in_a_ring_resolve_to_nothing():
    assert info(read(tar_of({"m.c": '#include "a"'}, {"a": "b", "b": "a"})))["unresolved"] == ["a"]


def test_a_bomb_in_a_zip_or_a_tar_is_refused(monkeypatch):
    monkeypatch.setattr("hearth.archives.ALWAYS_ALLOWED_BYTES", 1024**2)
    zeros = {"a.h": bytes(8 * 1024**2)}
    for bomb in (zip_of(zeros, zipfile.ZIP_DEFLATED), tar_of(zeros)):
        with pytest.raises(LimitExceeded, match="HEARTH_MAX_ARCHIVE_RATIO"):
            read(bomb)


def test_one_file_past_its_limit_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("HEARTH_MAX_SOURCE_FILE_BYTES", "100")
    with pytest.raises(LimitExceeded, match="HEARTH_MAX_SOURCE_FILE_BYTES"):
        read("#include <a.h>\n" + "a" * 5_000_000)


def zip_of(files, method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return packed.getvalue()


@pytest.mark.parametrize("method", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_archive_gives_a_result_or_a_message(method):
    chance, outcomes = random.Random(1), set()
    whole = zip_of(SHOP, method) if method else gzip.decompress(tar_of(SHOP))
    for _ in range(250):
        content = bytearray(whole)
        content[chance.randrange(4, len(whole))] = chance.choice([0, 1, 128, 255])
        try:
            outcomes.add(read(bytes(content)).format)
        except HearthError:
            outcomes.add("refused")
    assert outcomes == {"sources", "refused"}


@pytest.mark.parametrize("rest", [b"", b"src/ca", b"x" * 2048])
def test_a_tar_that_breaks_off_between_two_files_is_refused(rest):
    with pytest.raises(UnreadableInput, match="damaged or cut off"):
        read(gzip.decompress(tar_of(SHOP))[:2048] + rest)


def test_a_command_in_an_upload_is_never_run(tmp_path):
    read({**SHOP, **database(tmp_path, SHOP, compiler=f"touch {tmp_path}/ran; g++")})
    assert list(tmp_path.iterdir()) == []


def mangled(text, chance):
    pieces = list(text)
    for _ in range(chance.randint(1, 6)):
        place = chance.randrange(len(pieces))
        pieces[place : place + chance.choice([0, 1, 9])] = chance.choice(["", *"\"'\\()#<>/*.,:\n\0é", "##", "..."])
        pieces = pieces or [""]
    return "".join(pieces)


def test_mangled_input_gives_a_result_or_a_message():
    chance = random.Random(5)
    macros = "#define F(x, ...) #x x##y __VA_OPT__(,)\n#include F(a, b)\n#if F(1) ? 'a' : __has_include(<a>)\n#endif\n"
    project = {
        **SHOP,
        "src/m.cpp": macros,
        **database("/x", [*SHOP, "src/m.cpp"]),
        "build/all.log": GCC_LOG,
        "tax.d": DEPFILE,
    }
    results = 0
    for turn in range(300):
        single = mangled(chance.choice([macros, GCC_LOG, DEPFILE, DOT, NEW_MAP, trace(False)]), chance)
        given = (
            single
            if turn % 3
            else {path: mangled(text, chance) if chance.random() < 0.3 else text for path, text in project.items()}
        )
        try:
            model = KIND.read(recognise(source_of(given), [KIND])[0], NO_OPTIONS)
        except HearthError:
            continue
        model = KIND.unpack(model.pack())
        difference = KIND.diff(read(SHOP), model, NO_OPTIONS)
        for document in (model, difference):
            assert document.report(NO_OPTIONS).headline
            assert document.data(NO_OPTIONS)["kind"] == "includes"
            assert document.export("json", NO_OPTIONS)
        results += 1
    assert results > 100
