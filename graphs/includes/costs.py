"""What each file and include line costs, from the dominator tree of every unit's own graph."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from flames.jit import Kernel, helper
from graphs.includes.graph import Amounts, IncludeGraph, Indexes, Origin
from hearth import limits

ROWS_PER_CALL = 1 << 20
STEPS_PER_SITE = 2
TANGLED = -1


class Costs(msgspec.Struct):
    """Sums over all units. A file that a unit reads several times counts once in it."""

    # A row per unit and file that it reads, each after the last file through which every path to it goes.
    reach_starts: NDArray[np.int64]
    reach_file: Indexes
    reach_parent: Indexes  # a row of the same unit, counted from its first; -1 at its root
    units: Indexes  # per file
    held_bytes: Amounts  # per file: itself, and all that is read only because of it
    held_files: Amounts
    saved_bytes: Amounts  # per site, were that line alone removed
    saved_files: Amounts
    saved_units: Indexes

    def reach(self, unit: int) -> Indexes:
        return self.reach_file[self.reach_starts[unit] : self.reach_starts[unit + 1]]

    def units_reading(self, file: int) -> list[int]:
        rows = np.flatnonzero(self.reach_file == file)
        units: list[int] = (np.searchsorted(self.reach_starts, rows, "right") - 1).tolist()
        return units


def compute_costs(graph: IncludeGraph) -> Costs:
    files, sites, units = len(graph.paths), len(graph.included), len(graph.roots)
    first_site = np.searchsorted(graph.includer, np.arange(files + 1)).astype(np.int32)
    # A log tells only through what a library's file was first read, so no saving counts such files.
    counted = graph.origins != Origin.LIBRARY if graph.coverage == "project" else np.ones(files, np.bool_)
    weights = np.maximum(graph.sizes, 0) * counted.astype(np.float64), counted.astype(np.float64)
    held, saved = (np.zeros(files), np.zeros(files)), (np.zeros(sites), np.zeros(sites), np.zeros(sites, np.int32))
    scratch = [np.full(files, -1, np.int32) for _ in range(6)]
    sums, holds_in = (np.zeros(files), np.zeros(files)), np.full(sites, -1, np.int32)
    steps = STEPS_PER_SITE * (len(graph.unit_sites) if len(graph.unit_starts) else units * sites // 8)
    room = min(files * units, ROWS_PER_CALL + files)
    counts = np.zeros(units, np.int64)
    reach_file, reach_parent, done = [], [], 0
    while done < units:
        rows = np.empty(room, np.int32), np.empty(room, np.int32)
        structure = graph.roots, graph.unit_starts, graph.unit_sites, first_site, graph.included
        done, used = _measure(
            steps,
            done,
            limits.CYCLE_ROUNDS.value,
            *structure,
            *weights,
            holds_in,
            *scratch,
            *sums,
            counts,
            *rows,
            *held,
            *saved,
        )
        if done == TANGLED:
            raise limits.CYCLE_ROUNDS.exceeded()
        reach_file.append(rows[0][:used])
        reach_parent.append(rows[1][:used])
    reached = np.concatenate(reach_file)
    for column in () if graph.has_savings else saved:
        column.fill(0)
    per_file = np.bincount(reached, minlength=files).astype(np.int32)
    starts, parents = np.append(0, counts.cumsum()), np.concatenate(reach_parent)
    return Costs(starts, reached, parents, per_file, held[0], held[1], saved[0], saved[1], saved[2])


@helper
def _walk(
    unit: int,
    root: int,
    first_site: Indexes,
    included: Indexes,
    holds_in: Indexes,
    is_shared: bool,
    seen_in: Indexes,
    cursor: Indexes,
    stack: Indexes,
    order: Indexes,
) -> int:
    """Lists the unit's files in `order`, each after those that it leads to, and gives their number."""
    seen_in[root], cursor[root], stack[0] = unit, first_site[root], root
    depth, count = 1, 0
    while depth:
        file = stack[depth - 1]
        site = cursor[file]
        if site == first_site[file + 1]:
            order[count] = file
            count += 1
            depth -= 1
            continue
        cursor[file] = site + 1
        target = included[site]
        if (is_shared or holds_in[site] == unit) and seen_in[target] != unit:
            seen_in[target], cursor[target], stack[depth] = unit, first_site[target], target
            depth += 1
    return count


@Kernel
def _measure(
    first_unit: int,
    most_rounds: int,
    roots: Indexes,
    unit_starts: NDArray[np.int64],
    unit_sites: Indexes,
    first_site: Indexes,
    included: Indexes,
    own_bytes: Amounts,
    own_files: Amounts,
    holds_in: Indexes,
    seen_in: Indexes,
    cursor: Indexes,
    order: Indexes,
    rank: Indexes,
    above: Indexes,
    way_in: Indexes,
    sum_bytes: Amounts,
    sum_files: Amounts,
    counts: NDArray[np.int64],
    reach_file: Indexes,
    reach_parent: Indexes,
    held_bytes: Amounts,
    held_files: Amounts,
    saved_bytes: Amounts,
    saved_files: Amounts,
    saved_units: Indexes,
) -> tuple[int, int]:
    """Works through units while their rows are sure to fit. Gives the next unit or TANGLED, and the rows filled.

    Dominators are found by Cooper, Harvey and Kennedy's iteration, over ranks that fall from the root's.
    """
    is_shared, used = len(unit_starts) == 0, 0
    for unit in range(first_unit, len(roots)):
        if used + len(rank) > len(reach_file):
            return unit, used
        if not is_shared:
            for place in range(unit_starts[unit], unit_starts[unit + 1]):
                holds_in[unit_sites[place]] = unit
        count = _walk(unit, roots[unit], first_site, included, holds_in, is_shared, seen_in, cursor, rank, order)
        top = count - 1
        for place in range(count):
            rank[order[place]], above[place] = place, -1
            sum_bytes[place], sum_files[place] = own_bytes[order[place]], own_files[order[place]]
        above[top] = top
        is_changing, rounds = True, 0
        while is_changing:
            if rounds == most_rounds:
                return TANGLED, 0
            rounds += 1
            is_changing = has_cycle = False
            for place in range(count):
                way_in[place] = -1
            for place in range(top, -1, -1):
                for site in range(first_site[order[place]], first_site[order[place] + 1]):
                    if not (is_shared or holds_in[site] == unit):
                        continue
                    target = rank[included[site]]
                    has_cycle |= target > place
                    common = place
                    while common < target:
                        common = above[common]
                    if common == target:
                        continue  # only the target leads to this line, so it is no way in
                    way_in[target] = site if way_in[target] == -1 else -2
                    common, other = place, place if above[target] < 0 else above[target]
                    while common != other:
                        if common < other:
                            common = above[common]
                        else:
                            other = above[other]
                    is_changing |= above[target] != common
                    above[target] = common
            is_changing &= has_cycle  # without one, each file came after all its includers
        for place in range(count):
            file, site = order[place], way_in[place]
            reach_file[used + top - place] = file
            reach_parent[used + top - place] = top - above[place] if place < top else -1
            held_bytes[file] += sum_bytes[place]
            held_files[file] += sum_files[place]
            if place < top:
                sum_bytes[above[place]] += sum_bytes[place]
                sum_files[above[place]] += sum_files[place]
            if site >= 0 and sum_files[place]:
                saved_bytes[site] += sum_bytes[place]
                saved_files[site] += sum_files[place]
                saved_units[site] += 1
        counts[unit] = count
        used += count
    return len(roots), used
