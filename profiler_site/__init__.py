"""Wiring: settings, URLs, the Celery app, the table of kinds and the command line."""
