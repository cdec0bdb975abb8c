"""A module's costs as a profile: scopes are the callers, and instructions the leaves."""

import numpy as np

from flames.builder import Builder
from flames.model import Profile
from graphs.hlo.model import Module


def flame_profile(module: Module) -> Profile:
    builder = Builder("hlo", estimated=all(metric.estimated for metric in module.metrics.values()))
    scopes = np.array([builder.stack(map(builder.frame, scope)) for scope in module.scope_table])
    costly = np.flatnonzero(sum(metric.self_values for metric in module.metrics.values()))
    frames = []
    for index in costly.tolist():
        source = module.source(index)
        frames.append(builder.frame(module.ids[index], *((source.file, source.line) if source else ())))
    leaves = builder.add_nodes(
        np.full(len(costly), -1), np.array(frames, int), scopes[np.array(module.scope_places)[costly]]
    )
    for name, metric in module.metrics.items():
        label = f"{name} (estimated)" if metric.estimated else name
        builder.add_many(leaves, metric.self_values[costly], builder.metric(label, metric.unit))
    return builder.finish()
