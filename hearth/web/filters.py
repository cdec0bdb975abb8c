"""Filters that every template has."""

import shlex
from datetime import datetime
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince

from hearth import reports, units
from hearth.web.addresses import absolute_url

register = template.Library()
register.filter("value", units.format_value)
register.filter("change", units.format_change)
register.filter("plural", units.plural)
register.filter("shell_word", shlex.quote)


@register.filter
def sentence(text: str) -> SafeString:
    """A report's sentence, with its quoted names as code."""
    parts = reports.sentence_parts(text)
    return format_html_join(
        "", "{}", ((format_html("<code>{}</code>", part) if code else part,) for part, code in parts)
    )


@register.filter
def trend(change: object) -> str:
    """The class that colours a change. More is worse."""
    return ("worse" if change > 0 else "better") if isinstance(change, int | float) and change else ""


@register.filter
def when(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    age = (timezone.now() - moment).total_seconds()
    text = f"{moment:%Y-%m-%d}"
    if 0 <= age < 7 * 24 * 3600:
        text = "just now" if age < 60 else f"{timesince(moment, depth=1)} ago"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), f"{moment:%F %R} UTC", text)


@register.simple_tag(takes_context=True)
def tab(context: template.Context, title: str, url_name: str, *arguments: object, within: str = "") -> str:
    """`within` has the URL names of the other pages that belong under this tab."""
    is_current = context["request"].resolver_match.url_name in (url_name, *within.split())
    current = mark_safe(' aria-current="true"') if is_current else ""
    return format_html('<a href="{}"{}>{}</a>', reverse(url_name, args=arguments), current, title)


@register.simple_tag(takes_context=True)
def server_url(context: template.Context) -> str:
    return absolute_url(context["request"], "/").rstrip("/")


@register.inclusion_tag("report_table.html")
def report_table(table: reports.Table, viewer_url: str | None = None) -> dict[str, object]:
    """With a viewer's address ("" for this page), each row's first name links to its place in the picture."""
    table = table.without_blank_columns()
    name_column = next((column for column in table.columns if column.code), None)
    # A terminal puts long names last, to keep its columns straight. A page reads better with them first.
    order = sorted(range(len(table.columns)), key=lambda place: table.columns[place] is not name_column)
    selects = table.selects if viewer_url is not None else []
    rows = []
    for place, row in enumerate(table.rows):
        select = selects[place] if place < len(selects) else ""
        url = f"{viewer_url}#{urlencode({'select': select})}" if select else ""
        cells = [
            {"column": column, "raw": cell, "text": column.format(cell), "url": column is name_column and url}
            for column, cell in zip(table.columns, row, strict=True)
        ]
        rows.append([cells[place] for place in order])
    return {"table": table, "rows": rows}
