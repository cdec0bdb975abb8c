"""`hearth serve`, and its two halves `hearth web` and `hearth worker`."""

import os
import socket
import warnings
from typing import Any

import click

from hearth import memory
from hearth.errors import HearthError
from profiler_site import environment, supervisor
from profiler_site.cli.site import data_option, open_database, start_django

LOOPBACK = ("127.0.0.1", "localhost", "::1")
# An upload holds a thread for as long as its client takes, so pages need many more than there are cores.
WEB_THREADS = 64

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
concurrency_option = click.option(
    "--concurrency",
    type=click.IntRange(1),
    help="Uploads of one project read at once. By default one per core, up to 4.",
)
supervised_option = click.option("--supervised", is_flag=True, hidden=True)


@click.command()
@host_option
@port_option
@concurrency_option
@data_option
def serve(host: str, port: int, concurrency: int | None) -> None:
    """Run the web server and a worker until stopped."""
    # Listening here means that a restart of the web half refuses no connection.
    listener = _listen(host, port)
    open_database()
    from django.conf import settings

    stopping = supervisor.stop_on_signals()
    _announce(host, listener)
    click.echo(f"Its data is in {settings.DATA_FOLDER}. Ctrl-C stops it.")
    _disconnect()
    children = [
        supervisor.Supervised(["web", "--socket", str(listener.fileno())], [listener.fileno()]),
        supervisor.Supervised(["worker", *(["--concurrency", str(concurrency)] if concurrency else [])]),
    ]
    supervisor.supervise(children, stopping)


@click.command()
@host_option
@port_option
@click.option("--processes", type=click.IntRange(1), default=2, show_default=True)
@click.option("--socket", "descriptor", type=int, hidden=True)
@supervised_option
@data_option
def web(host: str, port: int, processes: int, descriptor: int | None, supervised: bool) -> None:
    """Run the web server alone."""
    if descriptor is None:
        listener = _listen(host, port)
        open_database()
        _announce(host, listener)
        descriptor = listener.detach()
    _join_supervisor(supervised)
    _share_signing_key()
    _disconnect()
    from django.urls import get_resolver
    from gunicorn.app.base import BaseApplication

    from profiler_site import celery, wsgi  # noqa: F401  Imported before the fork, so that no request waits for it.

    memory.tune_for_serving()
    get_resolver().check()
    options = {
        "bind": f"fd://{descriptor}",
        "workers": processes,
        "worker_class": "gthread",
        "threads": WEB_THREADS,
        "graceful_timeout": supervisor.STOP_SECONDS - 2 if supervised else 30,
        # Longer than clients and proxies keep a connection, or one might be closed just as they use it again.
        "keepalive": 75,
        "limit_request_line": 8190,
        "control_socket_disable": True,
        "logger_class": "profiler_site.gunicorn_logs.Logger",
    }

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            return wsgi.application

    Server().run()


@click.command()
@concurrency_option
@supervised_option
@data_option
def worker(concurrency: int | None, supervised: bool) -> None:
    """Run a worker alone. Any number may run, on any machines."""
    if not supervised:
        open_database()
    _join_supervisor(supervised)
    from celery.exceptions import SecurityWarning
    from django.db import connection

    from hearth.jobs.runner import RESERVED_THREADS
    from profiler_site.celery import app

    threads = (concurrency or min(os.cpu_count() or 1, 4)) + RESERVED_THREADS
    _disconnect()
    if pool := connection.settings_dict["OPTIONS"].get("pool"):
        # Each job keeps a connection, and renewing their leases must never wait for one.
        pool["max_size"] = threads + 4
    # Keeps the current folder off the fork server's path, where a user's own `graphs/` would hide ours.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Celery warns about root for the sake of pickled messages, which this app does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", f"--concurrency={threads}", "--pool=threads", *quiet])


def _join_supervisor(supervised: bool) -> None:
    if supervised:
        supervisor.end_with_supervisor()
        start_django()


def _listen(host: str, port: int) -> socket.socket:
    if host not in LOOPBACK and not (os.environ.get("HEARTH_PUBLIC_URL") or os.environ.get("HEARTH_ALLOWED_HOSTS")):
        # Others reach this machine by names that it cannot know. No mail is sent without a public URL.
        os.environ["HEARTH_ALLOWED_HOSTS"] = "*"
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise HearthError(f"Cannot listen on {host} port {port}: {cause}. Try another --host or --port.") from error


def _announce(host: str, listener: socket.socket) -> None:
    from django.conf import settings

    from hearth.accounts.links import Purpose, issue_link, needs_setup

    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url = settings.PUBLIC_URL or f"http://{shown}:{listener.getsockname()[1]}"
    if needs_setup():
        link = url + issue_link(Purpose.SETUP).get_absolute_url()
        click.echo(f"Open this one-time link to make the admin's account:\n\n    {link}\n")
    click.echo(f"Hearth is at {url}")


def _share_signing_key() -> None:
    """Web servers with no disk in common would each make their own, and sign out each other's users."""
    from django.conf import settings
    from django.db import connection

    from hearth.operations.models import SigningKey

    if connection.vendor == "postgresql" and not environment.text("HEARTH_SECRET_KEY"):
        settings.SECRET_KEY = SigningKey.objects.get_or_create(pk=1, defaults={"key": settings.SECRET_KEY})[0].key


def _disconnect() -> None:
    """A connection must not cross a fork."""
    from django.db import connection

    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]
