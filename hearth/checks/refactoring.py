"""Changes of name and shape that cost nothing, and would otherwise look like a new, slow function."""

import numpy as np

from hearth.checks.noise import Values
from hearth.checks.panel import SMALLEST_COLUMN, TOP, Key, Panel

SHARED_CALLERS = 0.5
LIKE_SIZE = 4  # a function under another name is at least a quarter of its old size, and the other way round
MOVED_PART = 0.3


def find_renames(panel: Panel, base_count: int) -> dict[Key, Key]:
    """Pairs each function that the head lacks with one that it has, if no run has both and their callers agree.

    The baseline may span the rename, or several, so the order of runs plays no part.
    """
    present = panel.totals > 0
    usual = panel.shares.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    notable, in_head = usual >= SMALLEST_COLUMN, present[base_count:].any(axis=0)
    gone = np.flatnonzero(notable & ~in_head).tolist()
    fresh = np.flatnonzero(notable & in_head & ~present[:base_count].all(axis=0))
    renamed: dict[int, int] = {}

    def callers(column: int) -> dict[int, float]:
        return {renamed.get(caller, caller): part for caller, part in known_callers[column].items()}

    def fits(old: int, new: int) -> bool:
        if panel.keys[old][0] == panel.keys[new][0]:
            return True
        before, after = callers(old), callers(new)
        overlap = sum(min(part, after.get(caller, 0)) for caller, part in before.items())
        return overlap >= SHARED_CALLERS and bool(1 / LIKE_SIZE < usual[new] / usual[old] < LIKE_SIZE)

    known_callers = {column: panel.callers(column) for column in [*gone, *fresh.tolist()]} if gone else {}
    # A callee pairs only once its caller has, so this goes on until a pass finds nothing.
    while gone:
        pairs = [
            (panel.keys[old][0] != panel.keys[new][0], abs(usual[old] - usual[new]), old, new)
            for old in gone
            for new in fresh[~present[present[:, old]][:, fresh].any(axis=0)].tolist()
            if fits(old, new)
        ]
        if not pairs:
            break
        for *_, old, new in sorted(pairs):
            if old not in renamed and not (present[:, old] & present[:, new]).any():
                renamed[old] = new
                present[:, new] |= present[:, old]
        gone = [old for old in gone if old not in renamed]
    return {panel.keys[old]: panel.keys[new] for old, new in renamed.items()}


def moved_work(panel: Panel, having: slice, lacking: slice) -> tuple[Values, set[int]]:
    """For functions that only the `having` runs hold: the share that their caller spent on the same work in the others.

    That is what extracting or inlining a function leaves behind. Also gives those callers.
    """
    shares = panel.shares[having].mean(axis=0)
    one_sided = ~panel.totals[lacking].any(axis=0) & (panel.totals[having] > 0).all(axis=0)
    one_sided &= shares >= 2 * SMALLEST_COLUMN
    caller_of = {
        column: next(iter(panel.callers(column, having)), TOP) for column in np.flatnonzero(one_sided).tolist()
    }
    families: dict[int, list[int]] = {}
    for column in caller_of:
        chain = [column]
        while chain[-1] in caller_of and caller_of[chain[-1]] not in chain:
            chain.append(caller_of[chain[-1]])
        families.setdefault(chain[-1], []).append(column)

    moved, donors = np.zeros(len(shares)), set()
    for caller, family in families.items():
        added = sum(shares[column] for column in family if caller_of[column] == caller)
        before, after = _parts(panel, caller, lacking), _parts(panel, caller, having)
        # New work dilutes every share. Only a part that shrank far beyond that has moved.
        given_up = float((before - after)[after < before * (1 - added) / 2].sum())
        if added and given_up >= MOVED_PART * added:
            moved[family] = shares[family] * min(given_up / added, 1)
            donors.add(caller)
    return moved, donors


def _parts(panel: Panel, caller: int, runs: slice) -> Values:
    """The mean share of each of a function's callees, and last of its own body."""
    body = 0 if caller == TOP else (panel.selves[runs, caller] / panel.wholes[runs]).mean()
    return np.append(panel.callee_shares(caller, runs), body)
