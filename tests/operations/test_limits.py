"""Bodies that stop halfway, bombs, fuzzing and load, against a real server whose jobs have a small memory cap."""

import gzip
import hashlib
import http.client
import io
import os
import socket
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.operations.watched import FULL_SIZE, MB, original, profile, repeated, send
from tests.servers import ended_run, eventually

HEAD = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="cpu.folded"\r\n\r\n'
TAIL = b"\r\n--edge--\r\n"
MULTIPART = "multipart/form-data; boundary=edge"
FLAME_SVG = '<svg xmlns="http://www.w3.org/2000/svg"><g><title>all (9 samples, 100%)</title></g>'
embedded_only = pytest.mark.parametrize("backends", ["embedded"], indirect=True)


@pytest.fixture(scope="module")
def server_settings():
    return {
        "HEARTH_MAX_JOB_MEMORY_BYTES": str(900 * MB),
        "HEARTH_MAX_JOB_SECONDS": "120",
        "HEARTH_MAX_SILENCE_SECONDS": "60" if FULL_SIZE else "3",
    }


def post_by_hand(site, framing, body, *, hangs_up=True):
    """All that the server answers. The client stops sending, but still listens."""
    with socket.create_connection(("127.0.0.1", site.port), timeout=90) as client:
        headers = [f"Authorization: Bearer {site.secret}", f"Content-Type: {MULTIPART}", "Connection: close", framing]
        request = "\r\n".join(["POST /api/v1/projects/app/runs/ HTTP/1.1", "Host: localhost", *headers, "", ""])
        client.sendall(request.encode() + body)
        if hangs_up:
            client.shutdown(socket.SHUT_WR)
        answer = b""
        while not answer.endswith((b"}", b"0\r\n\r\n")) and (more := client.recv(4096)):
            answer += more
        return answer


def chunk(content):
    return b"%x\r\n%s\r\n" % (len(content), content)


def run_count(site):
    return site.metrics()["hearth_runs{project=app}"]


BODY = HEAD + profile(1, 300_000) + TAIL
CUT_BODIES = {
    "length, in the file": (f"Content-Length: {len(BODY)}", BODY[:200_000]),
    "length, after the last boundary": (f"Content-Length: {len(BODY) + 100}", BODY),
    "length that fits the part sent": ("Content-Length: 200000", BODY[:200_000]),
    "chunked, in a chunk": ("Transfer-Encoding: chunked", chunk(BODY)[:200_000]),
    "chunked, between chunks": ("Transfer-Encoding: chunked", chunk(BODY[:200_000])),
    "chunked, ended early": ("Transfer-Encoding: chunked", chunk(BODY[:200_000]) + chunk(b"")),
}


@pytest.mark.parametrize("cut", CUT_BODIES)
def test_a_body_that_was_cut_short_is_refused(site, cut):
    before = run_count(site)
    answer = post_by_hand(site, *CUT_BODIES[cut])
    assert answer.startswith(b"HTTP/1.1 400")
    assert b"cut short" in answer
    assert run_count(site) == before


def test_a_whole_chunked_body_is_accepted(site):
    response = site.client.post(
        "projects/app/runs/", content=iter([BODY[:999], BODY[999:]]), headers={"Content-Type": MULTIPART}
    )
    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert original(site.client, response.json()) == profile(1, 300_000)


@embedded_only
def test_a_client_that_goes_silent_is_let_go(site):
    answer = post_by_hand(site, f"Content-Length: {len(BODY)}", BODY[:1000], hangs_up=False)
    assert answer.startswith(b"HTTP/1.1 408")
    assert b"HEARTH_MAX_SILENCE_SECONDS" in answer


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(site):
    answer = post_by_hand(site, f"Content-Length: {3000 * MB}", HEAD, hangs_up=False)
    assert answer.startswith(b"HTTP/1.1 413")
    assert b"HEARTH_MAX_UPLOAD_BYTES" in answer


def test_a_client_that_sends_all_before_it_listens_still_hears_the_refusal(site):
    client = http.client.HTTPConnection("127.0.0.1", site.port)
    client.request("POST", "/api/v1/projects/app/runs/", HEAD + bytes(50 * MB) + TAIL, {"Content-Type": MULTIPART})
    assert client.getresponse().status == 401
    client.close()


def zip_bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.h", bytes(30 * MB))
    # The same member many times over is what the bombs in the wild are.
    with zipfile.ZipFile(file, "a") as archive:
        archive.filelist *= 1000
        archive.comment = b"rewrite the directory"
    return file.getvalue()


def tar_bomb():
    member = tarfile.TarInfo("a.h")
    member.size = 8000 * MB
    return repeated(bytes(10 * MB), 800, member.tobuf())


def onion():
    content = profile(1)
    for _ in range(20):
        content = gzip.compress(content)
    return content


def laughs():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    return f'<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY e0 "ha">{entities}]>{FLAME_SVG}<g>&e10;</g></svg>'.encode()


