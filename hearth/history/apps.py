from django.apps import AppConfig


class HistoryConfig(AppConfig):
    name = "hearth.history"

    def ready(self) -> None:
        from hearth.history import alerts, points
        from hearth.runs import signals

        signals.artifact_read.connect(points.record)
        signals.run_ended.connect(alerts.watch)
