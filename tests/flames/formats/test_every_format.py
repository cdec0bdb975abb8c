import gzip
import random
import re

import numpy as np
import pytest

from flames.readers import format_of
from hearth.errors import HearthError
from hearth.inputs import Source
from tests.flames.formats.samples import ALL, STACKS, TEXT, read, stacks

ODD_VALUES = [b"-1", b"0", b"1e308", b"-1e308", b"9" * 25, b"2147483648", b"null", b'""', b"[]", b"{}", b"0.5", b"NaN"]
SAVED_AS = {
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "bom": lambda content: b"\xef\xbb\xbf" + content,
    "utf-16": lambda content: content.decode().encode("utf-16"),
    "title": lambda content: b"[nightly] Profile of build 12\n\n" + content,
    "footer": lambda content: content + b"\n\nDone.\n",
    "gzip": gzip.compress,
}


def mutated(content, chance):
    place = chance.randrange(len(content))
    numbers = list(re.finditer(rb"\d+", content))
    match chance.randrange(5):
        case 0 if numbers:
            number = chance.choice(numbers)
            return content[: number.start()] + chance.choice(ODD_VALUES) + content[number.end() :]
        case 1:
            return content[:place] + content[place + chance.randrange(1, 30) :]
        case 2:
            other = chance.randrange(len(content))
            return content[:place] + content[other : other + chance.randrange(1, 30)] + content[place:]
    return content[:place] + bytes([chance.choice([0, 1, 127, 255, chance.randrange(256)])]) + content[place + 1 :]


def read_or_refuse(reader, content):
    """Any other exception fails the test."""
    try:
        profile = reader.read(Source.from_bytes(content))
    except HearthError as error:
        assert str(error)
        return None
    assert (profile.parent < np.arange(len(profile.parent))).all()
    assert all(np.isfinite(metric.values).all() for metric in profile.metrics)
    return profile


@pytest.mark.parametrize("name", ALL)
def test_it_gives_the_stacks(name):
    profile = read(ALL[name])
    assert (profile.format, stacks(profile), profile.warnings) == (name.split()[0], STACKS, [])


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("name", TEXT)
def test_the_way_it_was_saved_changes_nothing(name, way):
    profile = read(SAVED_AS[way](TEXT[name]))
    assert (stacks(profile), profile.warnings) == (STACKS, [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ALL)
def test_a_cut_is_never_silent(name):
    content = ALL[name]
    reader = format_of(Source.from_bytes(content))
    for size in range(8, len(content), 3):
        profile = read_or_refuse(reader, content[:size])
        assert profile is None or profile.warnings or stacks(profile) == STACKS, size


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ALL)
def test_damage_is_read_or_refused(name):
    chance = random.Random(name)
    reader = format_of(Source.from_bytes(ALL[name]))
    outcomes = {read_or_refuse(reader, mutated(ALL[name], chance)) is None for _ in range(250)}
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "content",
    [b'{"name": "app", "nodes": []}', b"[1, 2]", b'<svg width="1"><title>Logo</title></svg>', b"\n\x04\0\0\0\0\7\7"],
)
def test_other_files_are_not_taken_for_profiles(content):
    assert format_of(Source.from_bytes(content)) is None
