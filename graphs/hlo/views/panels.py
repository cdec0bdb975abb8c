"""The side panel of an instruction, of a group, and of a whole module."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from graphs.hlo.model import Module
from graphs.hlo.scopes import Scope, scope_name
from graphs.hlo.shapes import parse_shape, without_layout
from graphs.hlo.totals import by_scope, profiled_runs, runs_of
from graphs.hlo.views.colouring import usual_metric
from graphs.hlo.views.labels import WIDEST_LINE, cost_text, short_scope
from graphs.hlo.views.outline import Group, Outline, scope_select
from graphs.hlo.views.states import going_to
from graphs.lettering import clipped
from graphs.pages import Entry, Link, Panel, Place, Section
from hearth.reports import quoted
from hearth.units import format_value, plural

MOST_LINKS = 200
MOST_FRAMES = 6
HEAVIEST = 15
LONGEST_TEXT = 20_000


def instruction_panel(module: Module, index: int) -> Panel:
    instruction, name, scope = module.instructions[index], module.ids[index], module.scopes[index]
    computation = module.computations[instruction.computation]
    facts = [
        ("Shape", clipped(instruction.shape, 160)),
        ("Size", format_value(parse_shape(instruction.shape).bytes, "bytes")),
    ]
    facts += _cost_facts(module, {metric: each.total_values[index] for metric, each in module.metrics.items()})
    if events := 0 if module.executions is None else module.executions[index]:
        facts.append(("Own time", cost_text(module, "time", module.metrics["time"].self_values[index])))
        facts.append(("Events", f"{events:,}"))
    if (runs := runs_of(module, index)) != 1:
        facts.append(("Runs", format_value(runs, "count")))
    named = {
        "Sharding": instruction.attributes.get("sharding", ""),
        "op_type": instruction.op_type,
    }
    facts += [(label, clipped(text, 400)) for label, text in named.items() if text]
    calls = [
        Link(
            clipped(module.computations[callee].name, WIDEST_LINE),
            going_to(computation=module.computations[callee].name, select=""),
            role,
        )
        for role, callee in islice(zip(instruction.callee_roles, instruction.callees, strict=True), MOST_LINKS)
    ]
    return Panel(
        instruction.name,
        f"{instruction.opcode} in {computation.name}".replace("`", ""),
        facts,
        actions=[Link("Neighbourhood", going_to(around=name))],
        places=[
            Place(frame.file, frame.line, frame.function)
            for frame in islice(module.stack(module.origins[index]), MOST_FRAMES)
        ],
        sections=[
            Section("Step into", calls),
            _listed(module, "Operands", instruction.operands),
            _listed(module, "Users", dict.fromkeys(module.edges.users_of(index))),
            _listed(module, "Runs after", instruction.control),
            Section(
                "Scope",
                [_scope_link(scope)] if scope else [],
                note=f"op_name: {quoted(clipped(instruction.op_name, 400))}" if instruction.op_name else "",
            ),
            Section("Text", text=clipped(module.text(index), LONGEST_TEXT)),
        ],
        box=name,
        reveal=going_to(around=name),
        path_end=name,
        history=(scope_name(scope), "") if scope else None,
        related=[("profile", instruction.name)] if events else [],
    )


def group_panel(outline: Outline, group: Group) -> Panel:
    module = outline.module
    costs = {metric: outline.cost(group, metric) for metric in module.metrics}
    above = group.lineage()[1:-1]
    return Panel(
        group.title or module.name,
        "/".join(group.scope or ()).replace("`", "") or group.count,
        [("Operations", f"{len(group.steps):,}"), *_cost_facts(module, costs)],
        sections=[heaviest_section(outline, group.steps, usual_metric(module))],
        box=group.id,
        reveal=going_to(computation=outline.name, open=above[-1].id if above else ""),
        history=(scope_name(group.scope), "") if group.scope else None,
    )


def scope_panel(module: Module, scope: Scope) -> Panel:
    """For a scope that has no box, as when all of it was fused into others."""
    inside = [index for index, each in enumerate(module.scopes) if each[: len(scope)] == scope]
    facts = _cost_facts(module, {metric: by_scope(module, metric).get(scope, (0, 0))[1] for metric in module.metrics})
    if metric := usual_metric(module):
        inside.sort(key=lambda index: -module.metrics[metric].self_values[index])
    sections = [_listed(module, "Instructions", inside)]
    return Panel(scope_name(scope), "scope", facts, sections=sections, history=(scope_name(scope), ""))


def heaviest_section(outline: Outline, steps: list[int], metric: str) -> Section:
    module = outline.module
    if not metric:
        return _listed(module, "Instructions", steps)
    costs = outline.step_costs[metric]
    links = [
        Link(
            module.ids[step],
            {"select": module.ids[step]},
            cost_text(module, metric, costs[step]),
            short_scope(module, step),
        )
        for step in (steps[place] for place in np.argsort(-costs[steps], kind="stable")[:HEAVIEST])
        if costs[step]
    ]
    return Section("Heaviest instructions", links)


def module_panel(outline: Outline, metric: str) -> Panel:
    module = outline.module
    facts = [
        (_label(module, name), format_value(whole, module.metrics[name].unit)) for name, whole in module.wholes.items()
    ]
    size = f"{plural(len(module.instructions), 'instruction')} in {plural(len(module.computations), 'computation')}"
    return Panel(module.name, size, facts, sections=[heaviest_section(outline, outline.steps, metric)])


def instruction_entry(module: Module, index: int, remark: str = "") -> Entry:
    instruction = module.instructions[index]
    words = [
        remark,
        instruction.opcode,
        clipped(instruction.shape, 100),
        instruction.attributes.get("custom_call_target", ""),
    ]
    words += ["/".join(module.scopes[index]), str(module.source(index) or "")]
    return Entry(module.ids[index], " · ".join(filter(None, words)))


def _label(module: Module, metric: str) -> str:
    label = module.metrics[metric].label
    if module.metrics[metric].estimated:
        return f"{label} (est.)"
    return f"{label}, {runs:,} runs" if (runs := profiled_runs(module)) > 1 else label


def _cost_facts(module: Module, costs: dict[str, float]) -> list[tuple[str, str]]:
    return [(_label(module, metric), cost_text(module, metric, cost)) for metric, cost in costs.items() if cost]


def _scope_link(scope: Scope) -> Link:
    return Link("/".join(scope), {"select": scope_select(scope)})


def _listed(module: Module, title: str, indices: Iterable[int]) -> Section:
    listed = list(indices)
    links = [
        Link(
            module.ids[index],
            {"select": module.ids[index]},
            clipped(without_layout(module.instructions[index].shape), 28),
        )
        for index in listed[:MOST_LINKS]
    ]
    return Section(title, links, note=f"The first {MOST_LINKS} of {len(listed):,}." if len(listed) > MOST_LINKS else "")
