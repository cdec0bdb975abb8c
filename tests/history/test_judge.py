import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames.builder import Builder
from flames.documents import ProfileDocument
from hearth.checks import report
from hearth.checks.judge import Observation, judge
from hearth.checks.noise import student_bound
from hearth.checks.panel import Panel
from hearth.checks.steps import find_steps
from hearth.checks.verdict import Finding, SeriesVerdict, Verdict
from hearth.kinds import Culprit
from hearth.options import Options
from hearth.summary import Summary, Total
from tests.history.profiles import PROGRAM, noisy, summary_of


def runs(stacks, count=20, seed=0, measures=None, **noise):
    return [Observation(summary_of(noisy(stacks, seed + n, **noise)), measures or {}) for n in range(count)]


def verdict_on(stacks, baseline=None, **keywords):
    return judge(runs(stacks, 1, seed=99, **keywords), baseline or runs(PROGRAM), {})


def names(findings):
    return [finding.name for finding in findings]


def renamed(stacks, old, new):
    return {stack.replace(old, new): weight for stack, weight in stacks.items()}


def test_a_slow_machine_is_no_regression():
    verdict = verdict_on(PROGRAM, scale=90)
    assert (verdict.verdict, verdict.culprits) == ("unchanged", [])
    assert "cpu_seconds" in verdict.notes[-1]


def test_it_names_the_slower_function_with_its_size_and_callers():
    (culprit,) = verdict_on(PROGRAM | {"main;work;score": 34}).culprits
    assert (culprit.name, culprit.path) == ("score", ["main", "work"])
    assert culprit.effect == pytest.approx(0.12, abs=0.02)


def test_it_climbs_out_of_a_library():
    assert names(verdict_on(PROGRAM | {"main;save;encode;dumps": 24}).culprits) == ["encode"]


def with_lines(stacks):
    """A frame is "name@file:line"."""
    builder = Builder("pprof")
    metric = builder.metric("samples", "count", sampled=True)
    for stack, weight in stacks.items():
        frames = [re.fullmatch(r"(.+)@(.+):(\d+)", frame).groups() for frame in stack.split(";")]
        leaf = builder.stack(builder.frame(name, file, int(line)) for name, file, line in frames)
        builder.add(leaf, weight, metric)
    return Observation(Summary.unpack(ProfileDocument(builder.finish()).summarise(Options()).pack()))


@pytest.mark.parametrize("library", ["strings.Fields@/opt/go/src/strings/strings.go", "split@/v/site-packages/re.py"])
def test_a_new_call_to_a_library_is_placed_at_the_line_that_makes_it(library):
    before = {"main@m.go:3;slug@/app/slug.go:6": 400, "main@m.go:4;near@/app/near.go:2": 600}
    after = before | {f"main@m.go:3;slug@/app/slug.go:7;{library}:404": 150}
    verdict = judge([with_lines(after)], [with_lines(before)] * 6, {})
    assert verdict.reason.endswith("adds 15.0% to the run, called from `slug` at `slug.go:7`")
    assert (verdict.culprits[0].line, verdict.culprits[0].site.place) == (404, "/app/slug.go:7")


def test_a_library_that_grew_under_several_callers_is_placed_at_none():
    calls = [f"main;{caller};fmt.Sprintf@fmt/print.go" for caller in ("load", "work", "save")]
    before, after = (PROGRAM | dict.fromkeys(calls, weight) for weight in (1, 7))
    (culprit,) = verdict_on(after, runs(before)).culprits
    assert (culprit.name, culprit.caller) == ("fmt.Sprintf", None)


def test_it_does_not_climb_to_a_caller_whose_other_work_is_unchanged():
    small = PROGRAM | {"main;tidy;trim": 0.2, "main;tidy;fold": 0.6}
    assert names(verdict_on(small | {"main;tidy;trim": 25}, runs(small)).culprits) == ["trim"]


