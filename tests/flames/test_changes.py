import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames.kind import ProfileKind
from flames.model import Frame
from flames.names import display_name, function_of
from hearth.errors import BadRequest
from hearth.options import Options
from tests.flames.reference import read

BASE = "main;encode_json 30\nmain;parse 60\nmain;old 10\n"
HEAD = "main;encode_json 39\nmain;parse 67\nmain;fresh 6\n"
stacks = st.lists(st.tuples(st.lists(st.sampled_from("abcd"), min_size=1, max_size=5), st.integers(1, 99)), min_size=1)


def diff(base, head, **options):
    return ProfileKind().diff(read(base), read(head), Options(options))


def rows(base, head):
    return {row.pop("name"): row for row in diff(base, head).data(Options())["functions"]}


@pytest.mark.parametrize(
    ("base", "head", "compare", "headline"),
    [
        (BASE, HEAD, "", "12% slower; `encode_json` accounts for 9 points"),
        (HEAD, BASE, "", "11% faster; `encode_json` accounts for 8 points, but `old` grew from 0.0% to 10.0%"),
        ("a 60\nb 40\n", "a 49\nb 40\n", "", "11% faster; `a` accounts for 11 points"),
        (BASE, BASE, "", "No change"),
        ("a 88\nb 12\n", "a 76\nb 19\n", "", "5% faster; `a` accounts for 12 points, but `b` grew from 12.0% to 20.0%"),
        ("m;p;x 5\nm;p;y 5\nm;q 90\n", "m;p;x 15\nm;p;y 15\nm;q 90\n", "", "20% slower; `p` accounts for 20 points"),
        ("m;x 60\nm;y 40\n", "m;x 120\nm;y 80\n", "", "100% slower; `x` accounts for 60 points"),
        (BASE, HEAD, "share", "12% slower; the share of `fresh` grew most, by 5.4 points"),
        ("a 1\nb 3\n", "a 2\nb 6\n", "share", "100% slower; no function's share moved"),
        ("a 1\nb 3\n", "a 3\nb 1\n", "", "The total is unchanged; `a` grew most, by 50 points"),
        ("a 0\n", "a 3\n", "", "From nothing to 3 samples"),
    ],
)
def test_the_report_leads_with_the_answer(base, head, compare, headline):
    assert diff(base, head, compare=compare).report(Options()).headline == headline


def test_functions_are_ranked_by_change_and_marked():
    found = [(name, row["status"]) for name, row in rows(BASE, HEAD).items()]
    assert found == [("old", "removed"), ("encode_json", ""), ("parse", ""), ("fresh", "new"), ("main", "")]


def test_culprits_come_worst_first_and_name_the_caller():
    first, *others = diff(BASE, HEAD).culprits()
    assert (first.name, first.detail) == ("encode_json", "Its self value went from 30 to 39 (+9), mostly under `main`.")
    assert [culprit.name for culprit in others] == ["parse", "fresh"]


@given(stacks, stacks)
def test_each_side_of_a_diff_keeps_its_own_values(base, head):
    texts = ["".join(f"{';'.join(stack)} {count}\n" for stack, count in side) for side in (base, head)]
    for name, row in rows(*texts).items():
        for label, side in (("base", base), ("head", head)):
            assert row[f"{label}_self"] == sum(count for stack, count in side if stack[-1] == name)
            assert row[f"{label}_total"] == sum(count for stack, count in side if name in stack)


def test_different_metrics_and_units_are_refused_by_name():
    perf = "app 1 1.0: {} cycles:\n\t1a f (/a)\n"
    with pytest.raises(BadRequest, match=r"base has samples \(count\) and the head has cycles \(period\)"):
        diff(BASE, perf.format(5))
    with pytest.raises(BadRequest, match="cycles is in count in the base and period in the head"):
        diff(perf.format(""), perf.format(5))


def test_functions_match_across_build_folders_and_namesakes_stay_apart():
    text = "run (/ci/{0}/a/x.py:{0}) 1\nrun (/ci/{0}/b/x.py:{0}) {0}\n"
    changed, same = diff(text.format(2), text.format(5)).data(Options())["functions"]
    assert (changed["file"], changed["base_self"], changed["head_self"]) == ("/ci/5/b/x.py", 2, 5)
    assert same["base_self"] == same["head_self"] == 1


