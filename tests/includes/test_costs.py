import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.includes import costs
from graphs.includes.graph import GraphBuilder, Origin
from hearth.errors import LimitExceeded

FILES = 9
files = st.integers(0, FILES - 1)
sites = st.lists(st.tuples(files, files), max_size=25)
units = st.dictionaries(files, st.sets(st.integers(0, 24), max_size=5), min_size=1, max_size=4)


def graph_of(pairs, skipped_by_root, is_shared):
    builder = GraphBuilder("test")
    for file in range(FILES):
        builder.file(str(file), Origin.PROJECT, 2**file)
    numbers = {builder.site(a, b, line) for line, (a, b) in enumerate(pairs, 1)}
    for root, skipped in skipped_by_root.items():
        builder.unit(root, None if is_shared else numbers - skipped)
    return builder.finish()


def reach(graph, unit, without_site=None, without_file=None):
    holding = range(len(graph.included)) if graph.sites_in(unit) is None else graph.sites_in(unit).tolist()
    found = {int(graph.roots[unit])} - {without_file}
    for _ in range(FILES):
        found |= {int(graph.included[s]) for s in holding if s != without_site and graph.includer[s] in found}
        found.discard(without_file)
    return found


@given(sites, units, st.booleans())
def test_savings_equal_those_of_really_removing_each_line_and_file(pairs, skipped_by_root, is_shared):
    graph = graph_of(pairs, skipped_by_root, is_shared)
    found = costs.compute_costs(graph)
    whole = [reach(graph, unit) for unit in range(len(graph.roots))]
    assert [set(found.reach(unit).tolist()) for unit in range(len(whole))] == whole
    for site in range(len(graph.included)):
        lost = [files - reach(graph, unit, without_site=site) for unit, files in enumerate(whole)]
        assert found.saved_files[site] == sum(map(len, lost))
        assert found.saved_units[site] == sum(map(bool, lost))
        assert found.saved_bytes[site] == sum(graph.sizes[file] for files in lost for file in files)
    for file in range(len(graph.paths)):
        lost = [files - reach(graph, unit, without_file=file) for unit, files in enumerate(whole)]
        assert found.held_bytes[file] == sum(graph.sizes[other] for files in lost for other in files)
        assert found.units_reading(file) == [unit for unit, files in enumerate(whole) if file in files]


def test_the_compiled_loop_agrees_and_resumes_when_its_buffer_fills(monkeypatch):
    pairs = np.random.default_rng(1).integers(0, FILES, (20, 2)).tolist()
    graph = graph_of(pairs, {root: {root} for root in range(FILES)}, is_shared=False)
    plain = costs.compute_costs(graph)
    monkeypatch.setattr(costs, "ROWS_PER_CALL", 3)
    monkeypatch.setattr("flames.jit.STEPS_WORTH_COMPILING", 0)
    compiled = costs.compute_costs(graph)
    for field in plain.__struct_fields__:
        assert getattr(compiled, field).tolist() == getattr(plain, field).tolist()


def test_a_long_ring_that_includes_both_ways_is_refused():
    builder = GraphBuilder("test")
    for file in range(200):
        builder.file(str(file), Origin.PROJECT, 1)
    for file in range(200):
        builder.site(file, (file + 1) % 200, 1)
        builder.site(file, (file - 1) % 200, 2)
    builder.unit(0, None)
    with pytest.raises(LimitExceeded, match="include cycles"):
        costs.compute_costs(builder.finish())
