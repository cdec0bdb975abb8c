"""A file's page: what it costs, what it includes, what includes it, why it is read, and its annotated source."""

import itertools
import posixpath

import numpy as np

from graphs.includes.analysis import Analysis
from graphs.includes.graph import SOMEHOW, Origin
from graphs.includes.tables import costly_sites, telling_sites
from graphs.includes.views.boxes import ORIGIN_WORDS
from graphs.includes.views.drawings import saving_text
from graphs.includes.wording import amount, first_of
from graphs.pages import Annotation, Link, Listing, Panel, Place, Section
from hearth.units import format_value, plural

MOST_LINKS = 200
CHAINS_SHOWN = 3
LINES_SUGGESTED = 8
COSTLY_SHARE = 0.05


def start_panel(analysis: Analysis) -> Panel:
    graph = analysis.graph
    facts = [("Units", f"{len(graph.roots):,}"), ("Files", f"{len(graph.paths):,}")]
    facts += [("External", f"{graph.external.sum():,}")]
    if analysis.edge_count is not None:
        facts.append(("Includes", f"{analysis.edge_count:,}"))
    if graph.has_sizes:
        facts.append(("Bytes included", format_value(analysis.bytes_included.sum(), "bytes")))
    if graph.has_savings:
        facts.append(("Cycles", f"{len(analysis.cycles):,}"))
    lines = [
        Link(
            f"{posixpath.basename(graph.place(site))} → {_short_target(analysis, site)}",
            {"select": graph.place(site)},
            analysis.saving(site),
        )
        for site in telling_sites(analysis, LINES_SUGGESTED) or costly_sites(analysis, LINES_SUGGESTED)
    ]
    unresolved = [_link(analysis, file) for file in np.flatnonzero(graph.origins == Origin.UNRESOLVED).tolist()]
    sections = [Section("Removing one line would save", lines), _section("Unresolved", unresolved, 20)]
    how = Section("How it was read", note=" ".join(graph.notes).replace("`", ""))
    return Panel("Header set", facts=facts, sections=[*(section for section in sections if section.links), how])


def file_panel(analysis: Analysis, file: int, line: int, *, has_source: bool) -> Panel:
    graph, costs = analysis.graph, analysis.costs
    path, origin = graph.paths[file], Origin(graph.origins[file])
    units = costs.units_reading(file)
    own_sites = graph.sites_of(file)
    includers = np.flatnonzero((graph.included == file) & (graph.line != SOMEHOW)).tolist()
    includers.sort(key=lambda site: (-costs.saved_files[site], not analysis.is_own[graph.includer[site]]))
    sections = [
        _section(
            f"Line {line}", [_include_link(analysis, site) for site in own_sites if line and graph.line[site] == line]
        ),
        _section("Includes", [_include_link(analysis, site) for site in own_sites[:MOST_LINKS]], total=len(own_sites)),
        _section(
            "Included by",
            [
                Link(graph.place(site), {"select": graph.place(site)}, saving_text(analysis, site))
                for site in includers[:MOST_LINKS]
            ],
            total=len(includers),
        ),
        *_chains(analysis, file, units),
    ]
    if len(graph.roots) > 1 and includers:
        rebuilt = [_link(analysis, int(graph.roots[unit])) for unit in units[:MOST_LINKS]]
        sections.append(_section("Units that rebuild when it changes", rebuilt, total=len(units)))
    actions = [Link("Neighbours", {"around": path, "top": "", "open": "", "full": ""})]
    if own_sites:
        actions.append(Link("All that it includes", {"top": path, "around": "", "open": "", "full": ""}))
    places = [Place(path, line)] if origin == Origin.PROJECT and has_source else []
    return Panel(
        posixpath.basename(path),
        " · ".join(filter(None, [path if "/" in path and not places else "", ORIGIN_WORDS[origin]])),
        _facts(analysis, file),
        actions,
        places,
        [section for section in sections if section.links],
        box=path,
        reveal=actions[0].state,
        history=(path, ""),
        related=[("profile", path)] if len(graph.parse_seconds) and graph.parse_seconds[file] else [],
        has_source=has_source,
    )


