"""Two workers against one, on a filled queue. The production set-up needs PostgreSQL and Redis installed."""

import shutil
import time
from contextlib import ExitStack

from benchmarks.harness import Bench, Timing
from tests.operations.watched import WatchedServer, Web, huge_profile, send
from tests.servers import POSTGRES_PATH, Postgres, Redis, eventually

UNTIMED, TIMED = 15, 60
MEGABYTES = 20


def run(bench: Bench) -> None:
    compare(bench, "embedded", {})
    if not (shutil.which("initdb", path=POSTGRES_PATH) and shutil.which("redis-server")):
        bench.skip("the production set-up", "PostgreSQL and Redis")
        return
    with ExitStack() as running:
        running.callback((postgres := Postgres()).stop)
        running.callback((redis := Redis()).stop)
        compare(bench, "production", {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url})


def compare(bench: Bench, name: str, backends: dict[str, str]) -> None:
    with Web(bench.scratch / name, backends) as site:
        one, two = (empty_queue(site, workers) for workers in (1, 2))
    bench.compare(f"two workers read {TIMED} profiles of {MEGABYTES} MB, {name}", two, "one worker", one, goal=1.5)


def empty_queue(site: Web, workers: int) -> Timing:
    """Each worker reads one upload at a time. The clock starts once they are all up and running."""

    def has_at_most(queued: int) -> bool:
        """Runs are counted, not jobs, as each run that is read queues its check."""
        time.sleep(0.2)
        return sum(run["status"] == "queued" for run in api.get("projects/app/runs/").json()["results"]) <= queued

    with ExitStack() as running:
        api = running.enter_context(site.api(site.token()))
        for _ in range(UNTIMED + TIMED):
            send(api, huge_profile(MEGABYTES), branch="topic")
        for _ in range(workers):
            worker = running.enter_context(WatchedServer.spawn(site, "worker", "--concurrency", 1))
            running.callback(worker.terminate)
        eventually(lambda: has_at_most(TIMED), 600)
        start = time.perf_counter()
        eventually(lambda: has_at_most(0), 600)
        timing = Timing(time.perf_counter() - start)
        site.wait_until_idle()
    return timing
