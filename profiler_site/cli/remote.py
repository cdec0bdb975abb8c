"""The server that client commands talk to."""

import os

import click

from hearth.client import Client
from hearth.reports import printable


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def connect() -> Client:
    url, token = os.environ.get("HEARTH_URL", ""), os.environ.get("HEARTH_TOKEN", "")
    return Client(url, token, on_retry=lambda problem: note(f"{problem} Trying again."))
