"""Processes are killed, wiped, frozen and restarted in the middle of uploads, and no accepted upload is lost."""

import contextlib
import itertools
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
import redis as redis_client

from tests.operations.watched import CONCURRENCY, FULL_SIZE, huge_profile, is_alive, original, profile, send
from tests.servers import accepts, ended_run, eventually

UPLOADS_PER_FAILURE = 200 if FULL_SIZE else 8
RECOVERY_SECONDS = 60
numbers = itertools.count(1)


def kill(*processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def caught_in_a_job(site):
    """The process of a job, held still."""
    send(site.client, huge_profile(50), branch="topic")
    while True:
        with contextlib.suppress(psutil.NoSuchProcess):
            (child := site.job_child()).suspend()
            return child


def kill_child(site, _):
    kill(caught_in_a_job(site))


def kill_worker(site, _):
    caught_in_a_job(site)
    kill(site.part("worker"))


def kill_web(site, _):
    web = site.part("web")
    kill(web, *web.children())


def kill_everything(site, _):
    kill(*site.processes())
    site.process.wait()
    eventually(lambda: not accepts(site.port))
    site.start()


def wipe_broker(site, request):
    if "REDIS_URL" in site.env:
        redis_client.Redis.from_url(site.env["REDIS_URL"]).flushall()
    for message in site.folder.glob("data/queue/*.msg"):
        message.unlink(missing_ok=True)


def freeze_redis(_, request):
    """It stays frozen until every upload is done."""
    process = request.getfixturevalue("redis").process
    process.send_signal(signal.SIGSTOP)
    request.addfinalizer(lambda: process.send_signal(signal.SIGCONT))


def restart_postgres(_, request):
    request.getfixturevalue("postgres").control("restart")


ANYWHERE = [kill_child, kill_web, wipe_broker, kill_worker, kill_everything]
IN_PRODUCTION = [restart_postgres, freeze_redis]


def upload_through(site, failure, request):
    """Four clients upload, and halfway the failure comes. As in CI, one that gets no 202 sends the same key again."""
    accepted, halfway = {}, threading.Event()

    def upload(number):
        content = profile(number, 1_500_000 if number % (40 if FULL_SIZE else 8) == 0 else 0)
        form = {"files": {"file": ("cpu.folded", content)}, "data": {"key": f"build-{number}", "branch": "topic"}}
        for _ in range(1200):
            with contextlib.suppress(httpx.TransportError):
                response = site.client.post("projects/app/runs/", **form)
                assert response.status_code in (202, 503), response.text
                if response.status_code == 202:
                    accepted[response.json()["id"]] = content
                    if len(accepted) >= UPLOADS_PER_FAILURE / 2:
                        halfway.set()
                    return
            time.sleep(0.1)
        pytest.fail("The server took no upload for two minutes.")

    with ThreadPoolExecutor(4) as clients:
        sending = clients.map(upload, [next(numbers) for _ in range(UPLOADS_PER_FAILURE)])
        assert halfway.wait(120)
        failure(site, request)
        restarted = time.monotonic()
        list(sending)
    assert len(accepted) == UPLOADS_PER_FAILURE
    return accepted, restarted


# One by one at full size. Else all in a row, so that the wait for a dead worker's leases comes only once.
ROUNDS = [[failure] for failure in ANYWHERE + IN_PRODUCTION] if FULL_SIZE else [ANYWHERE + IN_PRODUCTION]


@pytest.mark.parametrize("failures", ROUNDS, ids=lambda failures: failures[0].__name__ if FULL_SIZE else "all")
def test_every_accepted_upload_ends_done_once_and_whole(site, failures, request):
    failures = [failure for failure in failures if failure in ANYWHERE or "DATABASE_URL" in site.env]
    if not failures:
        pytest.skip("the embedded set-up has no such part")
    accepted = {}
    for failure in failures:
        more, restarted = upload_through(site, failure, request)
        accepted |= more
    site.wait_until_idle(600)
    seconds = time.monotonic() - restarted
    for run_id, content in accepted.items():
        run = site.client.get(f"runs/{run_id}/").json()
        assert [artifact["status"] for artifact in run["artifacts"]] == ["done"], run
        assert original(site.client, run) == content
    assert site.metrics()["hearth_jobs{state=failed}"] == 0
    print(f"All were done and whole, {seconds:.0f} s after {failure.__name__}.")
    assert seconds < RECOVERY_SECONDS


def test_a_job_that_always_crashes_fails_after_three_attempts(site):
    site.wait_until_idle()
    run, crashed = send(site.client, huge_profile()), []
    for _ in range(3):
        crashed.append(site.job_child(other_than=crashed))
        crashed[-1].send_signal(signal.SIGSEGV)
    (artifact,) = ended_run(site.client, run["id"])["artifacts"]
    assert artifact["status"] == "failed"
    assert artifact["error"].endswith("(Segmentation fault). It was tried 3 times.")
    assert original(site.client, run) == huge_profile()


def test_a_huge_upload_holds_up_no_other_project_and_no_drawing_and_a_stop_leaves_no_process(site):
    other = site.api(site.token("other"))
    earlier = ended_run(site.client, send(site.client, profile(0))["id"])
    site.wait_until_idle()
    huge = [send(site.client, huge_profile(), branch=branch) for branch in ("one", "two", "three")]
    held = []
    for _ in range(CONCURRENCY):
        held.append(site.job_child(other_than=held))
        held[-1].suspend()  # now it takes for ever, and no CPU

    assert ended_run(other, send(other, profile(0), "other")["id"])["status"] == "done"
    assert site.client.get(f"artifacts/{earlier['artifacts'][0]['id']}/export.svg").status_code == 200
    states = [site.client.get(f"runs/{run['id']}/").json()["status"] for run in huge]
    assert states == ["running"] * CONCURRENCY + ["queued"] * (3 - CONCURRENCY)

    # Each set-up tries one of the two ways to stop.
    processes = site.processes()
    site.process.send_signal(signal.SIGTERM if "DATABASE_URL" in site.env else signal.SIGINT)
    assert site.process.wait(20) == 0
    eventually(lambda: not any(map(is_alive, processes)), 5)
    assert site.secret not in site.log.read_text()
