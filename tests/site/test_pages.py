"""Every kind of page in Chromium, full of hostile names: no script runs, nothing overflows, and axe finds no fault."""

import io
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe

from profiler_site.demo.modules import ranking_model
from tests.servers import Server, ended_run

HOSTILE = "<img src=x onerror=alert(1)>'|=cmd()</script><b id=injected>"
WIDE, NARROW = {"width": 1440, "height": 900}, {"width": 390, "height": 800}
OVERFLOWING = """() => document.documentElement.scrollWidth <= innerWidth ? [] : [
  [...document.querySelectorAll("body *:not(.scrolls *)")]
    .findLast((each) => each.getBoundingClientRect().right > innerWidth)?.outerHTML.slice(0, 120)
]"""


def hostile_files(step):
    sources = io.BytesIO()
    with zipfile.ZipFile(sources, "w") as archive:
        header = HOSTILE.replace("/", "") + ".h"
        archive.writestr("main.cpp", f'#include "{header}"\n' if step else "int main() {}\n")
        archive.writestr(header, f"// {HOSTILE}\nint x;\n" * 5000)
    return {
        "cpu": f'main;{HOSTILE}"\x1b[31m {100 + 900 * step}\nmain;other 1000\n'.encode(),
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
    project_pages = [
        "",
        "runs/",
        "alerts/",
        "shares/",
        "settings/",
        "members/",
        "tokens/",
        "audit/",
        "checks/",
        "jobs/",
    ]
    return [
        *(f"/p/app/{name}" for name in [*project_pages, "retention/", "series/1/"]),
        *("/", "/p/empty/", "/search/?q=img", "/server/people/", "/accounts/password/change/", "/nowhere/"),
        f"/runs/{head['id']}/",
        f"/runs/{base['id']}/diff/{head['id']}/",
        site.link.removeprefix(site.url),
        *(f"/artifacts/{artifact['id']}/" for artifact in head["artifacts"]),
        *(
            f"/artifacts/{old['id']}/diff/{new['id']}/"
            for old, new in zip(base["artifacts"][:3], head["artifacts"], strict=False)
        ),
    ]


@pytest.mark.parametrize(("scheme", "size"), [("light", WIDE), ("dark", NARROW)], ids=["light-wide", "dark-narrow"])
def test_pages_keep_names_as_text_fit_the_screen_and_pass_axe(site, page, scheme, size):
    assert [artifact["status"] for artifact in site.runs[1]["artifacts"]] == ["done", "done", "done", "failed"]
    site.sign_in(page)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size(size)
    faults = []
    page.on("console", lambda line: line.type == "error" and "/nowhere/" not in page.url and faults.append(line.text))
    for path in paths_of(site):
        page.goto(site.url + path)
        page.wait_for_selector("body:not(:has(.busy, #viewer:not([data-ready])))")
        violations = Axe().run(page).response["violations"]
        faults += [(path, each["id"]) for each in violations if each["impact"] in ("serious", "critical")]
        faults += [(path, "markup")] * page.locator("#injected, img[src=x], u").count()
        faults += [(path, "too wide", element) for element in page.evaluate(OVERFLOWING)]
    assert not faults, "\n".join(map(str, faults))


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
