from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import URLValidator
from django.db.models import QuerySet

from hearth.accounts.secrets import new_secret
from hearth.history.models import Point, Policy


class RangeForm(forms.Form):
    """What part of a series a page shows."""

    branch = forms.CharField(required=False)
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)

    def narrow(self, points: QuerySet[Point]) -> QuerySet[Point]:
        since, until = self.cleaned_data["since"] or date.min, self.cleaned_data["until"] or date.max
        return points.filter(
            time__range=(datetime.combine(since, time.min, UTC), datetime.combine(until, time.max, UTC))
        )


class BaselineForm(forms.Form):
    """The default branch, and a field for each budget of each exact kind, in percent."""

    default_branch = forms.CharField(max_length=255)

    def __init__(self, data: Any, policy: Policy) -> None:
        super().__init__(data, initial={"default_branch": policy.project.default_branch})
        self.policy = policy
        for kind in settings.KINDS.values():
            chosen = policy.budgets.get(kind.name, {})
            for total, default in kind.budgets.items():
                self.fields[f"{kind.name}.{total}"] = forms.FloatField(
                    label=total,
                    required=False,
                    min_value=0,
                    initial=f"{100 * chosen[total]:g}" if total in chosen else None,
                    widget=forms.NumberInput({"placeholder": f"{100 * default:g}"}),
                )

    def budget_groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        kinds = (kind for kind in settings.KINDS.values() if kind.budgets)
        return [(kind.label, [self[f"{kind.name}.{total}"] for total in kind.budgets]) for kind in kinds]

    def save(self) -> None:
        self.policy.budgets = {}
        for name, percent in self.cleaned_data.items():
            kind, _, total = name.partition(".")
            if total and percent is not None:
                self.policy.budgets.setdefault(kind, {})[total] = percent / 100
        self.policy.save()
        self.policy.project.default_branch = self.cleaned_data["default_branch"]
        self.policy.project.save(update_fields=["default_branch"])


class WebhookForm(forms.Form):
    webhook_url = forms.CharField(
        label="Webhook URL",
        required=False,
        max_length=1000,
        validators=[URLValidator(["https", "http"])],
        help_text="Leave it empty to send nothing.",
    )

    def save(self, policy: Policy) -> None:
        policy.webhook_url, policy.last_delivery = self.cleaned_data["webhook_url"], ""
        policy.webhook_secret = policy.webhook_url and (policy.webhook_secret or new_secret("webhook"))
        policy.save()


class NameForm(forms.Form):
    name = forms.CharField(max_length=200)
