"""The difference between two modules, for the viewer and the exports."""

from functools import cached_property

from graphs.hlo.diff.changes import Changes, Finding
from graphs.hlo.diff.tables import diff_tables, located
from graphs.hlo.diff.wording import field_values
from graphs.hlo.views import panels
from graphs.hlo.views.explorer import LARGEST_OFFERED_WHOLE, MOST_BOXES, SEARCH_HINT, TABLE_ROWS
from graphs.hlo.views.regions import Merged, draw_regions
from graphs.hlo.views.states import CONTEXT, PARAMETERS, going_to, radius_control, stage_controls
from graphs.lettering import clipped
from graphs.pages import Entry, Link, Page, Panel, Section
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.reports import Table, quoted
from hearth.units import format_change, plural

FIRST_CHANGES = 12
CHANGES_OF_ONE_FINDING = 30
CHANGES_OF_A_RESIZING = 5
MOST_FINDINGS = 100


class ChangesExplorer:
    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self.merged = Merged(changes)

    def page(self, options: Options) -> Page:
        changes, merged = self.changes, self.merged
        radius, full = options.whole_number("radius", 1), options.switch("full")
        breadcrumb = [Link("All changes", going_to())]
        focus = self._find(options.text("around")) if options.text("around") else None
        if focus is not None:
            radius = options.whole_number("radius", 2)
            title, centres, total = f"Around {quoted(merged.name(focus))}", [focus], 0
        else:
            findings = self._findings(options)
            title = located(findings[0]) if options.text("finding") else changes.headline
            centres = self._centres(findings, full)
            total = sum(finding.size for finding in findings)
        if focus is not None or options.text("finding"):
            breadcrumb.append(Link("neighbourhood" if focus is not None else f"finding {options.text('finding')}"))
        nodes = merged.with_context(centres, radius, None if full else min(MOST_BOXES, (len(centres) + 6) * radius))
        page = Page(
            draw_regions(merged, title, nodes, focus),
            PARAMETERS,
            CONTEXT,
            breadcrumb=breadcrumb,
            controls=[radius_control(radius, "Context", 0)] if nodes else [],
            start=self._start,
            is_diff=True,
            brings_panels=True,
            search_hint=SEARCH_HINT,
        )
        if options.text("against"):
            page.controls += stage_controls(changes.head, options)
        if (drawn := sum(node in merged.marks for node in nodes)) < total:
            page.drawing.notes.append(f"{drawn:,} of {plural(total, 'change')} are drawn, the heaviest first.")
            page.actions += [Link("Draw them all", {"full": "1"})] if total <= LARGEST_OFFERED_WHOLE else []
        return page

    def panel(self, select: str, options: Options) -> Panel:
        merged, node = self.merged, self._find(select)
        panel = panels.instruction_panel(*merged.locate(node))
        panel.subtitle = f"{merged.marks.get(node, 'unchanged').capitalize()}: {panel.subtitle}"
        panel.box, panel.path_end = merged.name(node), ""
        panel.reveal = going_to(around=panel.box)
        panel.actions = [Link("Neighbourhood", panel.reveal)]
        operands, users = merged.sides(node)
        panel.sections = [self._listed("Operands", operands), self._listed("Users", users), panel.sections[-1]]
        if change := merged.edits.get(node):
            lines = (
                "{}\n− {}\n+ {}".format(field, *field_values(self.changes, change, field)) for field in change.fields
            )
            panel.sections.insert(0, Section("What changed", text="\n".join(lines)))
            before = clipped(self.changes.base.text(change.base), panels.LONGEST_TEXT)
            panel.sections.append(Section("Text before", text=before))
        return panel

    def index(self, options: Options) -> list[Entry]:
        merged, entries = self.merged, []
        for node in dict.fromkeys([*merged.marks, *range(merged.first_removed)]):
            entry = panels.instruction_entry(*merged.locate(node), merged.marks.get(node, ""))
            entries.append(Entry(merged.name(node), entry.detail, entry.select))
        return entries

    def tables(self, options: Options) -> list[Table]:
        return diff_tables(self.changes, TABLE_ROWS)

    def flame(self, options: Options) -> None:
        return None

    def source(self, select: str, options: Options) -> None:
        return None

    def _find(self, name: str) -> int:
        node = self.merged.named.get(name)
        return self.changes.head.find_instruction(name) if node is None else node

    def _findings(self, options: Options) -> list[Finding]:
        findings = self.changes.findings
        if not options.text("finding"):
            return findings
        number = options.whole_number("finding", 1)
        if not 1 <= number <= len(findings):
            raise BadRequest(f"There is no finding {number}: this difference has {len(findings):,}.")
        return [findings[number - 1]]

    def _centres(self, findings: list[Finding], full: bool) -> list[int]:
        if full:
            return [node for finding in findings for node in self.merged.marked(finding)]
        most = CHANGES_OF_ONE_FINDING if len(findings) == 1 else FIRST_CHANGES
        centres: list[int] = []
        for finding in findings:
            if len(centres) >= most:
                break
            centres += self.merged.telling(finding, CHANGES_OF_A_RESIZING if finding.resized else most - len(centres))
        return centres

    def _listed(self, title: str, nodes: list[int]) -> Section:
        merged = self.merged
        shown = sorted(nodes, key=lambda node: node not in merged.marks) if len(nodes) > panels.HEAVIEST else nodes
        names = {node: merged.name(node) for node in shown[: panels.MOST_LINKS]}
        return Section(
            title, [Link(name, {"select": name}, merged.marks.get(node, "")) for node, name in names.items()]
        )

    @cached_property
    def _start(self) -> Panel | None:
        findings = self.changes.findings
        moved = [total for total in self.changes.totals.values() if total.head != total.base]
        facts = [(total.label, format_change(total.head - total.base, total.unit)) for total in moved]
        links = [
            Link(finding.sentence.replace("`", ""), going_to(finding=str(number)), remark=_where_and_cost(finding))
            for number, finding in enumerate(findings[:MOST_FINDINGS], 1)
        ]
        sections = [Section("Findings, the heaviest first", links)]
        return Panel("What changed", plural(len(findings), "finding"), facts, sections=sections) if findings else None


def _where_and_cost(finding: Finding) -> str:
    costs = (
        format_change(value, unit) for value, unit in ((finding.flops, "flops"), (finding.bytes, "bytes")) if value
    )
    return " · ".join(filter(None, [finding.scope, finding.source, *costs]))