@pytest.mark.parametrize(
    ("name", "function", "file"),
    [
        ("Matcher.find (lib/difflib.py:385)", "Matcher.find", "lib/difflib.py"),
        ("<module> (<frozen importlib._bootstrap>:12)", "<module>", "<frozen importlib._bootstrap>"),
        ("run (shop.py)", "run", "shop.py"),
        ("torch/nn/module.py(1501): _call_impl", "_call_impl", "torch/nn/module.py"),
        ("LazyCompile:*consume /app/async.js:39:5", "consume", "/app/async.js"),
        ("JS:~ /app/a.js:1:1", "(anonymous)", "/app/a.js"),
        ("block in each - app/a.rb:7", "block in each", "app/a.rb"),
        ("main.work:42", "main.work", ""),
        ("W$$Lambda$12/0x0000000800c01234.run", "W$$Lambda.run", ""),
        ("W$$Lambda$295+0x00007fcfd81b4200.1234567.run", "W$$Lambda.run", ""),
        ("W$$Lambda.0x00007fcfd81b4200.run", "W$$Lambda.run", ""),
        ("LambdaForm$DMH.0x00007f01.invoke", "LambdaForm$DMH.invoke", ""),
        ("jdk.proxy2.$Proxy31.get", "jdk.proxy2.$Proxy.get", ""),
        ("app::run::h2313d0ca35c97b46 (.llvm.9599067906520872268)", "app::run", ""),
        ("_ZN3app3run17h0123456789abcdefE.llvm.123", "app::run", ""),
        ("_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example", ""),
        ("copy.isra.0.constprop.3", "copy", ""),
        ("f(int) [clone .cold]", "f(int)", ""),
        ("f(int) [clone .part.0] [clone .cold]", "f(int)", ""),
        ("[perf-14566.map]", "[perf.map]", ""),
        ("walk(int)'2", "walk(int)", ""),
        ("libc.so`0x7f001234", "[libc.so]", ""),
        ("thread (0x7F12AB): MainThread", "thread: MainThread", ""),
    ],
)
def test_a_function_has_no_line_address_or_generated_suffix(name, function, file):
    assert function_of(Frame(name)) == (function, file)


@pytest.mark.parametrize(
    "name",
    ["fusion.12", "main.main.func1", "sha256", "_Z5alphav", "Solver<(Mode)0>::run(int)", "thread 2", "zone.coldest"],
)
def test_other_names_stay_as_they_are(name):
    assert function_of(Frame(name)) == (name, "")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("_ZN2ns3fooEi@plt", "ns::foo(int)@plt"),
        ("app`_Z5alphav", "app`alpha()"),
        ("_$LT$u8$u20$as$u20$core..clone..Clone$GT$::clone", "<u8 as core::clone::Clone>::clone"),
        ("_Zbad", "_Zbad"),
    ],
)
def test_names_are_shown_demangled(name, shown):
    assert display_name(name) == shown


def test_a_summary_has_a_row_per_function_and_paths_that_sum_to_the_total():
    text = "".join(f"run (a.py:{line});leaf{line} {line}\n" for line in range(1, 6001))
    summary = read(text).summarise(Options())
    assert (summary.names[0], summary.files[0], len(summary.names)) == ("run", "a.py", 6001)
    assert len(summary.paths.parent) <= 4000
    assert summary.paths.weight.sum() == summary.totals[0].value == summary.total_values[0] == summary.samples


def test_a_summary_gives_each_functions_heaviest_line():
    summary = read("run (a.py:1) 3\nrun (a.py:2);leaf 9\nrun (a.py:3) 5\n").summarise(Options())
    assert dict(zip(summary.names, summary.lines, strict=True)) == {"run": 2, "leaf": 0}


def test_the_order_of_includes_does_not_move_a_headers_total():
    def totals(start):
        spans = [("a.h", 0, 95 if start == 1 else 5), ("b.h", 100, 5 if start == 1 else 95), ("c.h", start, 90)]
        events = [
            {"ph": "X", "pid": 1, "tid": 1, "name": "Source", "ts": ts, "dur": length, "args": {"detail": file}}
            for file, ts, length in spans
        ]
        summary = read(json.dumps({"traceEvents": events, "beginningOfTime": 1})).summarise(Options())
        return dict(zip(summary.files, summary.total_values / summary.self_values.sum() * 100, strict=True))

    assert totals(1) == totals(101) == pytest.approx({"a.h": 5, "b.h": 5, "c.h": 90})


def test_growth_that_is_spread_under_one_function_is_told_as_that_functions():
    base, head = read("main;other 90\nmain;work 10\n"), read("main;other 90\nmain;work;a 30\nmain;work;b 30\n")
    headline = ProfileKind().diff(base, head, Options()).report(Options()).headline
    assert "`work` accounts for 50 points" in headline
    shares = Options({"compare": "share"})
    assert "the share of `work` and its callees grew" in ProfileKind().diff(base, head, shares).report(shares).headline


def test_a_csv_keeps_formulas_as_text():
    assert read("main;=cmd() 2\n").export("csv", Options()).decode().splitlines()[1] == "'=cmd(),,2,2"


def test_an_exported_page_leads_with_the_headline():
    base, head = read("main;work 4\n"), read("main;work 6\n")
    for document in (head, ProfileKind().diff(base, head, Options())):
        headline = document.report(Options()).headline.replace("`", "")
        assert f"<h1>{headline}</h1>".encode() in document.export("html", Options())
