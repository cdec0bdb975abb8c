"""One module for the viewer and the exports: which picture the options ask for, and what stands around it."""

from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from graphs.drawing import Drawing
from graphs.hlo.model import Module
from graphs.hlo.tables import heaviest_first, tables
from graphs.hlo.views import panels
from graphs.hlo.views.colouring import Colouring
from graphs.hlo.views.dataflow import Dataflow
from graphs.hlo.views.instructions import InstructionDrawing
from graphs.hlo.views.outline import Outline, is_group, owner_of, scope_select
from graphs.hlo.views.overview import Overview
from graphs.hlo.views.states import CONTEXT, PARAMETERS, going_to, radius_control, stage_controls
from graphs.pages import Entry, Link, Page, Panel
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.reports import Table, quoted
from hearth.units import plural

if TYPE_CHECKING:
    from flames.model import Profile

SMALL_COMPUTATION = 40
MOST_BOXES = 60
BOXES_PER_STEP = 9  # of a neighbourhood's radius
LARGEST_OFFERED_WHOLE = 3000
DEFAULT_RADIUS = 2
TABLE_ROWS = 500
DEEPEST_BREADCRUMB = 8
SEARCH_HINT = "Name, opcode, shape, scope or source line"


class ModuleExplorer:
    def __init__(self, module: Module, *, unlimited: bool = False) -> None:
        self.module, self.unlimited = module, unlimited
        self._outline = cache(partial(Outline, module))
        self._module_panel = cache(panels.module_panel)
        self._dataflow = cache(partial(Dataflow, module))

    def page(self, options: Options) -> Page:
        module = self.module
        computation = module.find_computation(options.text("computation"))
        if options.all("between"):
            page = self._paths(computation, options)
        elif options.text("around"):
            page = self._neighbourhood(computation, options)
        else:
            page = self._whole(computation, options)
        page.controls += stage_controls(module, options)
        if module.partial:
            page.drawing.notes.insert(0, "This is only part of a module.")
        return page

    def panel(self, select: str, options: Options) -> Panel:
        if not is_group(select):
            return panels.instruction_panel(self.module, self._find(select, self.module.entry))
        outline = self._outline(self.module.find_computation(owner_of(select)))
        if group := outline.find(select):
            return panels.group_panel(outline, group)
        if select not in self._scopes:
            raise BadRequest(f"There is no scope {quoted(select.removeprefix('scope:'))}.")
        return panels.scope_panel(self.module, self._scopes[select])

    def index(self, options: Options) -> list[Entry]:
        return self._index

    def tables(self, options: Options) -> list[Table]:
        return self._tables

    def flame(self, options: Options) -> "Profile | None":
        from graphs.hlo.views.flame import flame_profile

        return flame_profile(self.module) if self.module.metrics else None

    def source(self, select: str, options: Options) -> None:
        return None

    def _whole(self, computation: int, options: Options) -> Page:
        module = self.module
        flow = self._dataflow(computation).showing(full=options.switch("full"))
        name, size = quoted(flow.computation.name), len(flow.computation.members)
        outline = self._outline(computation)
        # A small entry may be only a shell around the loop or call that holds the model.
        steps = 0 if options.text("computation") and size <= SMALL_COMPUTATION else len(outline.steps)
        is_small = steps <= SMALL_COMPUTATION and len(flow.boxes()) <= SMALL_COMPUTATION
        opens_scope = any(is_group(asked) for asked in options.all("open"))
        if flow.full or self.unlimited or (is_small and not opens_scope):
            colouring = Colouring(module, options)
            title = f"{name}: {plural(size, 'instruction')}"
            drawing = InstructionDrawing(flow, colouring, options.all("open")).draw(title, flow.boxes(), module.focus)
            drawing.title += f", {plural(len(drawing.edges), 'edge')} drawn"
            page = self._page(drawing, computation, colouring)
            self._offer_all(page, size - len(flow.boxes()), "constant or tuple element", "constants and tuple elements")
        else:
            colouring = Colouring(module, options, by_cost=True)
            within = f" within {quoted(outline.top.title)}" if outline.top.title else ""
            order = "by scope" if len(module.scope_table) > 1 else "in program order"
            name = name if len(outline.roots) == 1 else "All computations"
            title = f"{name}: {plural(len(outline.steps), 'operation')} {order}{within}"
            page = self._page(Overview(outline, colouring, options.all("open")).draw(title), computation, colouring)
            if options.all("open"):
                page.actions.append(Link("Close all groups", {"open": ""}))
            if size <= LARGEST_OFFERED_WHOLE and len(outline.roots) == 1:
                page.actions.append(Link(f"Draw its {plural(size, 'instruction')}", {"full": "1", "open": ""}))
        if colouring.metric:
            page.start = self._module_panel(outline, colouring.metric)
        return page

    def _neighbourhood(self, preferred: int, options: Options) -> Page:
        centre = self._find(options.text("around"), preferred)
        radius = options.whole_number("radius", DEFAULT_RADIUS)
        flow = self._flow(options, centre)
        shown = flow.around(centre, radius, self._limit(flow, min(BOXES_PER_STEP * radius, 2 * MOST_BOXES)))
        name = self.module.instructions[centre].name
        page = self._part(f"Within {plural(radius, 'step')} of {quoted(name)}", flow, shown, options)
        page.breadcrumb.append(Link(f"around {name}"))
        page.controls.insert(0, radius_control(radius, "Radius", 1))
        self._offer_all(page, len(flow.around(centre, radius, None)) - len(shown), "more instruction")
        return page

    def _paths(self, preferred: int, options: Options) -> Page:
        if len(options.all("between")) != 2:
            raise BadRequest("between takes two instructions: give it twice.")
        first, last = sorted(self._find(name, preferred) for name in options.all("between"))
        one, other = (self.module.instructions[end] for end in (first, last))
        names = f"{quoted(one.name)} to {quoted(other.name)}"
        if one.computation != other.computation:
            raise BadRequest(f"No path leads from {names}: they are in different computations.")
        flow = self._flow(options, first, last)
        shown, count = flow.between(first, last, self._limit(flow, MOST_BOXES))
        title = f"All paths from {names}: {plural(count, 'instruction')}" if count else f"No path leads from {names}"
        page = self._part(title, flow, shown or [first, last], options)
        page.breadcrumb.append(Link("paths"))
        self._offer_all(page, count - len(shown), "instruction on these paths", "instructions on these paths")
        return page

    def _flow(self, options: Options, *focus: int) -> Dataflow:
        computation = self.module.instructions[focus[0]].computation
        return self._dataflow(computation).showing(*focus, full=options.switch("full"))

    def _limit(self, flow: Dataflow, usual: int) -> int | None:
        return None if flow.full or self.unlimited else usual

    def _part(self, title: str, flow: Dataflow, shown: list[int], options: Options) -> Page:
        colouring = Colouring(self.module, options)
        drawing = InstructionDrawing(flow, colouring, options.all("open")).draw(title, shown, flow.kept)
        return self._page(drawing, self.module.instructions[shown[0]].computation, colouring)

    def _page(self, drawing: Drawing, computation: int, colouring: Colouring) -> Page:
        return Page(
            drawing,
            PARAMETERS,
            CONTEXT,
            breadcrumb=self._breadcrumb(computation),
            controls=colouring.controls(),
            has_flame=bool(self.module.metrics),
            brings_panels=True,
            search_hint=SEARCH_HINT,
        )

    @staticmethod
    def _offer_all(page: Page, hidden: int, noun: str, many: str = "") -> None:
        if hidden > 0:
            page.drawing.notes.append(f"Not drawn as boxes: {plural(hidden, noun, many)}.")
            if hidden <= LARGEST_OFFERED_WHOLE:
                page.actions.append(Link("Draw them", {"full": "1"}))

    def _breadcrumb(self, computation: int) -> list[Link]:
        """Through each computation's first caller."""
        module = self.module
        links: list[Link] = []
        while computation != module.entry and len(links) < DEEPEST_BREADCRUMB:
            name = module.computations[computation].name
            links.append(Link(name, going_to(computation=name)))
            if not module.callers[computation]:
                break
            caller = module.callers[computation][0]
            links.append(
                Link(module.instructions[caller].name, going_to(around=module.ids[caller], select=module.ids[caller]))
            )
            computation = module.instructions[caller].computation
        return [Link(module.name, going_to()), *reversed(links)]

    def _find(self, name: str, preferred: int) -> int:
        return self._places[name] if name in self._places else self.module.find_instruction(name, preferred)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.module.ids)}

    @cached_property
    def _scopes(self) -> dict[str, tuple[str, ...]]:
        scopes = (scope[:depth] for scope in self.module.scope_table for depth in range(len(scope) + 1))
        return {scope_select(scope): scope for scope in scopes}

    @cached_property
    def _index(self) -> list[Entry]:
        module = self.module
        order = heaviest_first(module, np.arange(len(module.instructions)))
        scopes = [Entry(select, "scope", "/".join(scope)) for select, scope in self._scopes.items() if scope]
        return [*(panels.instruction_entry(module, index) for index in order), *scopes]

    @cached_property
    def _tables(self) -> list[Table]:
        return tables(self.module, TABLE_ROWS)
