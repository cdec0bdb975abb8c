"""What history and checks keep of a profile."""

import numpy as np

from flames import tree
from flames.functions import Functions
from flames.model import Indexes, Metric, Profile, Values
from hearth.summary import CallPaths, Summary, Total

MOST_PATHS = 4000


def summarise(profile: Profile, functions: Functions[tuple[str, str]], metric: Metric) -> Summary:
    metrics = [metric, *(other for other in profile.metrics if other is not metric)]
    return Summary(
        totals=[Total(each.name, each.name, each.total, each.unit) for each in metrics],
        names=[name for name, _ in functions.keys],
        files=[file for _, file in functions.keys],
        self_values=functions.selves(metric),
        total_values=functions.totals(metric),
        paths=_heaviest_paths(profile.parent, functions.of_node, metric.values),
        samples=metric.samples,
    )


def _heaviest_paths(parent: Indexes, rows: Indexes, values: Values) -> CallPaths:
    parent, rows, place = tree.merge(parent, np.where(parent < 0, 0, rows), 1)
    values = tree.sum_by(place, values, len(parent))
    sizes, totals = tree.totals(parent, np.abs(values)), tree.totals(parent, values)
    least = np.partition(sizes, -MOST_PATHS)[-MOST_PATHS] if len(sizes) > MOST_PATHS else 0
    # The top level is kept whole, since nothing above it could take its weight.
    is_kept = ((sizes > least) | (parent == 0)) & (sizes > 0)
    is_kept[0] = False
    kept = np.flatnonzero(is_kept)
    parent = tree.select(parent, kept)
    return CallPaths(parent, rows[kept], totals[kept] - tree.sum_by(parent, totals[kept], len(kept)))
