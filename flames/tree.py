"""Sums and walks over a forest given as columns, where `parent` is -1 at a root and parents precede children."""

from typing import Any

import numpy as np

from flames.jit import Kernel
from flames.model import Indexes, Values


def totals(parent: Indexes, values: Values) -> Values:
    """Each node's value plus those of all its descendants."""
    sums = np.array(values, np.float64)
    _add_to_parents(len(parent), parent, sums)
    return sums


def path_sums(parent: Indexes, values: Values) -> Values:
    """Each node's value plus those of all its ancestors."""
    sums = np.array(values, np.float64)
    _add_to_children(len(parent), parent, sums)
    return sums


def depths(parent: Indexes) -> Indexes:
    """0 at a root."""
    return path_sums(parent, (parent >= 0).astype(np.float64)).astype(np.int32)


def roots(parent: Indexes) -> Indexes:
    """The root above each node, which in a profile is its thread."""
    found = np.empty(len(parent), np.int32)
    _find_roots(len(parent), parent, found)
    return found


def preorder(parent: Indexes, rank: Any = None) -> Indexes:
    """The nodes in depth-first order. Siblings keep their order, or go by `rank`, which has a number per node."""
    count = len(parent)
    siblings = np.arange(count, dtype=np.int32) if rank is None else np.argsort(rank, kind="stable").astype(np.int32)
    sizes = totals(parent, np.ones(count))
    offsets = np.empty(count)
    _offset_siblings(count, parent, siblings, sizes, np.zeros(count + 1), offsets)
    order = np.empty(count, np.int32)
    order[path_sums(parent, offsets).astype(np.int32) - 1] = np.arange(count, dtype=np.int32)
    return order


def select(parent: Indexes, nodes: Any) -> Indexes:
    """The parent column of the tree of `nodes`: indexes that include every ancestor, parents first."""
    place = np.full(len(parent) + 1, -1, np.int32)
    place[nodes] = np.arange(len(nodes), dtype=np.int32)
    parents: Indexes = place.take(parent[nodes])
    return parents


def merge(parent: Indexes, label: Indexes, root_count: int) -> tuple[Indexes, Indexes, Indexes]:
    """Joins siblings of equal label. Gives the new parent and label columns, and each old node's new index.

    A root's label says which of the `root_count` new roots it becomes; those come first, with the label -1.
    Any other node with a label below 0 is dissolved into its parent.
    """
    room = len(parent) + root_count
    new_parent, new_label, first_child = (np.empty(room, np.int32) for _ in range(3))
    new_parent[:root_count] = new_label[:root_count] = first_child[:root_count] = -1
    place = np.empty(len(parent), np.int32)
    columns = parent.astype(np.int32, copy=False), label.astype(np.int32, copy=False)
    # A tree has fewer later children than leaves, and a node that its child follows is no leaf.
    most_leaves = int(np.count_nonzero(parent[1:] != np.arange(len(parent) - 1, dtype=np.int32))) + 1
    slots = np.zeros(1 << (3 * most_leaves // 2).bit_length(), np.int32)
    count = _merge(2 * room, *columns, root_count, new_parent, new_label, first_child, slots, place)
    return new_parent[:count], new_label[:count], place


def sum_by(group: Indexes, values: Values, count: int) -> Values:
    """The sum of `values` in each of `count` groups. Group -1 is left out."""
    sums = np.zeros(count)
    _add_to_groups(len(group), group.astype(np.int32, copy=False), np.asarray(values, np.float64), sums)
    return sums


def outermost(parent: Indexes, label: Indexes) -> Indexes:
    """`label`, but -1 where an ancestor has the same one. Summing totals by it counts recursion once per stack."""
    count = len(parent)
    outer, first_child, next_sibling = (np.full(count + 1, -1, np.int32) for _ in range(3))
    open_labels = np.zeros(int(label.max(initial=0)) + 2, np.int32)
    labels = label.astype(np.int32, copy=False)
    _mark_outermost(2 * count, parent, labels, first_child, next_sibling, open_labels, outer)
    return outer[:count]


@Kernel
def _add_to_parents(parent: Indexes, sums: Values) -> None:
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            sums[parent[node]] += sums[node]


@Kernel
def _add_to_children(parent: Indexes, sums: Values) -> None:
    for node in range(len(parent)):
        if parent[node] >= 0:
            sums[node] += sums[parent[node]]


@Kernel
def _find_roots(parent: Indexes, found: Indexes) -> None:
    for node in range(len(parent)):
        found[node] = node if parent[node] < 0 else found[parent[node]]


@Kernel
def _add_to_groups(group: Indexes, values: Values, sums: Values) -> None:
    for row in range(min(len(group), len(values))):
        if 0 <= group[row] < len(sums):
            sums[group[row]] += values[row]


@Kernel
def _offset_siblings(parent: Indexes, siblings: Indexes, sizes: Values, taken: Values, offsets: Values) -> None:
    for node in siblings:
        offsets[node] = taken[parent[node] + 1] + 1
        taken[parent[node] + 1] += sizes[node]


@Kernel
def _mark_outermost(
    parent: Indexes, label: Indexes, first_child: Indexes, next_sibling: Indexes, open_labels: Indexes, outer: Indexes
) -> None:
    """`first_child` is shifted by one, so that the roots are the children of its first row."""
    for node in range(len(parent) - 1, -1, -1):
        next_sibling[node], first_child[parent[node] + 1] = first_child[parent[node] + 1], node
    node = first_child[0]
    while node >= 0:
        outer[node] = -1 if open_labels[label[node] + 1] else label[node]
        open_labels[label[node] + 1] += 1
        following = first_child[node + 1]
        while following < 0 and node >= 0:
            open_labels[label[node] + 1] -= 1
            following, node = next_sibling[node], parent[node]
        node = following


@Kernel
def _merge(
    parent: Indexes,
    label: Indexes,
    count: int,
    new_parent: Indexes,
    new_label: Indexes,
    first_child: Indexes,
    slots: Indexes,
    place: Indexes,
) -> int:
    mask = len(slots) - 1
    for node in range(len(parent)):
        wanted = label[node]
        if parent[node] < 0:
            place[node] = wanted
            continue
        above = place[parent[node]]
        # Most nodes are only children, so the first child is kept out of the hash table.
        found = above if wanted < 0 else first_child[above]
        if found < 0:
            found = first_child[above] = count
        elif wanted >= 0 and new_label[found] != wanted:
            slot = ((above * 0x3779B97F + wanted * 0x2545F491) >> 7) & mask
            while slots[slot] and (new_parent[slots[slot]] != above or new_label[slots[slot]] != wanted):
                slot = (slot + 1) & mask
            if not slots[slot]:
                slots[slot] = count
            found = slots[slot]
        if found == count:
            new_parent[count] = above
            new_label[count] = wanted
            first_child[count] = -1
            count += 1
        place[node] = found
    return count
