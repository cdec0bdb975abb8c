"""Every kind of page in Chromium, full of hostile names: no script runs, nothing overflows, and axe finds no fault."""

import io
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from profiler_site.demo.modules import ranking_model
from tests.servers import Server, ended_run

HOSTILE = "<img src=x onerror=alert(1)>'|=cmd()</script><b id=injected>"
LONG = "unbroken" * 12
WIDE, NARROW = {"width": 1440, "height": 900}, {"width": 390, "height": 800}
OVERFLOWING = """() => document.documentElement.scrollWidth <= innerWidth ? [] : [
  [...document.querySelectorAll("body *:not(.scrolls *)")]
    .findLast((each) => each.getBoundingClientRect().right > innerWidth)?.outerHTML.slice(0, 120)
]"""
# What is past a dialog's edge does not widen the page.
OVERFLOWING_DIALOGS = """() => [...document.querySelectorAll("dialog")].flatMap((dialog) => {
  dialog.showModal();
  const edge = dialog.getBoundingClientRect().right - parseFloat(getComputedStyle(dialog).paddingRight);
  const overflows = [...dialog.querySelectorAll("*")].some((each) => each.getBoundingClientRect().right > edge);
  dialog.close();
  return overflows ? [dialog.id] : [];
})"""


def hostile_files(step):
    sources = io.BytesIO()
    with zipfile.ZipFile(sources, "w") as archive:
        header = HOSTILE.replace("/", "") + ".h"
        archive.writestr("main.cpp", f'#include "{header}"\n' if step else "int main() {}\n")
        archive.writestr(header, f"// {HOSTILE}\nint x;\n" * 5000)
    return {
        f"cpu{LONG}": f'main;{HOSTILE}"\x1b[31m {100 + 900 * step}\nmain;other 1000\n'.encode(),
        "model": ranking_model(has_barrier=bool(step)).replace(b"dense_2", HOSTILE.encode()),
        "sources": sources.getvalue(),
        "broken": HOSTILE.encode(),
    }


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("pages")) as server, server.api(server.token("app", "--name", HOSTILE)) as api:
        runs = []
        for step in (0, 1):
            files = [("file", (f"{name} <u>'.txt", content)) for name, content in hostile_files(step).items()]
            fields = {"commit": f"{step}{HOSTILE}", "label": f"{HOSTILE}=x", "pull_request": HOSTILE * step}
            fields["branch"] = HOSTILE if step else "main"
            runs.append(ended_run(api, api.post("projects/app/runs/", files=files, data=fields).json()["id"]))
        server.token("empty")
        server.runs, server.link = runs, api.post("shares/", json={"run": runs[1]["id"]}).json()["url"]
        yield server


def paths_of(site):
    base, head = site.runs
    return [
        *(f"/p/app/{name}" for name in ("", "runs/", "alerts/", "shares/", "series/1/", "series/1/row/?name=other")),
        *(f"/p/app/{name}/" for name in ("settings", "members", "tokens", "audit", "checks", "jobs")),
        "/p/app/retention/?other_days=1",
        *(f"/server/{name}/" for name in ("people", "jobs", "audit")),
        *(f"/accounts/{name}/" for name in ("password/change", "password/reset")),
        *("/", "/p/empty/", "/search/?q=img", "/nowhere/"),
        f"/runs/{head['id']}/",
        f"/runs/{base['id']}/diff/{head['id']}/",
        site.link.removeprefix(site.url),
        *(f"/artifacts/{artifact['id']}/" for artifact in head["artifacts"]),
        *(
            f"/artifacts/{old['id']}/diff/{new['id']}/"
            for old, new in zip(base["artifacts"][:3], head["artifacts"], strict=False)
        ),
    ]


def faults_of(page):
    page.wait_for_selector("body:not(:has(.busy, #viewer:not([data-ready])))")
    violations = Axe().run(page).response["violations"]
    return [
        *(each["id"] for each in violations if each["impact"] in ("serious", "critical")),
        *["markup"] * page.locator("#injected, img[src=x], u").count(),
        *(f"too wide: {element}" for element in page.evaluate(OVERFLOWING) + page.evaluate(OVERFLOWING_DIALOGS)),
    ]


