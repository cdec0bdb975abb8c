"""A real server whose processes a test can find, and the uploads that the tests and the benchmark send it."""

import contextlib
import functools
import os
import random
import time

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from hearth.packing import zstd
from tests.servers import Server, eventually

# FULL_SIZE=1 runs these tests at the sizes that docs/operating.md states, which takes many minutes.
FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
CONCURRENCY = 2 if FULL_SIZE else 1
METRICS_TOKEN = "metrics-token-of-the-tests"
MB = 1000**2


class WatchedServer(Server):
    def __init__(self, folder, env=None, arguments=()):
        super().__init__(folder, {"HEARTH_METRICS_TOKEN": METRICS_TOKEN, **(env or {})}, arguments)
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def processes(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def part(self, name):
        """The "web" or "worker" process that `serve` started, once there is one."""

        def find():
            with contextlib.suppress(psutil.Error):
                return next((each for each in self.processes()[0].children() if name in each.cmdline()), None)

        return eventually(find)

    def job_child(self, other_than=()):
        """Waits for a job's process: a child of the worker's fork server."""

        def find():
            with contextlib.suppress(psutil.Error):
                found = (child for helper in self.part("worker").children() for child in helper.children())
                return next((child for child in found if child not in other_than and is_alive(child)), None)

        return eventually(find)

    def metrics(self):
        """By sample, spelled as name{label=value,...}."""
        answer = self.http.get("/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}).raise_for_status()
        return {
            f"{name}{{{','.join(f'{key}={value}' for key, value in sorted(labels.items()))}}}": value
            for family in text_string_to_metric_families(answer.text)
            for name, labels, value, *_ in family.samples
        }

    def wait_until_idle(self, seconds=180):
        def is_idle():
            time.sleep(0.15)
            figures = self.metrics()
            return figures["hearth_jobs{state=queued}"] + figures["hearth_jobs{state=running}"] == 0

        eventually(is_idle, seconds)

    def warm_up(self, api):
        """The first job waits for the readers to be compiled, which is no part of what a test measures."""
        send(api, profile(0))
        self.wait_until_idle(600)


class Web(WatchedServer):
    """`hearth web` alone."""

    def spawn(self, _serve, *arguments):
        return super().spawn("web", *arguments)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def send(api, content, project="app", name="cpu.folded", **fields):
    response = api.post(f"projects/{project}/runs/", files={"file": (name, content)}, data=fields)
    assert response.status_code == 202, response.text
    return response.json()


def original(api, run):
    return api.get(f"artifacts/{run['artifacts'][0]['id']}/original/").raise_for_status().content


def profile(number, size=0):
    """Folded stacks of about that size, which differ for each number and do not compress away."""
    counts = random.Random(number)
    lines = (b"main;f %d\n" % counts.getrandbits(32) for _ in range(size // 18))
    return b"main;upload_%d 7\n" % number + b"".join(lines)


def repeated(block, times, start=b""):
    """A zstd file that expands to `start`, then `block` that many times. Frames in a row are one file."""
    return zstd.compress(start) + zstd.compress(block) * times


@functools.cache
def huge_profile(megabytes=500):
    """Small to send, and seconds to read."""
    return repeated(b"main;parse;token 1\nmain;encode 2\n" * (10 * MB // 33), megabytes // 10)
