"""The kinds of input. Where two match an input equally well, the earlier one wins."""

from flames.kind import ProfileKind
from graphs.hlo.kind import HloKind
from graphs.includes.kind import IncludesKind
from hearth.kinds import Kind

KINDS: tuple[Kind, ...] = (ProfileKind(), HloKind(), IncludesKind())
