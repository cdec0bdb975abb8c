from typing import Any

from django.db import migrations, models


def note_default_branches(apps: Any, _editor: Any) -> None:
    for rule in apps.get_model("operations", "RetentionRule").objects.select_related("project"):
        rule.seen_branches = [rule.project.default_branch]
        rule.save()


class Migration(migrations.Migration):
    dependencies = [("operations", "0001_initial")]

    operations = [
        migrations.AddField("retentionrule", "seen_branches", models.JSONField(default=list)),
        migrations.RunPython(note_default_branches, migrations.RunPython.noop),
    ]