def test_a_shared_helper_is_named_only_if_it_grew_under_all_its_callers():
    shared = PROGRAM | {"main;load;copy": 1, "main;work;copy": 1, "main;save;copy": 1}
    assert names(verdict_on(shared | {"main;work;copy": 16}, runs(shared)).culprits) == ["work"]
    slower = {stack: weight * (6 if "copy" in stack else 1) for stack, weight in shared.items()}
    assert names(verdict_on(slower, runs(shared)).culprits) == ["copy"]


def test_two_regressions_come_worst_first():
    assert names(verdict_on(PROGRAM | {"main;load;read": 20, "main;work;score": 47}).culprits) == ["score", "read"]


def test_it_sees_the_body_of_main():
    assert names(verdict_on(PROGRAM | {"main": 25}).culprits) == ["main"]


def test_a_new_function_is_named_and_not_its_caller():
    assert names(verdict_on(PROGRAM | {"main;work;audit": 4}).culprits) == ["audit"]


def test_a_speed_up_does_not_make_the_rest_look_slower():
    verdict = verdict_on(PROGRAM | {"main;work;score": 2})
    assert (verdict.verdict, names(verdict.improvements)) == ("improved", ["score"])


@pytest.mark.parametrize(
    ("head", "outcome"), [({"m;a": 75, "m;b": 50}, "regressed"), ({"m;a": 50, "m;b": 33}, "improved")]
)
def test_the_total_says_which_of_two_halves_moved(head, outcome):
    assert verdict_on(head, runs({"m;a": 50, "m;b": 50}, load=0.05), load=0).verdict == outcome


@pytest.mark.parametrize("runs_since", [0, 1, 10, 19])
def test_a_rename_does_not_alarm_wherever_the_baseline_has_it(runs_since):
    after = renamed(renamed(PROGRAM, "work", "compute"), "score", "rate")
    verdict = verdict_on(after, runs(after, runs_since, seed=50) + runs(PROGRAM, 20 - runs_since))
    assert verdict.verdict == "unchanged"
    assert "`score` as `rate`" in verdict.notes[0]


def test_a_rename_does_not_hide_a_slowdown():
    assert names(verdict_on(renamed(PROGRAM | {"main;work;score": 40}, "score", "rate")).culprits) == ["rate"]


def test_functions_may_move_to_another_folder():
    def built_in(folder):
        return {stack.replace(";", f"@{folder};") + f"@{folder}": weight for stack, weight in PROGRAM.items()}

    assert verdict_on(built_in("/tmp/b"), runs(built_in("/tmp/a"))).verdict == "unchanged"


@pytest.mark.parametrize(
    "refactored",
    [
        renamed(PROGRAM, "main;load", "main;prepare;load"),
        renamed(PROGRAM, "work;s", "work;rank;inner;s"),
        {("main;loop" if stack == "main" else stack): weight for stack, weight in PROGRAM.items()},
    ],
)
def test_extracting_or_inlining_a_function_changes_nothing(refactored):
    assert verdict_on(refactored).verdict == "unchanged"
    assert verdict_on(PROGRAM, runs(refactored)).verdict == "unchanged"


def test_a_run_is_not_blamed_for_what_its_parent_had():
    slow = PROGRAM | {"main;work;score": 40}
    verdict = verdict_on(slow, runs(slow, 1, seed=50) + runs(PROGRAM, 19))
    assert verdict.verdict == "unchanged"
    assert "already was" in verdict.notes[0]


def test_a_slight_slowdown_that_the_parent_had_is_no_suspect():
    slow = PROGRAM | {"main;work;score": 40}
    for count in range(1, 6):
        assert verdict_on(slow, runs(slow, count, seed=50) + runs(PROGRAM, 8)).suspects == []


def test_what_a_culprit_stopped_calling_is_no_culprit():
    base = PROGRAM | {"main;dedupe;assign": 4, "main;dedupe;assign;grow": 6}
    verdict = verdict_on(PROGRAM | {"main;dedupe": 30, "main;dedupe;fold": 40}, runs(base))
    assert names(verdict.culprits) == ["dedupe"]


