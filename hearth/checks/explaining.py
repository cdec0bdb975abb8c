from hearth.kinds import Culprit, Kind
from hearth.options import Options


def culprits_between(kind: Kind, base: bytes, head: bytes, options: Options) -> list[Culprit]:
    """Runs in a job's limited child, on two stored models."""
    return kind.diff(kind.unpack(base), kind.unpack(head), options).culprits()
