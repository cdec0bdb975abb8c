"""The cost of a header set as a profile: a file stands on the last file through which every path to it goes."""

import numpy as np

from flames.builder import Builder
from flames.model import Profile
from graphs.includes.analysis import Analysis


def dominator_profile(analysis: Analysis) -> Profile:
    """Several units are laid over one another, less their own frames, so that a header's cost adds up in one place."""
    graph, costs = analysis.graph, analysis.costs
    builder = Builder("includes")
    frames = np.array([builder.frame(path) for path in graph.paths], np.int32)
    unit_start = np.repeat(costs.reach_starts[:-1], np.diff(costs.reach_starts))
    is_on_top = costs.reach_parent < (1 if len(graph.roots) > 1 else 0)
    nodes = builder.add_nodes(np.where(is_on_top, -1, costs.reach_parent + unit_start), frames[costs.reach_file])
    metrics = {"files": ("count", np.ones(len(graph.paths)))}
    if graph.has_sizes:
        sized = {"bytes": ("bytes", np.maximum(graph.sizes, 0).astype(np.float64))}
        metrics = sized | metrics if graph.has_all_sizes else metrics | sized
    for name, (unit, values) in metrics.items():
        builder.add_many(nodes, values[costs.reach_file], builder.metric(name, unit))
    if graph.coverage != "all":
        builder.warn("Not every include is known, so a library's file stands on the first file that included it.")
    return builder.finish()