def test_functions_of_a_few_samples_are_not_called_renamed():
    verdict = verdict_on(PROGRAM | {"main;wake": 0.8}, runs(PROGRAM | {"main;sleep": 0.8}))
    assert not any("renamed" in note for note in verdict.notes)


def test_a_culprit_has_its_heaviest_line():
    (head,) = runs(PROGRAM | {"main;work;score": 47}, 1, seed=99)
    head.summary.lines = np.array([12 * (name == "score") for name in head.summary.names], np.int32)
    assert judge([head], runs(PROGRAM), {}).culprits[0].line == 12


def test_an_exact_culprit_comes_before_a_sampled_one():
    culprits = [Finding("parse", effect=0.5), Finding("a.h:3")]
    verdict = Verdict.of([SeriesVerdict("regressed", "it grew", [culprit]) for culprit in culprits])
    assert names(verdict.culprits) == ["a.h:3", "parse"]


def test_series_with_the_same_culprits_list_them_once():
    both = [SeriesVerdict("regressed", "it grew", [Finding("layer", "m.py", 3)], name=name) for name in "ab"]
    assert report.to_text(Verdict.of(both)).count("m.py:3") == 1


def test_repeats_show_a_smaller_change():
    slow = PROGRAM | {"main;load;read": 13.2}
    assert verdict_on(slow).verdict == "unchanged"
    assert names(judge(runs(slow, 5, seed=70), runs(PROGRAM), {}).culprits) == ["read"]


def test_a_steady_total_shows_an_even_slowdown():
    verdict = verdict_on(PROGRAM, runs(PROGRAM, load=0), load=0, scale=36)
    assert (verdict.verdict, verdict.culprits) == ("regressed", [])


def test_a_function_that_is_the_whole_program_is_named_by_the_total():
    steady = [Observation(summary_of({"m;f": 1000}, exact=True))] * 5
    assert names(judge([Observation(summary_of({"m;f": 1300}, exact=True))], steady, {}).culprits) == ["f"]


@pytest.mark.parametrize(
    ("name", "value", "outcome"),
    [("cpu_seconds", 11, "regressed"), ("cpu_seconds", 10.3, "unchanged"), ("rows_per_second", 12, "improved")],
)
def test_measures(name, value, outcome):
    assert verdict_on(PROGRAM, runs(PROGRAM, measures={name: 10}), measures={name: value}).verdict == outcome


def test_too_little_is_inconclusive_and_says_what_would_settle_it():
    short = verdict_on(PROGRAM | {"main": 90}, runs(PROGRAM, 3))
    assert (short.verdict, "2 more" in short.reason) == ("inconclusive", True)
    assert verdict_on(PROGRAM, scale=0.3).verdict == "inconclusive"
    assert judge(runs(PROGRAM, 1), [], {}).verdict == "inconclusive"
    assert judge([Observation(summary_of({"a": 0}))], runs(PROGRAM), {}).verdict == "inconclusive"


def test_profiles_of_another_metric_are_no_baseline():
    (head,) = runs(PROGRAM, 1)
    head.summary.totals[0] = Total("alloc_space", "bytes", 5, "bytes")
    assert judge([head], runs(PROGRAM), {}).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("base", "head", "outcome"),
    [(100, 102, "unchanged"), (100, 103, "regressed"), (100, 90, "improved"), (0, 1, "regressed"), (0, 0, "unchanged")],
)
def test_budgets(base, head, outcome):
    heads, baseline = ([Observation(summary_of({"a": value}))] for value in (head, base))
    verdict = judge(heads, baseline, {"samples": 0.02}, lambda: [Culprit("a.h:3", "a.h", 3)])
    assert (verdict.verdict, names(verdict.culprits)) == (outcome, ["a.h:3"] * (outcome == "regressed"))


def test_a_run_gets_its_worst_verdict_and_an_empty_one_never_passes():
    assert Verdict.of([SeriesVerdict("regressed", ""), SeriesVerdict("error", "")]).exit_status == 2
    assert Verdict.of([SeriesVerdict("improved", ""), SeriesVerdict("regressed", "")]).exit_status == 1
    assert Verdict.of([]).verdict == "error"