def listing(analysis: Analysis, file: int, text: str) -> Listing:
    from graphs.includes.scan.directives import literal_includes

    graph, costs = analysis.graph, analysis.costs
    saved, whole = (
        (costs.saved_bytes, costs.held_bytes) if graph.has_all_sizes else (costs.saved_files, costs.held_files)
    )
    sites = [site for site in graph.sites_of(file) if graph.line[site] > 0]
    annotations = [
        Annotation(
            int(graph.line[site]),
            _cost_text(analysis, site),
            graph.paths[graph.included[site]],
            bool(saved[site] >= COSTLY_SHARE * whole[file] and costs.saved_files[site] > costs.saved_units[site]),
        )
        for site in sites
    ]
    followed = {annotation.line for annotation in annotations}
    annotations += [
        Annotation(line, "no unit reaches this line") for _, _, line in literal_includes(text) if line not in followed
    ]
    return Listing(text, sorted(annotations, key=lambda annotation: annotation.line))


def _facts(analysis: Analysis, file: int) -> list[tuple[str, str]]:
    graph, costs = analysis.graph, analysis.costs
    is_many, size = len(graph.roots) > 1, graph.sizes[file]
    facts = [("Size", format_value(size, "bytes") if size >= 0 else "unknown")]
    if is_many:
        facts.append(("Read by", f"{costs.units[file]:,} of {len(graph.roots):,} units"))
    if is_many and size >= 0:
        facts.append(("Size × units", format_value(analysis.bytes_included[file], "bytes")))
    if (reached := analysis.reach_count(file)) > 1 and graph.coverage != "none":
        facts.append(("Leads to", plural(reached - 1, "file")))
    if graph.has_savings and costs.held_files[file] > costs.units[file]:
        held = amount(costs.held_files[file], costs.held_bytes[file], costs.units[file])
        facts.append(("Read only through it", held))
    if len(graph.parse_seconds) and graph.parse_seconds[file]:
        facts.append(("Parse time", format_value(graph.parse_seconds[file], "seconds")))
    return facts


def _chains(analysis: Analysis, file: int, units: list[int]) -> list[Section]:
    """The shortest chain from each of a few units, through different includers where there are several."""
    graph = analysis.graph
    spread = units[:: max(1, len(units) // CHAINS_SHOWN)][:CHAINS_SHOWN]
    chains = {tuple(chain[1:]): chain for unit in spread if len(chain := analysis.chain(unit, file)) > 1}
    sections = []
    for chain in sorted(chains.values(), key=len):
        sites = [analysis.edges[pair] for pair in itertools.pairwise(chain) if pair in analysis.edges]
        links = [
            Link(graph.place(site), {"select": graph.place(site)}, f"includes {graph.target(site)}") for site in sites
        ]
        sections.append(Section(f"Why {posixpath.basename(graph.paths[chain[0]])} reads it", links))
    return sections


def _cost_text(analysis: Analysis, site: int) -> str:
    graph = analysis.graph
    included = int(graph.included[site])
    reach = "unresolved" if graph.origins[included] == Origin.UNRESOLVED else ""
    if graph.origins[included] < Origin.SYSTEM:
        at_least = "at least " if graph.coverage != "all" else ""
        reach = f"leads to {at_least}{plural(analysis.reach_count(included), 'file')}"
    has_time = len(graph.parse_seconds) and graph.parse_seconds[included]
    time = f"{format_value(graph.parse_seconds[included], 'seconds')} to parse" if has_time else ""
    return "; ".join(filter(None, [reach, time, saving_text(analysis, site)]))


def _short_target(analysis: Analysis, site: int) -> str:
    target = analysis.graph.target(site)
    return target if target.startswith("<") else posixpath.basename(target)


def _include_link(analysis: Analysis, site: int) -> Link:
    graph = analysis.graph
    number = f"{graph.line[site]}: " if graph.line[site] > 0 else ""
    return Link(number + graph.target(site), {"select": graph.paths[graph.included[site]]}, _cost_text(analysis, site))


def _link(analysis: Analysis, file: int) -> Link:
    path = analysis.graph.paths[file]
    return Link(path, {"select": path})


def _section(title: str, links: list[Link], most: int = MOST_LINKS, total: int = 0) -> Section:
    return Section(title, links[:most], note=first_of(most, total or len(links)))
