"""What a check decides, as it is stored and sent."""

import math
from typing import Literal

import msgspec

Outcome = Literal["regressed", "improved", "unchanged", "inconclusive", "error"]
WORST_FIRST: tuple[Outcome, ...] = ("error", "regressed", "inconclusive", "improved", "unchanged")
EXIT_STATUS: dict[Outcome, int] = {"error": 2, "regressed": 1}


class Finding(msgspec.Struct):
    """A function, HLO scope or include that changed."""

    name: str
    file: str = ""
    line: int | None = None
    detail: str = ""
    select: str = ""  # what the viewer's `select` state takes to show it
    effect: float | None = None  # the added cost, as a fraction of a baseline run
    base_share: float | None = None
    head_share: float | None = None
    path: list[str] = []  # its usual callers, outermost first
    repository_path: str = ""  # `file` less the checkout's folder, where that is known
    caller: "Finding | None" = None  # for a library's function: the project's own that calls it, at the call's line

    @property
    def site(self) -> "Finding":
        """Where to look in the project's code."""
        return self.caller if self.caller and self.caller.file else self

    @property
    def place(self) -> str:
        """Its file and line, unless its name says them."""
        file = self.repository_path or self.file
        place = f"{file}:{self.line}" if file and self.line else file
        return "" if place in self.name else place


class TotalChange(msgspec.Struct):
    name: str
    label: str
    unit: str
    base: float
    head: float
    allowed: float | None = None  # growth as a fraction; None where the total was not tested
    outcome: Outcome = "unchanged"

    @property
    def growth(self) -> float | None:
        return self.head / self.base - 1 if self.base else None


class BaselineRun(msgspec.Struct):
    id: str  # a run's, or a file's path
    commit: str = ""


class SeriesVerdict(msgspec.Struct):
    """The verdict on the files that a run has under one name."""

    verdict: Outcome
    reason: str  # the answer as a clause: "`encode` adds 12% to the run"
    culprits: list[Finding] = []
    improvements: list[Finding] = []
    totals: list[TotalChange] = []
    notes: list[str] = []
    suspects: list[Finding] = []  # grew, but within what chance does to one of many functions
    name: str = ""
    kind: str = ""
    baseline: list[BaselineRun] = []  # nearest first
    artifact: str = ""
    base_artifact: str = ""  # the nearest baseline run's
    url: str = ""  # of the difference between the two


class Verdict(msgspec.Struct):
    verdict: Outcome
    culprits: list[Finding]
    artifacts: list[SeriesVerdict]  # worst first
    project: str = ""
    url: str = ""

    @classmethod
    def of(cls, verdicts: list[SeriesVerdict], project: str = "", url: str = "") -> "Verdict":
        verdicts = verdicts or [SeriesVerdict("error", "the run holds no file to check")]
        ranked = sorted(verdicts, key=lambda one: (WORST_FIRST.index(one.verdict), -_worst_effect(one)))
        return cls(ranked[0].verdict, [culprit for one in ranked for culprit in one.culprits], ranked, project, url)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS.get(self.verdict, 0)


def _worst_effect(verdict: SeriesVerdict) -> float:
    """An exact kind's culprit has no effect, and goes first: it is certain, and names a line."""
    return max((math.inf if each.effect is None else each.effect for each in verdict.culprits), default=0)
