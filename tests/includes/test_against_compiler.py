"""Random programs, put to the scanner and to g++ itself."""

import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from graphs.includes.scan.macros import SPACE, Expander, tokenise
from tests.includes.support import read, write

NUMBERS = ["0", "1", "2", "7", "63", "010", "0x1F", "0b11", "3u", "1'000L", "0xFFFFFFFFFFFFFFFF", "9223372036854775807"]
ATOMS = [
    *NUMBERS,
    "'a'",
    "'\\n'",
    "'\\377'",
    "true",
    "false",
    "UNKNOWN",
    "defined __linux__",
    "defined(NO)",
    "__GNUC__*0",
]
SIGNS = ["+", "-", "*", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "|", "^", "&&", "||", "and", "or"]
expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(SIGNS), inner),
        st.builds("({}) {} (({}) | 1)".format, inner, st.sampled_from("/%"), inner),
        st.builds("{} ({})".format, st.sampled_from("-~!+"), inner),
        st.builds("({} ? {} : {})".format, inner, inner, inner),
    ),
    max_leaves=8,
)
calls = st.recursive(
    st.sampled_from(["A", "B", "F", "G", "V", "x", "y", "1", "+", ""]),
    lambda inner: st.one_of(
        st.builds("{} {}".format, inner, inner),
        st.builds("{}({})".format, st.sampled_from("FVA"), inner),
        st.builds("{}({}, {})".format, st.sampled_from("GV"), inner, inner),
    ),
    max_leaves=6,
)
HEADERS = [f"h{number}.h" for number in range(5)]
macro_names = st.sampled_from("PQR")
lines = st.recursive(
    st.one_of(
        st.sampled_from(HEADERS).map('#include "{}"\n'.format),
        st.sampled_from(HEADERS).map('#include "{}"\n'.format),
        st.builds("#undef {0}\n#define {0} {1}\n".format, macro_names, st.sampled_from(["0", "1", "P", "Q+1"])),
        macro_names.map("#undef {}\n".format),
    ),
    lambda inner: st.one_of(
        st.lists(inner, max_size=4).map("".join),
        st.builds(
            "#{} {}\n{}#else\n{}#endif\n".format, st.sampled_from(["if", "ifdef", "ifndef"]), macro_names, inner, inner
        ),
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def preprocess(need):
    compiler = need("g++")

    def run(*arguments, text="", cwd=None):
        command = [compiler, "-std=gnu++17", "-w", "-E", "-x", "c++", *arguments]
        return subprocess.run(command, input=text, cwd=cwd, capture_output=True, text=True)

    return run


@settings(max_examples=25)
@given(st.lists(expressions, min_size=12, max_size=12))
def test_arithmetic_agrees(preprocess, conditions):
    # Each value's sign, lowest bits and signedness are put to both.
    probes = [probe.format(text) for text in conditions for probe in ("{}", "({}) & 2", "({}) < 0", "({}) * 0 - 1 < 0")]
    theirs = preprocess(
        "-P", "-", text="".join(f"#if {probe}\n{place}\n#endif\n" for place, probe in enumerate(probes))
    )
    assert theirs.returncode == 0
    ours = read({"m.cpp": "".join(f"#if {probe}\n#include <{place}>\n#endif\n" for place, probe in enumerate(probes))})
    assert {probes[int(name)] for name in ours.graph.paths[:-1]} == {
        probes[int(name)] for name in theirs.stdout.split()
    }


@settings(max_examples=80)
@given(
    st.tuples(calls, calls, calls, calls, calls),
    st.sampled_from(["", "#x", "x##1", "A##x"]),
    st.sampled_from(["", "x##y", "x ## y ## x"]),
    st.sampled_from(["__VA_ARGS__", "#__VA_ARGS__", "V(x, ##__VA_ARGS__)", "__VA_OPT__(F(x))"]),
    calls,
)
def test_expansion_agrees(preprocess, bodies, of_one, of_two, of_many, text):
    definitions = {"A": f" {bodies[0]}", "B": f" {bodies[1]}", "F": f"(x) {of_one} {bodies[2]}"}
    definitions |= {"G": f"(x, y) {bodies[3]} {of_two}", "V": f"(x, ...) {bodies[4]} {of_many}"}
    text = f"{text} G(A, F(B)) V(1, 2, B)"
    theirs = preprocess("-P", "-", text="".join(f"#define {name}{body}\n" for name, body in definitions.items()) + text)
    assume(theirs.returncode == 0)
    ours = Expander(definitions, [], None, 10**6).expand(tokenise(text))
    assert "".join(ours).replace(SPACE, "") == "".join(theirs.stdout.split())


@settings(max_examples=30)
@given(
    st.lists(lines, min_size=10, max_size=10), st.lists(st.sampled_from(["guard", "once", ""]), min_size=5, max_size=5)
)
def test_every_unit_gets_the_compilers_edges(preprocess, texts, guards):
    files = {
        f"u{number}.cpp": text + "".join(f'#include "{name}"\n' for name in HEADERS[number:])
        for number, text in enumerate(texts[5:])
    }
    for number, (name, text, guard) in enumerate(zip(HEADERS, texts, guards, strict=False)):
        # A file with no guard includes only later ones, so that no loop is endless.
        forward = re.sub(rf'#include "h[0-{number}].h"\n', "", text)
        files[name] = {
            "guard": f"#ifndef G{number}\n#define G{number}\n{text}#endif\n",
            "once": f"#pragma once\n{text}",
        }.get(guard, forward) + f"// {name}\n"
    graph = read(files).graph
    with tempfile.TemporaryDirectory() as folder:
        output = preprocess(
            "-dI", *(name for name in files if name.endswith("cpp")), cwd=write(Path(folder), files)
        ).stdout
    theirs = {}
    for marked, included in re.findall(r'(?m)^# \d+ "(.*)"|^#include "(.*)"', output):
        if marked:
            current = marked
            unit = theirs.setdefault(marked, set()) if marked.endswith("cpp") else unit  # noqa: F821
        else:
            unit.add((current, included))
    for place, root in enumerate(graph.roots):
        ours = {
            (graph.paths[graph.includer[site]], graph.paths[graph.included[site]]) for site in graph.sites_in(place)
        }
        assert ours == theirs[graph.paths[root]]
