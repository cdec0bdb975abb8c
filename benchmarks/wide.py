"""Each kind through the command line, the API and the page, at three sizes. It needs Chromium on PATH.

The inputs are generated here, and no reader was tuned to them. Each cell is one run, as the server caches results.
"""

import io
import random
import shutil
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import HEARTH, Bench
from profiler_site.demo.modules import ranking_model
from tests.conftest import CHROMIUM_FLAGS
from tests.servers import Server, ended_run

COLUMNS = [
    *("input", "`info`", "`render`", "`diff`", "peak memory"),
    *("upload, until read", "API info", "API export", "API diff", "API check"),
    *("page", "diff page", "upload to picture"),
]


def folded(stacks: int, changed: bool) -> bytes:
    choose = random.Random(8)
    names = [f"service::module{number % 97}::Handler{number}::process" for number in range(stacks // 10)]
    lines, stack = [], ["main"]
    for number in range(stacks):
        stack = stack[: choose.randint(max(1, len(stack) - 6), min(len(stack), 28))]
        stack += choose.choices(names, k=choose.randint(1, 4))
        lines.append(f"{';'.join(stack)} {choose.randint(1, 40) * (3 if changed and number < stacks // 20 else 1)}\n")
    return "".join(lines).encode()


def module(instructions: int, changed: bool) -> bytes:
    choose = random.Random(8)
    widths = tuple(64 * choose.randint(1, 16) for _ in range(instructions // 9 + 1))
    return ranking_model(has_barrier=changed, widths=widths)


def headers(count: int, changed: bool) -> bytes:
    """Libraries of 50 headers, each of which builds on a few of its own and on an older library."""
    choose, content = random.Random(8), io.BytesIO()
    paths = [f"lib{number // 50}/part{number}.h" for number in range(count)]
    files = {}
    for number, path in enumerate(paths):
        own = paths[number - number % 50 : number]
        included = choose.sample(own, min(3, len(own))) or choose.sample(paths[: number // 2], min(2, number // 2))
        included += paths[-1:] if changed and number == 0 else []
        body = "".join(f"int step{number}_{line}(int value);\n" for line in range(100))
        files[f"include/{path}"] = "#pragma once\n" + "".join(f"#include <{each}>\n" for each in included) + body
    files |= {f"src/unit{number}.cpp": f"#include <{choose.choice(paths)}>\n" for number in range(count // 20 + 1)}
    with tarfile.open(fileobj=content, mode="w:gz", compresslevel=1) as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


INPUTS = [
    ("profile", "stacks", folded, (200, 10_000, 100_000)),
    ("HLO", "instructions", module, (100, 10_000, 100_000)),
    ("headers", "files", headers, (30, 1_000, 10_000)),
]


def run(bench: Bench) -> None:
    if not (chromium := shutil.which("chromium")):
        return bench.skip("every row", "chromium")
    print(f"| {' | '.join(COLUMNS)} |\n" + "|---" * len(COLUMNS) + "|")
    with Server(bench.scratch) as server, server.api(server.token()) as api, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS).new_page()
        page.set_default_timeout(300_000)
        server.sign_in(page)
        ended_run(api, api.post("projects/app/runs/", files={"file": ("warm", b"a 1")}).json()["id"])
        for kind, unit, generate, sizes in INPUTS:
            for size in sizes:
                base, head = (bench.scratch / side / f"{kind}-{size}" for side in ("base", "head"))
                for path in (base, head):
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(generate(size, path is head))
                title = f"{kind}, {size:,} {unit} ({head.stat().st_size / 1e6:.2g} MB)"
                cells = [title, *_commands(bench, base, head), *_on_the_server(api, page, base, head)]
                print(f"| {' | '.join(cells)} |", flush=True)
    return None


def _commands(bench: Bench, base: Path, head: Path) -> list[str]:
    once = Bench(bench.corpus, bench.scratch, repeats=1)
    commands = [("info", head), ("render", head, "-o", bench.scratch / "out.svg"), ("diff", base, head)]
    timings = [once.process([*HEARTH, *arguments]) for arguments in commands]
    return [*(f"{each.seconds:.2f}" for each in timings), f"{max(each.peak_bytes for each in timings) / 1e6:.0f} MB"]


def _on_the_server(api: httpx.Client, page: Page, base: Path, head: Path) -> list[str]:
    runs = []

    def upload(path: Path) -> None:
        with path.open("rb") as file:
            runs.append(api.post("projects/app/runs/", files={"file": file}).raise_for_status().json())

    def show(url: str) -> None:
        page.goto(url)
        page.wait_for_selector("#viewer[data-ready]")

    def seconds(action: Callable[[], object]) -> str:
        page.goto("about:blank")
        start = time.perf_counter()
        action()
        return f"{time.perf_counter() - start:.2f}"

    reading = seconds(lambda: (upload(base), ended_run(api, runs[0]["id"])))
    to_picture = seconds(lambda: (upload(head), show(runs[1]["artifacts"][0]["url"])))
    old, new = (run["artifacts"][0] for run in runs)
    paths = [f"artifacts/{new['id']}/{end}" for end in ("info/", "export.svg")]
    paths += [f"artifacts/{old['id']}/diff/{new['id']}/", f"runs/{runs[1]['id']}/check/"]
    requests = [seconds(lambda path=path: api.get(path).raise_for_status()) for path in paths]
    pages = [seconds(lambda url=url: show(url)) for url in (new["url"], f"{old['url']}diff/{new['id']}/")]
    return [reading, *requests, *pages, to_picture]
