"""Tells binary, JSON and XML profiles apart by their start. Every input passes here, so it imports next to nothing."""

import re
from collections.abc import Callable
from itertools import islice

from hearth.inputs import HEAD_BYTES, Source
from hearth.jsons import json_start

VARINT = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
# The first plane: its length, perhaps its id, then its name.
XSPACE = rb"(?s)\x0a%b(?:\x08%b)?\x12.(?:/\w+:|Task Environment|Host CPUs|#Chip)" % (VARINT, VARINT)
PPROF_VALUE_TYPE = rb"(?:\x08%b)?(?:\x10%b)?(?:\x18.)?" % (VARINT, VARINT)
PPROF_MESSAGE_FIELDS = (1, 2, 3, 4, 5, 6, 11)
PPROF_LAST_FIELD = 15
PPROF_FIELDS_CHECKED = 64
PAGE_START_CHARACTERS = 4096
# A marshalled dict whose first key is a tuple of three.
PSTATS = rb"[{\xfb](?:[)\xa9]\x03|[(\xa8]\x03\0\0\0)"
# How flamegraph.pl and all that follow it end a frame's label: "(1,234 samples, 5.67%)".
FLAME_LABEL = (
    r" \((\d[\d,]{0,40}(?:\.\d{1,20})?) ?"  # the value
    r"((?:[^\n<,()]|\([\w ]{1,20}\)){0,60}), "  # its unit, in free text
    r"(\d{1,9}(?:\.\d{1,9})?)%(; ?[^\n<)]{1,40})?\)"  # its share, and in a diff its change
)


def json_with(*patterns: str) -> Callable[[Source], bool]:
    """The input is JSON, and one of the patterns is found in it. A space in a pattern stands for any white space."""

    def test(source: Source) -> bool:
        text = json_start(source.head_text)
        return bool(text) and any(re.search(pattern.replace(" ", r"\s*+"), text) for pattern in patterns)

    return test


is_trace = json_with(r'"traceEvents" : \[', r'"ph" : "\w"', r'"source" : "DevTools"')
is_speedscope = json_with(r"speedscope\.app/file-format", r'"type" : "(evented|sampled)"', r'"shared" : \{ "frames"')
is_firefox = json_with(r'"(preprocessedProfileVersion|stackTable|breakpadId|markerSchema|stackwalk)" :')
is_v8_heap = json_with(r'"selfSize" :')
is_v8_cpu = json_with(r'"(callFrame|hitCount|timeDeltas)" :')


def is_xspace(source: Source) -> bool:
    return bool(re.match(XSPACE, source.head))


def is_pstats(source: Source) -> bool:
    return bool(re.match(PSTATS, source.head))


def is_flame_svg(source: Source) -> bool:
    text = source.head_text
    # A saved web page can have megabytes of styles and scripts ahead of the drawing.
    if len(source.head) == HEAD_BYTES and re.search(r"(?i)<html[\s>]|<!doctype html", text[:PAGE_START_CHARACTERS]):
        text = source.read_text()
    return "<svg" in text and bool(re.search(FLAME_LABEL + r"\s*(?:</title>|'\))|<!-- ?Flame graph stack", text))


def is_callgrind(source: Source) -> bool:
    text = source.head_text
    return "events:" in text and bool(re.search(r"(?m)^events:", text) and re.search(r"(?m)^(fn=|# callgrind)", text))


def is_pprof(source: Source) -> bool:
    """It has no magic number, so its first fields must all be a profile's."""
    head = source.head
    if not re.search(rb"[\0-\x08]", head[:64]):
        return False
    from hearth import protos

    is_telling = False
    for field in islice(protos.wire_fields(head), PPROF_FIELDS_CHECKED):
        if field.start >= len(head):
            break
        is_message = field.number in PPROF_MESSAGE_FIELDS
        if not 0 < field.number <= PPROF_LAST_FIELD or (is_message and field.wire_type != protos.DELIMITED):
            return False
        if field.number in (1, 11) and field.end <= len(head):
            if not re.fullmatch(PPROF_VALUE_TYPE, head[field.start : field.end]):
                return False
            is_telling = True
        is_telling |= field.number == 6 and field.start == field.end  # the string table starts with ""
    return is_telling