@pytest.mark.parametrize(("scheme", "size"), [("light", WIDE), ("dark", NARROW)], ids=["light-wide", "dark-narrow"])
def test_pages_keep_names_as_text_fit_the_screen_and_pass_axe(site, page, scheme, size):
    assert [artifact["status"] for artifact in site.runs[1]["artifacts"]] == ["done", "done", "done", "failed"]
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size(size)
    faults = []
    page.on("console", lambda line: line.type == "error" and "/nowhere/" not in page.url and faults.append(line.text))

    def visit(url):
        page.goto(url)
        faults.extend((url, fault) for fault in faults_of(page))

    site.sign_in(page)
    page.goto(f"{site.url}/p/app/members/")
    page.get_by_label("Email", exact=True).fill(f"{scheme}{LONG[:55]}@example.com")
    page.get_by_role("button", name="Create invitation link").click()
    invitation = page.locator(".copyable pre").text_content()
    for path in paths_of(site):
        visit(site.url + path)
    page.context.clear_cookies()
    visit(invitation)
    visit(f"{site.url}/accounts/login/")
    assert not faults, "\n".join(map(str, faults))


def test_a_runs_verdict_is_in_its_title_and_in_the_list(site, page):
    site.sign_in(page)
    page.goto(site.runs[1]["url"])
    expect(page.locator("h1")).to_contain_text("1 failed, 2 regressed, 1 inconclusive")
    with site.api(site.token("list")) as api:
        for step in (0, 1):
            fields = {"commit": f"c{step}", "pull_request": "7" * step}
            sent = api.post("projects/list/runs/", files={"file": ranking_model(has_barrier=bool(step))}, data=fields)
            api.get(f"runs/{ended_run(api, sent.json()['id'])['id']}/check/").raise_for_status()
    page.goto(f"{site.url}/p/list/runs/")
    expect(page.locator("#runs tbody tr").first).to_contain_text("regressed")
    compare = page.get_by_role("button", name="Compare")
    page.get_by_label("Compare c0").check()
    expect(compare).to_be_disabled()
    page.get_by_label("Compare c1").check()
    expect(compare).to_be_enabled()


def test_a_link_opens_at_the_view_that_was_on_screen(site, page):
    site.sign_in(page)
    page.goto(site.runs[1]["artifacts"][0]["url"] + "#page-pane=summary")
    page.locator("#summary").get_by_role("link", name="other").click()
    assert page.locator("#viewer").is_visible()
    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name="Create link").click()
    link = page.wait_for_selector("#share .copyable:not([hidden]) pre").text_content()
    page.context.clear_cookies()
    page.goto(link)
    page.wait_for_selector("#viewer[data-ready]")
    assert page.url.endswith("#select=other")
    assert page.locator("#viewer a[href^='/p/']").count() == 0
    page.keyboard.press("?")
    assert "List the keys" in page.get_by_role("dialog").text_content()


def test_a_viewer_says_when_the_session_has_ended(site, page):
    site.sign_in(page)
    page.goto(site.runs[1]["artifacts"][1]["url"])
    page.wait_for_selector("#viewer[data-ready]")
    page.context.clear_cookies()
    page.get_by_role("button", name="Tables").click()
    expect(page.locator("#viewer").get_by_role("alert")).to_contain_text("signed out")


def test_a_dropped_folder_arrives_as_one_header_set(site, page, tmp_path):
    deep = tmp_path / "lib" / ("long" * 30)
    deep.mkdir(parents=True)
    (deep / "é.h").write_text("int x;\n")
    (tmp_path / "lib/a.cpp").write_text(f'#include "{deep.name}/é.h"\n')
    site.token("dropped")
    site.sign_in(page)
    page.goto(f"{site.url}/p/dropped/")
    browser_input = page.context.new_cdp_session(page)
    drag = {"x": 700, "y": 300, "data": {"items": [], "files": [str(tmp_path / "lib")], "dragOperationsMask": 1}}
    for step in ("dragEnter", "dragOver", "drop"):
        browser_input.send("Input.dispatchDragEvent", {"type": step, **drag})
    page.wait_for_selector("#viewer[data-ready]")
    info = page.request.get(page.url.replace("/artifacts/", "/api/v1/artifacts/").partition("#")[0] + "info/").json()
    assert (info["files"], info["edges"], info["external"]) == (2, 1, 0)


@pytest.mark.parametrize("path", ["/p/app/", "/p/app/runs/"])
def test_a_page_refreshes_itself_only_while_workers_are_busy(upload, person, project, path):
    member = person(project)
    upload(wait=False)
    assert f'hx-get="{path}"' in member.get(path).text
    upload()
    assert "hx-get" not in member.get(path).text
