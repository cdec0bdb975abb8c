from django import template
from django.utils.html import format_html

from hearth.accounts.models import Project
from hearth.runs import code_host
from hearth.runs.models import Run, labels_text
from hearth.viewer_files import modules_of, stylesheets_of

register = template.Library()
register.filter("labels", labels_text)
register.filter("modules", modules_of)
register.filter("stylesheets", stylesheets_of)


@register.simple_tag
def commit_link(run: Run, project: Project | None = None) -> str:
    """Without a project it is plain text, as on a shared page."""
    url = code_host.commit_url(project, run.commit) if project else ""
    code = format_html('<code title="{}">{}</code>', run.commit, run.short_commit or "no commit")
    return format_html('<a href="{}" rel="noreferrer">{}</a>', url, code) if url else code
