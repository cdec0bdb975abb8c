"""Setting a retention rule. It is saved only from the page that shows what it would delete."""

from django import forms
from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project
from hearth.operations.models import RetentionRule
from hearth.operations.retention import ApplyRetention, preview

RUNS_SHOWN = 20


def _days_field(label: str) -> forms.IntegerField:
    widget = forms.NumberInput({"placeholder": "for ever"})
    return forms.IntegerField(label=label, min_value=1, max_value=36_500, required=False, widget=widget)


class RuleForm(forms.Form):
    other_days = _days_field("Days to keep pull requests and other branches")
    default_branch_days = _days_field("Days to keep the default branch")


def retention(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    current = RetentionRule.objects.filter(project=project).first()
    given = request.POST if request.method == "POST" else request.GET
    initial = forms.model_to_dict(current) if current else {}
    form = RuleForm(given or None, initial=initial, label_suffix="")
    context: dict[str, object] = {
        "project": project,
        "current": current,
        "form": form,
        "stored": project.blobs.aggregate(size=Sum("stored_size", default=0))
        | project.runs.aggregate(runs=Count("pk")),
    }
    if form.is_valid():
        branches = current.default_branches if current else [project.default_branch]
        proposed = RetentionRule(project=project, seen_branches=branches, **form.cleaned_data)
        if request.method == "POST":
            _adopt(request, proposed)
            return redirect("retention", slug)
        effect = preview(proposed)
        newest = effect.runs.defer("ancestors").order_by("-time", "-id")[:RUNS_SHOWN]
        context |= {"proposed": proposed, "effect": effect, "newest": newest}
    return render(request, "operations/retention.html", context)


def _adopt(request: HttpRequest, rule: RetentionRule) -> None:
    if rule.keeps_everything:
        RetentionRule.objects.filter(project=rule.project).delete()
    else:
        rule.save()
        ApplyRetention.enqueue_for(rule)
    audit.record(request, rule.project, "set the retention rule to", str(rule))
    messages.success(request, "Saved.")
