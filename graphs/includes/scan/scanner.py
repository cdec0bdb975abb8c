"""Sources in, graph out."""

from graphs.includes.graph import GraphBuilder
from graphs.includes.scan.plan import Planner, Settings
from graphs.includes.scan.preprocessor import Preprocessor
from graphs.includes.scan.search import Found, Search
from graphs.includes.scan.sites import Sites
from graphs.includes.scan.toolchain import toolchain
from graphs.includes.wording import listed

FOLLOW_CHOICES = ("compiler", "all")


def scan(planner: Planner, builder: GraphBuilder, *, per_unit: bool) -> None:
    """`per_unit` asks for each unit's own sites even where all units agree."""
    follows_compiler = planner.options.choice("follow", FOLLOW_CHOICES) == "compiler"
    units = planner.units()
    sites = Sites(planner.upload, builder)
    if follows_compiler:
        builder.notes.insert(0, f"Includes are followed as {toolchain().compiler} would on x86-64 Linux.")
        preprocessor = Preprocessor(sites)
        for root, settings in units.items():
            builder.unit(sites.file(root), preprocessor.sites_of_unit(root, settings))
    else:
        builder.notes.insert(0, "Every include in the text is followed, whatever the conditions around it.")
        _follow_all(units, sites, per_unit)
    builder.warnings += sites.warnings()
    if planner.guesser and planner.guesser.chosen:
        builder.notes.append(
            f"Inferred include folders: {listed([name or '.' for name in planner.guesser.chosen], 6)}."
        )


def _follow_all(units: dict[str, Settings], sites: Sites, per_unit: bool) -> None:
    seen: dict[Search, dict[str, list[tuple[int, Found | None]]]] = {settings.search: {} for settings in units.values()}
    # With one search path, a line means the same in every unit, so no file is visited twice.
    is_shared = len(seen) == 1 and not per_unit
    for root, settings in units.items():
        known = seen[settings.search]
        pending, visited, reached = [Found.root(root)], {root}, []
        for file in pending:
            if file.path not in known:
                lines = sites.upload.includes(file.path)
                known[file.path] = [sites.follow(settings.search, file, *include) for include in lines]
            elif is_shared:
                continue
            for site, found in known[file.path]:
                reached.append(site)
                if found and found.path not in visited:
                    visited.add(found.path)
                    pending.append(found)
        sites.builder.unit(sites.file(root), None if is_shared else reached)
