from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from graphs.queries import Digraph, heaviest_acyclic, neighbourhood

SIZE = 8
nodes = st.integers(0, SIZE - 1)
edge_lists = st.lists(st.tuples(nodes, nodes), max_size=20)


def reached(edges, *starts, without=None):
    found = set(starts) - {without}
    while more := {b for a, b in edges if a in found and b != without} - found:
        found |= more
    return found


@given(edge_lists, nodes, nodes)
def test_reachability_and_paths_match_a_plain_search(edges, source, target):
    graph = Digraph(SIZE, edges)
    below = reached(edges, source)
    assert graph.descendants(source) == below
    assert graph.between(source, target) == {node for node in below if target in reached(edges, node)}
    path = graph.shortest_path(source, target)
    distances = neighbourhood([source], SIZE, graph.successors)
    assert len(path) == distances.get(target, -1) + 1
    assert set(pairwise(path)) <= set(edges)


@given(edge_lists, st.lists(nodes, min_size=1, max_size=2, unique=True))
def test_removing_a_node_cuts_off_exactly_what_it_dominates(edges, roots):
    above = Digraph(SIZE, edges).dominators(*roots)
    assert set(above) == reached(edges, *roots)
    for removed in above:
        dominated = {removed}
        for node, dominator in above.items():
            dominated |= {node} if dominator in dominated else set()
        assert dominated == set(above) - reached(edges, *roots, without=removed)


@given(edge_lists)
def test_reduction_keeps_reachability_and_no_implied_edge(edges):
    reduced = Digraph(SIZE, edges).reduced_edges()
    assert all(reached(reduced, node) == reached(edges, node) for node in range(SIZE))
    forward = Digraph(SIZE, [(a, b) for a, b in edges if a < b]).reduced_edges()
    assert not any(b in reached(set(forward) - {(a, b)}, a) for a, b in forward)


@given(edge_lists)
def test_cycles_hold_the_nodes_that_reach_themselves(edges):
    in_cycles = [node for group in Digraph(SIZE, edges).cycles() for node in group]
    assert sorted(in_cycles) == sorted({a for a, b in edges if a in reached(edges, b)})


@given(st.dictionaries(st.tuples(nodes, nodes), st.integers(0, 5)))
def test_only_edges_that_close_a_cycle_with_heavier_ones_are_dropped(weights):
    kept = heaviest_acyclic(SIZE, weights)
    assert Digraph(SIZE, kept).cycles() == []
    for a, b in weights.keys() - set(kept):
        assert a in reached([edge for edge in kept if weights[edge] >= weights[a, b]], b)


def test_a_neighbourhood_stops_at_its_radius_or_its_limit():
    assert neighbourhood([5], 2, lambda node: [node - 1, node + 1]) == {5: 0, 4: 1, 6: 1, 3: 2, 7: 2}
    assert list(neighbourhood([5], 9, lambda node: [node - 1, node + 1], 3)) == [5, 4, 6, 3]


def test_a_very_deep_chain_needs_no_recursion():
    graph = Digraph(20_000, ((node, node + 1) for node in range(19_999)))
    assert len(graph.between(0, 19_999)) == 20_000
    assert graph.dominators(0)[19_999] == 19_998
    assert len(graph.reduced_edges()) == 19_999
