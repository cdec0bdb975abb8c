"""What history and checks keep of a profile."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from flames import tree
from flames.functions import Functions, heaviest_first
from flames.model import HEADER_FRAME, Indexes, Metric, Profile
from flames.names import function_of
from hearth.summary import CallPaths, Summary, Total

MOST_PATHS = 4000


def summarise(profile: Profile, functions: Functions[tuple[str, str]], metric: Metric) -> Summary:
    if any(frame.name == HEADER_FRAME and frame.file for frame in profile.frames):
        profile = _with_headers_side_by_side(profile)
        functions = Functions(profile, function_of)
    metrics = [metric, *(other for other in profile.metrics if other is not metric)]
    return Summary(
        totals=[Total(each.name, each.name, each.total, each.unit) for each in metrics],
        names=[name for name, _ in functions.keys],
        files=[file for _, file in functions.keys],
        self_values=functions.selves(metric),
        total_values=functions.totals(metric),
        paths=_heaviest_paths(profile, functions.of_node, metric),
        samples=metric.samples,
        lines=_heaviest_lines(profile, functions, metric),
    )


def _heaviest_lines(profile: Profile, functions: Functions[tuple[str, str]], metric: Metric) -> Indexes | None:
    if not any(frame.line for frame in profile.frames):
        return None
    lines = {functions.of_frame[each]: profile.frames[each].line for each in reversed(heaviest_first(profile, metric))}
    return np.array([lines[row] for row in range(len(functions.keys))], np.int32)


def _with_headers_side_by_side(profile: Profile) -> Profile:
    """A header is parsed under whichever file includes it first, so sorting includes would look like a regression."""
    is_header = np.array([*(frame.name == HEADER_FRAME for frame in profile.frames), False])[profile.frame]
    parent = profile.parent.copy()
    while (is_nested := is_header & is_header[parent]).any():
        parent[is_nested] = parent[parent[is_nested]]
    return replace(profile, parent=parent)


def _heaviest_paths(profile: Profile, rows: Indexes, metric: Metric) -> CallPaths:
    parent, rows, place = tree.merge(profile.parent, np.where(profile.parent < 0, 0, rows), 1)
    values = tree.sum_by(place, metric.values, len(parent))
    sizes, totals = tree.totals(parent, np.abs(values)), tree.totals(parent, values)
    least = np.sort(sizes)[-MOST_PATHS] if len(sizes) > MOST_PATHS else 0
    # The top level is kept whole, since nothing above it could take its weight.
    is_kept = ((sizes > least) | (parent == 0)) & (sizes > 0)
    is_kept[0] = False
    kept = np.flatnonzero(is_kept)
    parent = tree.select(parent, kept)
    weights = totals[kept] - tree.sum_by(parent, totals[kept], len(kept))
    return CallPaths(parent, rows[kept], weights, _call_lines(profile, metric, place, is_kept))


def _call_lines(profile: Profile, metric: Metric, place: Indexes, is_kept: NDArray[np.bool_]) -> Indexes | None:
    """For each kept path, the caller's line in the heaviest of the nodes that `place` merged into it."""
    lines = np.array([*(frame.line for frame in profile.frames), 0], np.int32)
    if not lines.any():
        return None
    nodes = np.flatnonzero(is_kept[place])
    nodes = nodes[np.argsort(-tree.totals(profile.parent, metric.values)[nodes], kind="stable")]
    heaviest = nodes[np.unique(place[nodes], return_index=True)[1]]
    call_lines: Indexes = lines[profile.frame[profile.parent[heaviest]]]
    return call_lines
