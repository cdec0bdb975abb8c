"""The pictures of an HLO module, and of the difference between two."""

from graphs import exports, views
from graphs.hlo.describing import module_report
from graphs.hlo.diff.changes import Changes
from graphs.hlo.model import Module
from graphs.hlo.views.changes import ChangesExplorer
from graphs.hlo.views.explorer import ModuleExplorer
from graphs.views import warm_up
from hearth.options import Options

__all__ = ["diff_export", "diff_view", "export", "view", "warm_up"]


def view(module: Module, name: str, options: Options) -> bytes:
    return views.view(ModuleExplorer(module), name, options)


def export(module: Module, extension: str, options: Options) -> bytes:
    """JSON is read by programs, so it always holds instructions, however many."""
    headline = module_report(module).headline if extension == "html" else ""
    return exports.export(ModuleExplorer(module, unlimited=extension == "json"), extension, options, headline)


def diff_view(changes: Changes, name: str, options: Options) -> bytes:
    return views.view(ChangesExplorer(changes), name, options)


def diff_export(changes: Changes, extension: str, options: Options) -> bytes:
    return exports.export(ChangesExplorer(changes), extension, options)
