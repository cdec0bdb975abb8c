"""Questions about a directed graph whose nodes are the numbers from 0. None of them recurses."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import rustworkx as rx

Pair = tuple[int, int]


class Digraph:
    """Repeated edges count once."""

    def __init__(self, size: int, edges: Iterable[Pair]) -> None:
        self.size = size
        self._graph: rx.PyDiGraph[None, None] = rx.PyDiGraph()
        self._graph.add_nodes_from([None] * size)
        self._graph.add_edges_from_no_data(list(dict.fromkeys(edges)))

    def edges(self) -> list[Pair]:
        return list(self._graph.edge_list())

    def successors(self, node: int) -> list[int]:
        return sorted(self._graph.successor_indices(node))

    def predecessors(self, node: int) -> list[int]:
        return sorted(self._graph.predecessor_indices(node))

    def descendants(self, *starts: int) -> set[int]:
        """All that the starts reach, themselves included."""
        return {node for layer in rx.bfs_layers(self._graph, list(starts)) for node in layer} if starts else set()

    def ancestors(self, node: int) -> set[int]:
        """All that reach the node, itself included."""
        return rx.ancestors(self._graph, node) | {node}

    def between(self, source: int, target: int) -> set[int]:
        """The nodes on any path from source to target; none if there is no path."""
        return self.descendants(source) & self.ancestors(target)

    def shortest_path(self, source: int, target: int) -> list[int]:
        """Both ends are included. It is empty if there is no path."""
        if source == target:
            return [source]
        paths = rx.digraph_dijkstra_shortest_paths(self._graph, source, target)
        return list(paths[target]) if target in paths else []

    def cycles(self) -> list[list[int]]:
        """Each group of nodes that all reach one another, and each node with an edge to itself. Largest first."""
        groups = (group for group in self.components if len(group) > 1 or self._graph.has_edge(group[0], group[0]))
        return sorted(groups, key=lambda group: (-len(group), group))

    @cached_property
    def components(self) -> list[list[int]]:
        """The strongly connected components. Each comes after all those that it reaches."""
        return [sorted(group) for group in rx.strongly_connected_components(self._graph)]

    @cached_property
    def component_of(self) -> list[int]:
        places = [0] * self.size
        for place, group in enumerate(self.components):
            for node in group:
                places[node] = place
        return places

    def dominators(self, *roots: int) -> dict[int, int | None]:
        """Per node that the roots reach, the last node on every path to it, or None. Dominators come first."""
        graph = self._graph.copy()
        top = graph.add_node(None)
        graph.add_edges_from_no_data([(top, root) for root in roots])
        above = rx.immediate_dominators(graph, top)
        order = (node for layer in rx.bfs_layers(graph, [top])[1:] for node in sorted(layer))
        return {node: None if above[node] == top else above[node] for node in order}

    def reduced_edges(self) -> list[Pair]:
        """The edges less those that a longer path implies. Edges within a cycle all stay."""
        reached: list[int] = []
        needed: set[Pair] = set()
        for place in range(len(self.components)):
            mask = 1 << place
            for below in sorted(self._components_below(place), reverse=True):
                if not mask >> below & 1:
                    needed.add((place, below))
                    mask |= reached[below]
            reached.append(mask)
        of = self.component_of
        return [(a, b) for a, b in self.edges() if of[a] == of[b] or (of[a], of[b]) in needed]

    def _components_below(self, place: int) -> set[int]:
        of, successors = self.component_of, self._graph.successor_indices
        return {of[below] for node in self.components[place] for below in successors(node)} - {place}


def heaviest_acyclic(size: int, weights: Mapping[Pair, float]) -> list[Pair]:
    """The edges less each that would close a cycle with heavier ones."""
    graph: rx.PyDiGraph[None, None] = rx.PyDiGraph()
    graph.add_nodes_from([None] * size)
    for source, target in sorted(weights, key=lambda pair: (-weights[pair], pair)):
        if source != target and not rx.has_path(graph, target, source):
            graph.add_edge(source, target, None)
    return list(graph.edge_list())


def neighbourhood(
    starts: Iterable[int], radius: int, neighbours: Callable[[int], Iterable[int]], limit: int | None = None
) -> dict[int, int]:
    """The distance of each node within `radius` steps, nearest first, and at most `limit` beyond the starts.

    It takes a function, so that a small walk in a huge graph needs no `Digraph`.
    """
    distances = dict.fromkeys(starts, 0)
    queue = list(distances)
    most = None if limit is None else len(queue) + limit
    for node in queue:
        if distances[node] == radius:
            break
        for neighbour in neighbours(node):
            if neighbour not in distances:
                if len(queue) == most:
                    return distances
                distances[neighbour] = distances[node] + 1
                queue.append(neighbour)
    return distances
