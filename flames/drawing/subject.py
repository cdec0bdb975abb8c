"""What a picture is of, in the same terms for one profile and for a diff."""

from dataclasses import dataclass

from flames.drawing import outline
from flames.model import Indexes, Metric, Profile, ProfileDiff
from hearth.units import format_value


@dataclass(frozen=True)
class Subject:
    profile: Profile
    metrics: list[Metric]  # the one that is shown, or a diff's base and head
    difference: ProfileDiff | None = None

    @property
    def metric_name(self) -> str:
        return self.difference.metric if self.difference else self.metrics[0].name

    @property
    def choices(self) -> dict[str, list[Metric]]:
        """By name, all that `metrics` could be."""
        if self.difference:
            return self.difference.choices or {self.metric_name: self.metrics}
        return {metric.name: [metric] for metric in self.profile.metrics}

    @property
    def title(self) -> str:
        totals = " → ".join(format_value(metric.total, metric.unit) for metric in self.metrics)
        if not self.difference:
            return f"Flame graph of {self.metric_name}: {totals}"
        return f"Change in {self.metric_name}, by {'share' if self.difference.by_share else 'absolute value'}: {totals}"

    @property
    def scales(self) -> list[float]:
        """What puts each metric on the scale of the last."""
        if not (self.difference and self.difference.by_share):
            return [1.0] * len(self.metrics)
        base, head = (float(outline.drawable(metric).sum()) for metric in self.metrics)
        return [head / base if base and head else 1.0, 1.0]

    def pruned(self, same_frame: Indexes, least_share: float, most: int) -> outline.Outline:
        columns = [outline.drawable(metric) for metric in self.metrics]
        return outline.pruned(self.profile, columns, self.scales, same_frame, least_share, most)
