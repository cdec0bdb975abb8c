from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames.model import Thread
from flames.readers import pprof
from flames.readers.pprof_schema import ProfileMessage
from hearth.errors import LimitExceeded, UnreadableInput
from hearth.inputs import Source
from tests.flames.reference import stacks_of

LOCATIONS = [["main"], ["inlined", "work"], ["leaf"]]  # innermost first


def message_of(samples, first_id=1):
    """Each sample is its locations, innermost first, its value and its labels."""
    strings = {"": 0}

    def text(string):
        return strings.setdefault(string, len(strings))

    message = ProfileMessage()
    message.sample_type.add(type=text("cpu"), unit=text("nanoseconds"))
    for number, names in enumerate(LOCATIONS, first_id):
        location = message.location.add(id=number)
        for name in names:
            location.line.add(function_id=message.function.add(id=text(name), name=text(name)).id)
    for locations, value, labels in samples:
        sample = message.sample.add(location_id=[first_id + each for each in locations], value=[value])
        for key, given_value in labels.items():
            content = {"num": given_value} if isinstance(given_value, int) else {"str": text(given_value)}
            sample.label.add(key=text(key), **content)
    message.string_table.extend(string.encode() for string in strings)
    return message


def read(message):
    return pprof.read(Source.from_bytes(message.SerializeToString()))


def totals_by_thread(profile):
    totals = profile.metric().values.copy()
    for node in range(len(totals) - 1, len(profile.threads) - 1, -1):
        totals[profile.parent[node]] += totals[node]
    return dict(zip(profile.threads, totals, strict=False))


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 3), max_size=6), st.integers(1, 99), st.just({})), max_size=12),
    st.sampled_from([1, 7, 2**63]),
)
def test_stacks_agree_with_a_plain_expansion(samples, first_id):
    expected = Counter()
    for locations, value, _ in samples:
        names = [name for each in locations for name in [*LOCATIONS, ["(lost frames)"]][each]]
        expected["cpu", "", "", tuple(reversed(names))] += value
    profile = read(message_of(samples, first_id))
    assert stacks_of(profile) == expected
    assert bool(profile.warnings) == any(3 in locations for locations, _, _ in samples)


@pytest.mark.parametrize("count", [60, 300])
def test_labels_of_few_values_part_a_thread_into_groups(count):
    labels = [{"route": f"/{sample % 2}", "request": str(sample), "bytes": 8 * sample} for sample in range(count)]
    samples = [([0], 1, each) for each in labels] + [([0], 5, {}), ([0], 7, {"thread": "io", "tid": 9, "route": "/0"})]
    assert totals_by_thread(read(message_of(samples))) == {
        Thread("", "route=/0"): count / 2,
        Thread("", "route=/1"): count / 2,
        Thread(): 5,
        Thread("io", "9, route=/0"): 7,
    }


def test_a_sample_that_holds_the_end_mark_is_refused():
    message = message_of([([0], 1, {})])
    message.sample[0].location_id.append(pprof.END_ID)
    with pytest.raises(UnreadableInput, match="damaged"):
        read(message)


def test_inlined_frames_count_against_the_limit(monkeypatch):
    message = message_of([([1] * 50, 1, {})])
    assert len(stacks_of(read(message))) == 1
    monkeypatch.setenv("HEARTH_MAX_STACK_FRAMES", "99")
    with pytest.raises(LimitExceeded):
        read(message)
