import json
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearth import json_repair, jsons, markup, protos
from hearth.errors import LimitExceeded, UnreadableInput

TRICKY_TEXT = st.text('"\\[]{},: a', max_size=5)
RECORDS = st.lists(st.dictionaries(TRICKY_TEXT, TRICKY_TEXT | st.integers(), max_size=3), min_size=1, max_size=5)
Shelf = protos.message_classes(
    {"Shelf": "1 repeated Box boxes", "Box": "1 repeated Item items", "Item": "1 string name; 2 optional int64 size"}
)["Shelf"]


def read_json(content):
    warnings = []
    return jsons.read_json(content, Any, "test file", warnings), warnings


def read_markup(text, tag="svg"):
    warnings = []
    return markup.read_markup(text, tag, warnings), warnings


@given(RECORDS, st.data())
def test_cut_off_json_gives_its_whole_records(records, data):
    content = json.dumps({"records": records}).encode()
    size = data.draw(st.integers(len('{"records": ['), len(content) - 1))
    whole = [record for count, record in enumerate(records, 1) if len(json.dumps(records[:count])) + 11 <= size]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_repair, "SCAN_BYTES", 7)
        assert read_json(content[:size]) == ({"records": whole}, [jsons.CUT_OFF])


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (b'Title [1]\n\n{"a": 1}\nthe end', {"a": 1}),
        (b'["NaN", NaN, -Infinity,\n]', ["NaN", None, None]),
        (b'["\\ud800", "\\ud83d\\ude00", "\xff"]', ["\ufffd", "😀", "\ufffd"]),
        (b'["a\tb", "C:\\Users\\me"]', ["a\tb", "C:\\Users\\me"]),
    ],
)
def test_json_as_programs_really_write_it_reads(content, value):
    assert read_json(content) == (value, [])


def test_a_second_json_document_is_reported():
    assert read_json(b'{"a": 1}\n{"a": 2}') == ({"a": 1}, [jsons.SECOND_DOCUMENT])


def test_damaged_json_names_the_line():
    with pytest.raises(UnreadableInput, match="line 3"):
        read_json(b'title\n{"a": 1,\n"b" 2}')


@pytest.mark.parametrize("read", [lambda: read_json(b"[" * 10**6), lambda: read_markup('<svg a="1">' + "<g>" * 10**5)])
def test_nesting_past_the_limit_is_refused(read):
    with pytest.raises(LimitExceeded, match="HEARTH_MAX_NESTING"):
        read()


def test_entities_stay_text(tmp_path):
    (tmp_path / "note").write_text("private")
    doctype = f'<!DOCTYPE svg [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "file://{tmp_path}/note">]>'
    root, _ = read_markup(f'{doctype}<svg x="1"><text>&a;&b; &lt;&nbsp;&amp; & </text></svg>')
    assert markup.text_of(root) == "&a;&b; <\xa0& & "


def test_cut_off_markup_gives_its_start():
    root, warnings = read_markup('<svg x="1"><g><title>a</title></g><g><rect x="1')
    assert ([element.tag for element in root.iter()], warnings) == (["svg", "g", "title", "g"], [markup.CUT_OFF])


def test_an_html_image_map_needs_no_closing_tags():
    root, warnings = read_markup('<p><map name="m"><area href="a?b&c"><area title="x>y"/></map><p>', "map")
    assert ([area.attrib for area in root], warnings) == ([{"href": "a?b&c"}, {"title": "x>y"}], [])


def test_a_cut_off_message_gives_its_whole_records():
    content = Shelf(boxes=[{"items": [{"name": "a", "size": 0}, {"name": "b", "size": 300}]}]).SerializeToString()
    warnings = []
    shelf = protos.parse(Shelf, content[:-1], "shelf", warnings)
    assert (shelf, warnings) == (Shelf(boxes=[{"items": [{"name": "a", "size": 0}]}]), [protos.CUT_OFF])
    with pytest.raises(UnreadableInput, match="shelf is damaged"):
        protos.parse(Shelf, content[:-1], "shelf")
