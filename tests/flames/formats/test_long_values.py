import pytest

from hearth.errors import LimitExceeded
from tests.flames.formats.samples import STACKS, TEXT, cpuprofile, read, stacks

LONG = b"a" * 3_000_000


@pytest.fixture(autouse=True)
def short_lines(monkeypatch):
    monkeypatch.setenv("HEARTH_MAX_LINE_BYTES", "1000000")


@pytest.mark.parametrize("name", TEXT)
def test_a_stretch_past_the_limit_on_a_line_is_refused(name):
    with pytest.raises(LimitExceeded, match="HEARTH_MAX_LINE_BYTES"):
        read(TEXT[name] + LONG)


def test_json_on_one_long_line_is_read():
    assert stacks(read(cpuprofile() | {"other": [12345] * 500_000})) == STACKS