DEEP = 100_000
BOMBS = {
    "20 GB of zeros": lambda: repeated(bytes(10 * MB), 2000),
    "20 GB of blank lines": lambda: repeated(b"\n" * (10 * MB), 2000),
    "layers of gzip": onion,
    "zip": zip_bomb,
    "tar": tar_bomb,
    "XML entities": laughs,
    "deep XML": lambda: FLAME_SVG.encode() + b"<g>" * DEEP + b"</g>" * DEEP + b"</svg>",
    "deep JSON": lambda: b"[" * DEEP + b"]" * DEEP,
    "deep trace": lambda: (
        b'{"traceEvents":[{"ph":"X","name":"a","args":' + b'{"a":' * DEEP + b"1" + b"}" * DEEP + b"}]}"
    ),
    "1 GB line": lambda: repeated(b"a" * (10 * MB), 100),
    "1 GB line of stacks": lambda: repeated(b"a;" * (5 * MB), 100, b"main;f 1\n" * 100),
    "1 GB line of HLO": lambda: repeated(
        b"a" * (10 * MB), 100, b"HloModule m\n\nENTRY e {\n  ROOT c = f32[] constant("
    ),
    "1 GB JSON string": lambda: repeated(b"a" * (10 * MB), 100, b'{"traceEvents":[{"ph":"X","name":"'),
}


@embedded_only
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_by_its_reader_or_the_memory_cap(site, bomb):
    artifact = ended_run(site.client, send(site.client, BOMBS[bomb](), name="bomb")["id"])["artifacts"][0]
    print(artifact["error"])
    assert artifact["status"] == "failed"
    for last_resort in ("HEARTH_MAX_JOB_SECONDS", "fault of its own", "ended suddenly"):
        assert last_resort not in artifact["error"]


@embedded_only
def test_a_job_past_its_memory_fails_and_names_the_limit(site):
    events = repeated(b'{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":1},' * 200_000, 85, b'{"traceEvents":[')
    (artifact,) = ended_run(site.client, send(site.client, events, name="trace.json")["id"])["artifacts"]
    assert "(HEARTH_MAX_JOB_MEMORY_BYTES)" in artifact["error"]


# Real ids most of the time, or every request would end at a 404.
CONFIGURATION = """
[dictionaries]
slugs = {{ values = ["app"] }}
runs = {{ values = ["{run}"] }}
artifacts = {{ values = ["{artifact}"] }}
extensions = {{ values = ["svg", "folded"] }}

[parameters]
"path.slug" = {{ dictionary = "slugs", probability = 0.9 }}
"path.run_id" = {{ dictionary = "runs", probability = 0.8 }}
"path.head_id" = {{ dictionary = "artifacts", probability = 0.8 }}
"path.base_id" = {{ dictionary = "artifacts", probability = 0.8 }}
"path.extension" = {{ dictionary = "extensions", probability = 0.8 }}
"""


def test_schemathesis_gets_no_server_error(site, tmp_path):
    logged = len(site.log.read_text())
    run = ended_run(site.client, send(site.client, profile(1))["id"])
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(run=run["id"], artifact=run["artifacts"][0]["id"]))
    options = f"--seed 1 --phases fuzzing --checks not_a_server_error --max-examples {150 if FULL_SIZE else 10}"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/v1/schema/", *options.split()]
    command += ["--suppress-health-check", "all", "--header", f"Authorization: Bearer {site.secret}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    print(done.stdout[-1500:])
    site.wait_until_idle()
    assert '"level": "error"' not in site.log.read_text()[logged:]


def test_many_clients_upload_at_once_and_pages_still_answer(site):
    clients, size = (50, 20 * MB) if FULL_SIZE else (24, 2 * MB)
    stacks, waits = profile(2, size), []

    def upload(number):
        return send(site.client, profile(number) + stacks, branch="topic")

    with ThreadPoolExecutor(clients) as pool:
        sending = [pool.submit(upload, number) for number in range(clients)]
        while not all(each.done() for each in sending):
            answers = site.http.get("/accounts/login/"), site.client.get("projects/app/runs/?branch=none")
            waits += [answer.raise_for_status().elapsed.total_seconds() for answer in answers]
            time.sleep(0.1)
    print(f"{len(waits)} pages answered, in {sorted(waits)[len(waits) // 2]:.2f} s, and at worst {max(waits):.2f} s.")
    for number, each in enumerate(sending):
        assert original(site.client, each.result()) == profile(number) + stacks
        assert ended_run(site.client, each.result()["id"])["status"] == "done"


def test_a_large_upload_and_its_download_leave_the_web_process_small(site):
    blocks, sent, received = 1000 if FULL_SIZE else 150, hashlib.sha256(), hashlib.sha256()
    processes, peaks, ended = site.part("web").children(), [], threading.Event()

    def body():
        yield HEAD
        noise = os.urandom(MB)  # it repeats too seldom for a stored chunk to shrink by much
        for number in range(blocks):
            sent.update(block := noise[number:] + noise[:number])
            yield block
        yield TAIL

    def watch():
        while not ended.wait(0.02):
            peaks.append(max(process.memory_info().rss for process in processes))

    threading.Thread(target=watch, daemon=True).start()
    run = site.client.post(
        "projects/app/runs/", content=body(), headers={"Content-Type": MULTIPART}, timeout=900
    ).json()
    with site.client.stream("GET", f"artifacts/{run['artifacts'][0]['id']}/original/") as download:
        for block in download.iter_bytes():
            received.update(block)
    ended.set()
    print(f"The web process went from {peaks[0] / MB:.0f} MB to at most {max(peaks) / MB:.0f} MB.")
    assert received.digest() == sent.digest()
    assert max(peaks) < 200 * MB
    eventually(lambda: not any("scratch" in file.path for process in processes for file in process.open_files()), 5)
