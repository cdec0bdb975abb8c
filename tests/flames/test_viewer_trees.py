"""The browser's operations on the packed tree, against the same operations on a plain list of stacks."""

import base64
import re
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from flames import views
from flames.builder import Builder
from hearth.options import Options
from tests.flames.pictures import Viewer, profile_of

names = st.sampled_from("abcde")
samples = st.lists(
    st.tuples(
        st.sampled_from(["T1", "T2"]), st.lists(st.tuples(names, st.integers(1, 2)), max_size=7), st.integers(0, 9)
    ),
    min_size=1,
    max_size=14,
)
states = st.fixed_dictionaries(
    {
        "focus": st.lists(names, max_size=2),
        "hide": st.lists(names, max_size=1),
        "merge": st.lists(names, max_size=2),
        "only": st.sampled_from(["", "", "[abc]"]),
        "collapse": st.booleans(),
        "threads": st.sampled_from(["apart", "merged"]),
        "thread": st.sampled_from(["", "", "T1"]),
        "search": st.sampled_from(["a", "[bc]"]),
        "select": names,
    }
)
ANALYSE = """async ([packed, state]) => {
  const modules = ["payload", "analysis", "addresses"].map((name) => loadModule(`flames/${name}.js`));
  const [{ readProfile }, { Analysis }, { addressOf, branchAt }] = await Promise.all(modules);
  const getAll = (name) => [state[name]].flat().filter(Boolean);
  const profile = await readProfile(await fetch(`data:;base64,${packed}`));
  const analysis = new Analysis(profile, { getAll, get: (name) => getAll(name)[0] ?? "" });
  const nameOf = (row) => profile.functions.names[row];
  const paths = (name) => {
    const top = analysis.top(name);
    const all = [...top.children];
    for (const branch of all) all.push(...branch.children);
    if (all.some((branch) => branchAt(top, addressOf(branch)) !== branch)) throw new Error("an address leads astray");
    return all.map((branch) => [branch.path.slice(1).map((step) => nameOf(step.function)).join(" "), branch.head]);
  };
  const { head, rows } = analysis.sums;
  const hasCalls = analysis.selected?.nodes.length;
  return {
    graph: paths("graph"),
    inverted: paths("inverted"),
    callers: hasCalls ? paths("callers") : [],
    callees: hasCalls ? paths("callees") : [],
    table: rows.map((row) => [nameOf(row), head.self[row], head.total[row]]),
    matched: analysis.found.total(analysis.tree.head),
  };
}"""


def collapsed(stack):
    kept = []
    for name in stack:
        kept = kept[: kept.index(name) + 1] if name in kept else [*kept, name]
    return kept


def filtered(rows, state):
    for thread, frames, value in rows:
        stack = [name for name, _ in frames]
        if (
            state["thread"] in ("", thread)
            and set(state["focus"]) <= set(stack)
            and not set(state["hide"]) & set(stack)
        ):
            stack = [name for name in stack if name not in state["merge"] and re.match(state["only"], name)]
            stack = collapsed(stack) if state["collapse"] else stack
            yield [thread] * (state["threads"] == "apart") + stack, value


def prefixes(stacks):
    totals = Counter()
    for stack, value in stacks:
        for length in range(1, len(stack) + 1):
            totals[" ".join(stack[:length])] += value
    return sorted([path, total] for path, total in totals.items() if total)


def expected(rows, state):
    stacks = list(filtered(rows, state))
    calls = [(stack, stack.index(state["select"]), value) for stack, value in stacks if state["select"] in stack]
    table = [
        [name, sum(value for stack, value in stacks if stack[-1:] == [name]), total]
        for name in "abcde"
        if (total := sum(value for stack, value in stacks if name in stack))
    ]
    return {
        "graph": prefixes(stacks),
        "inverted": prefixes((stack[::-1], value) for stack, value in stacks),
        "callers": prefixes((stack[:place][::-1], value) for stack, place, value in calls),
        "callees": prefixes((stack[place + 1 :], value) for stack, place, value in calls),
        "table": table,
        "matched": sum(value for stack, value in stacks if set(stack) & set(state["search"])),
    }


def test_the_browser_agrees_with_plain_python(page, tmp_path):
    Viewer(page, tmp_path).open(profile_of({"a": 1}))

    @settings(max_examples=150)
    @given(samples, states)
    def check(rows, state):
        builder = Builder("folded")
        builder.metric("samples", "count")
        for thread, frames, value in rows:
            stack = [builder.frame(name, "a.py", line) for name, line in frames]
            builder.add(builder.stack(stack, builder.thread(thread)), value)
        packed = base64.b64encode(views.view(builder.finish(), "tree", Options())).decode()
        found = page.evaluate(ANALYSE, [packed, state])
        assert {name: sorted(part) if name != "matched" else part for name, part in found.items()} == expected(
            rows, state
        )

    check()