def test_names_stay_text_in_markdown():
    verdict = verdict_on(PROGRAM | {"main;<b>|`x`\n[a](b)": 20})
    verdict.url = "https://hearth.test/a b)"
    markdown = report.to_markdown(Verdict.of([verdict]))
    assert "| `<b>\\|ˋxˋ\ufffd[a](b)` |" in markdown
    assert "(https://hearth.test/a%20b%29)" in markdown


STACKS = st.dictionaries(
    st.lists(st.sampled_from("abcde"), min_size=1, max_size=6).map(";".join), st.integers(1, 9), min_size=1, max_size=12
)


@given(STACKS, st.sampled_from("abcde"))
def test_removing_a_function_equals_dropping_its_stacks(stacks, function):
    panel = Panel([summary_of(stacks)])
    totals, _, wholes = panel.without([column for column, key in enumerate(panel.keys) if key[0] == function], [])
    kept = {stack: weight for stack, weight in stacks.items() if function not in stack}
    assert wholes[0] == sum(kept.values())
    assert list(totals[0]) == [sum(weight for stack, weight in kept.items() if name in stack) for name, _ in panel.keys]


@given(STACKS, st.lists(STACKS, min_size=5, max_size=6))
def test_any_profiles_get_a_verdict_and_equal_ones_pass(head, others):
    heads = [Observation(summary_of(head, exact=True))]
    assert judge(heads, [Observation(summary_of(stacks)) for stacks in others], {}).reason
    assert judge(heads, heads * 5, {}).verdict == "unchanged"


@pytest.mark.parametrize(("tail", "degrees", "tabled"), [(0.005, 10, 3.169), (0.0005, 40, 3.551), (0.01, 24, 2.492)])
def test_student_bounds_match_the_tables(tail, degrees, tabled):
    assert student_bound(tail, degrees) == pytest.approx(tabled, abs=0.01)


def test_steps_that_stay_are_found_and_spikes_are_not():
    values = np.random.default_rng(1).normal(0, 0.01, 90)
    values[[10, 70, 71, 89]] += 0.5
    assert find_steps(values, 0.02) == []
    values[30:] += 0.1
    values[55:] -= 0.07
    assert find_steps(values, 0.02) == [30, 55]


def test_two_steps_in_a_row_are_each_at_their_own_commit():
    values = [*np.random.default_rng(2).normal(8.5, 1, 34), 19.3, 15.6, 21.6, 20.9, 19, 27, 28, 29.1, 25, 29.1]
    assert find_steps(np.array(values), 0.3) == [34, 39]


def test_a_step_waits_until_it_has_lasted():
    assert find_steps(np.array([1.0] * 10 + [2.0] * 2), 0.02) == []
    assert find_steps(np.array([1.0] * 10 + [2.0] * 3), 0.02) == [10]


def test_a_file_that_is_no_repeat_of_its_namesake_is_not_passed_unseen():
    (slow,), (heap,) = runs(PROGRAM | {"main;work;score": 60}, 1), runs(PROGRAM, 1)
    heaps = runs(PROGRAM)
    for run in (heap, *heaps):
        run.summary.totals[0] = Total("alloc_space", "alloc_space", 1, "bytes")
    verdict = judge([slow, heap], runs(PROGRAM) + heaps, {})
    assert verdict.verdict == "inconclusive"
    assert "--name" in verdict.reason

    small, large = (Observation(summary_of({"main": weight}, exact=True)) for weight in (10, 90))
    assert judge([large, small], [small], {"samples": 0.02}).verdict == "inconclusive"
    assert judge([small, small], [small], {"samples": 0.02}).verdict == "unchanged"
    assert judge([small, large], [small], {"samples": 0.02}).verdict == "regressed"


def test_a_measure_counts_whichever_repeat_it_came_with():
    heads = runs(PROGRAM, 1, seed=98, measures={"cpu_seconds": 13}) + runs(PROGRAM, 1, seed=99)
    assert judge(heads, runs(PROGRAM, measures={"cpu_seconds": 10}), {}).verdict == "regressed"
