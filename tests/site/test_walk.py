"""A newcomer's first minutes, in Chromium, against `hearth serve`."""

import json
import re
import socket

import pytest
from playwright.sync_api import expect

from profiler_site.demo.headers import engine_sources
from profiler_site.demo.modules import ranking_model
from tests.servers import PASSWORD, ended_run

FIRST_COMPILATION_MS = 180_000
expect.set_options(timeout=30_000)


def perf_script(encode_samples):
    def sample(number, leaf):
        frames = "".join(f"\t    55d0c0de{at:04x} {name}+0x1f (/srv/app)\n" for at, name in enumerate([leaf, "main"]))
        return f"app  4242 {100 + number / 100:.6f}:   10000000 cpu-clock: \n{frames}\n"

    leaves = ["parse_request"] * 60 + ["encode_json"] * encode_samples
    return "".join(sample(number, leaf) for number, leaf in enumerate(leaves)).encode()


def drop(page, name, content):
    make = """([name, bytes]) => {
      const dropped = new DataTransfer();
      dropped.items.add(new File([new Uint8Array(bytes)], name));
      return dropped;
    }"""
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(make, [name, list(content)])})


def expect_picture(page):
    outcome = page.locator("#viewer[data-ready], main [role=alert]:visible").first
    expect(outcome).to_be_visible(timeout=FIRST_COMPILATION_MS)
    assert outcome.get_attribute("data-ready"), outcome.text_content()
    expect(page.locator("#viewer :is(canvas, svg):visible").first).to_be_visible()


@pytest.fixture(scope="module")
def admin_cookies(server, browser):
    page = browser.new_page()
    page.goto(re.search(r"http://\S+/welcome/\S+", server.log.read_text())[0])
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_text("Drop a profile")).to_be_visible()
    cookies = page.context.cookies()
    page.close()
    return cookies


@pytest.mark.parametrize(
    ("filename", "before", "after", "cause"),
    [
        ("perf.txt", perf_script(40), perf_script(90), "encode_json"),
        ("model.hlo", ranking_model(has_barrier=False), ranking_model(has_barrier=True), "cop"),
        ("src.zip", engine_sources(item_has_patterns=False), engine_sources(item_has_patterns=True), "item.h:4"),
    ],
    ids=["profile", "hlo", "includes"],
)
def test_drop_send_compare_and_share(server, admin_cookies, page, filename, before, after, cause):
    project = filename.partition(".")[0]
    token = server.token(project)
    page.context.add_cookies(admin_cookies)
    page.goto(f"{server.url}/p/{project}/")
    drop(page, filename, before)
    expect_picture(page)

    with server.api(token) as api:
        sent = api.post(f"projects/{project}/runs/", files={"file": (filename, after)}, data={"commit": "b2b2b2"})
        assert sent.status_code == 202
        assert ended_run(api, sent.json()["id"])["status"] == "done"

    page.get_by_role("link", name="Runs").click()
    for box in (0, 1):
        page.locator("[name=run]").nth(box).check()
    page.get_by_role("button", name="Compare").click()
    expect_picture(page)
    expect(page.locator("h1")).to_contain_text(cause)

    page.locator(".answer").get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Create link").click()
    expect(page.locator("#share pre")).to_contain_text("/s/")
    link = page.locator("#share pre").text_content()
    page.context.clear_cookies()
    page.goto(link)
    expect_picture(page)
    expect(page.locator("h1")).to_contain_text(cause)
    page.goto(f"{server.url}/p/{project}/")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_download_is_of_the_metric_on_screen(server, admin_cookies, page):
    server.token("metrics")
    page.context.add_cookies(admin_cookies)
    page.goto(f"{server.url}/p/metrics/")
    drop(page, "pair.txt", b"main;work 3 5\nmain;rest 7 11\n")
    expect_picture(page)
    page.get_by_label("Metric", exact=True).select_option("before")
    page.get_by_text("Download", exact=True).click()
    expect(page.get_by_role("link", name="Export as .folded")).to_have_attribute("href", re.compile("metric=before"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as .folded").click()
    assert download.value.path().read_text() == "main;rest 7\nmain;work 3\n"


def test_the_upload_command_sends_files_and_folders_once(server, tmp_path):
    (tmp_path / "cpu.txt").write_bytes(perf_script(10))
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/a.h").write_text('#include "b.h"\n')
    (tmp_path / "lib/b.h").write_text("int b;\n")
    arguments = ["upload", "cpu.txt", "lib", "--project", "cli", "--key", "7", "--wait", "--format", "json"]
    env = {"HEARTH_TOKEN": server.token("cli")}
    first, again = (server.command(*arguments, env=env, cwd=tmp_path) for _ in range(2))
    assert (first.returncode, "new series" in first.stderr) == (0, True), first.stderr
    run = json.loads(again.stdout)
    assert run == json.loads(first.stdout)
    assert [(each["name"], each["kind"]) for each in run["artifacts"]] == [("cpu", "profile"), ("lib", "includes")]


def test_the_upload_command_explains_a_failure_in_one_line(server):
    arguments = ["upload", "-", "--project", "cli", "--wait"]
    refused = server.command(*arguments, env={"HEARTH_TOKEN": "wrong"}, input="a 1")
    assert (refused.returncode, refused.stderr.count("\n"), "token is unknown" in refused.stderr) == (2, 1, True)
    unreadable = server.command(*arguments, env={"HEARTH_TOKEN": server.token("cli")}, input="")
    assert (unreadable.returncode, "Found an empty file" in unreadable.stderr) == (2, True)


def test_the_upload_command_takes_the_machines_name_off_a_trace(server, tmp_path):
    name = f"{socket.gethostname()}.trace.json.gz"
    (tmp_path / name).write_text("main;work 1\n")
    env = {"HEARTH_TOKEN": server.token("hosts")}
    done = server.command("upload", name, "--project", "hosts", "--format", "json", env=env, cwd=tmp_path)
    assert json.loads(done.stdout)["artifacts"][0]["name"] == "trace"
