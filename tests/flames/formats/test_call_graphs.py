import cProfile
import marshal
import pstats
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames.model import Frame
from hearth.errors import UnreadableInput
from tests.flames.formats import samples
from tests.flames.formats.samples import CALLGRIND, STACKS, frame_named, read, stacks


def callgrind(own_costs, calls):
    lines = ["events: Ir"]
    for function, cost in own_costs.items():
        lines += [f"fn={function}", f"1 {cost}"]
    for (caller, callee), cost in calls.items():
        lines += [f"fn={caller}", f"cfn={callee}", "calls=1 1", f"1 {cost}"]
    return "\n".join(lines)


def self_values(profile):
    values = Counter()
    for path, value in stacks(profile).items():
        values[path.rpartition(";")[2]] += value
    return values


NAME, COST = st.sampled_from("abcdef"), st.integers(0, 10**9)


@given(st.dictionaries(NAME, COST, min_size=1), st.dictionaries(st.tuples(NAME, NAME), COST))
def test_self_costs_are_exact_in_any_graph(own_costs, calls):
    profile = read(callgrind(own_costs, calls))
    assert self_values(profile) == +Counter(own_costs)
    assert profile.estimated
    assert profile.metric().values.min() >= 0


def test_a_function_is_shared_as_its_calls_cost():
    calls = {("main", "a"): 30, ("main", "b"): 10, ("a", "c"): 30, ("b", "c"): 10, ("c", "d"): 20}
    expected = {"main;a;c": 15, "main;a;c;d": 15, "main;b;c": 5, "main;b;c;d": 5}
    assert stacks(read(callgrind({"c": 20, "d": 20}, calls))) == expected


def test_paths_that_multiply_give_a_bounded_tree():
    calls = {(f"{a}{level}", f"{b}{level + 1}"): 10**6 for level in range(30) for a in "xy" for b in "xy"}
    profile = read(callgrind({"x30": 2 * 10**6, "y30": 2 * 10**6}, calls))
    assert (profile.metric().total, len(profile.parent) < 160_000) == (4 * 10**6, True)


def test_callgrind_keeps_places_and_every_event():
    profile = read(CALLGRIND)
    assert (frame_named(profile, "work"), stacks(profile, "Dr")) == (Frame("work", "a.c", 8), {"main;work": 1})


def test_callgrind_says_how_much_a_cut_lost():
    assert "lacks 57%" in read(CALLGRIND[: CALLGRIND.index("fn=(3)\n")]).warnings[0]


def test_callgrind_names_the_damaged_line():
    with pytest.raises(UnreadableInput, match="line 9"):
        read(CALLGRIND.replace("0x10 3 1", "0x10 3 one"))


@pytest.mark.parametrize("version", [2, 3, 4])
def test_each_marshal_version_reads(version):
    profile = read(samples.pstats(version))
    assert (stacks(profile), profile.metric("ncalls").total) == (STACKS, 2**40 + 2)


def test_pstats_agrees_with_python(tmp_path):
    def odd(n):
        return n != 0 and even(n - 1)

    def even(n):
        return n == 0 or odd(n - 1)

    profiler = cProfile.Profile()
    profiler.runcall(lambda: sorted(range(50), key=even))
    profiler.dump_stats(tmp_path / "out")
    expected = {name: row[2] for (_, _, name), row in pstats.Stats(profiler).stats.items() if row[2]}
    assert self_values(read((tmp_path / "out").read_bytes())) == pytest.approx(expected)


def test_imports_stay_beneath_the_script_that_exec_runs():
    run, script, load, module = (("a.py", 1, name) for name in ("exec", "script", "import", "module"))
    stats = {
        run: (1, 2, 0.0, 7.0, {load: (1, 1, 0.0, 4.0)}),
        script: (1, 1, 1.0, 7.0, {run: (1, 1, 1.0, 7.0)}),
        load: (1, 1, 2.0, 6.0, {script: (1, 1, 2.0, 6.0)}),
        module: (1, 1, 4.0, 4.0, {run: (1, 1, 4.0, 4.0)}),
    }
    assert stacks(read(marshal.dumps(stats)))["exec;script;import;exec;module"] == 4


def test_pstats_never_builds_code():
    with pytest.raises(UnreadableInput, match="compiled code"):
        read(marshal.dumps({("a.py", 1, compile("1", "", "eval")): ()}))


def test_pstats_may_only_count_calls_and_may_carry_the_mark_of_sampling():
    main, one, two, leaf = (("a.py", 1, name) for name in ("main", "one", "two", "leaf"))
    stats = {
        main: (1, 1, 0.0, 4.0, {}),
        one: (1, 1, 0.0, 3.0, {main: 1}),
        ("__sampled__",): True,
        two: (1, 1, 0.0, 1.0, {main: 1, ("gone.py", 1, "unlisted"): 0}),
        leaf: (4, 4, 4.0, 4.0, {one: 3, two: 1}),
    }
    profile = read(marshal.dumps(stats))
    assert (stacks(profile), profile.warnings) == ({"main;one;leaf": 3, "main;two;leaf": 1}, [])
