from urllib.parse import quote, urlencode

from django import template
from django.urls import reverse

from hearth.accounts.models import Project
from hearth.checks import report
from hearth.checks.verdict import Finding
from hearth.history.verdicts import diff_url
from hearth.runs import code_host

register = template.Library()
register.filter("verdict_headline", report.headline)
register.filter("call_path", report.call_path)
register.filter("totals_table", report.totals_table)
register.simple_tag(diff_url)
register.simple_tag(code_host.commit_url)
TONES = {"regressed": "worse", "error": "worse", "improved": "better", "inconclusive": "caution"}


@register.filter
def tone(outcome: str) -> str:
    return TONES.get(outcome, "")


@register.simple_tag
def row_url(project: Project, series_id: int, name: str, file: str, total: str = "") -> str:
    query = {"name": name, "file": file} | ({"total": total} if total else {})
    return f"{reverse('row-history', args=[project.slug, series_id])}?{urlencode(query)}"


@register.simple_tag
def source_url(project: Project, commit: str, finding: Finding) -> str:
    """Empty for a file outside the repository."""
    path = finding.file
    if project.source_prefix and path.startswith(project.source_prefix):
        path = path.removeprefix(project.source_prefix).lstrip("/")
    if not finding.line or not path or path.startswith(("/", "<", "..")):
        return ""
    return (
        code_host.line_url_pattern(project, commit).replace("{line}", str(finding.line)).replace("{path}", quote(path))
    )
