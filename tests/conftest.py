import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.servers import POSTGRES_PATH, ROOT, Postgres, Redis, Server

pytest_plugins = ["tests.cast"]
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def need():
    """Finds a program. Without it the test skips, or fails where CI has promised to install everything."""

    def find(program, path=None):
        found = shutil.which(program, path=path)
        if not found:
            (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"{program} is not installed")
        return found

    return find


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the corpus in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def hearth():
    """Runs the real command: hearth("info", path) gives the finished process."""

    def run(*arguments, env=None, **keywords):
        command = [sys.executable, "-m", "profiler_site", *map(str, arguments)]
        environment = {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}
        return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300, **keywords)

    return run


@pytest.fixture(scope="module")
def browser(need):
    executable = need("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser):
    """A 1440x900 page. An uncaught script error or a breach of the CSP fails the test."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    page = context.new_page()
    page.set_default_timeout(60_000)
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    yield page
    context.close()
    assert errors == []


@pytest.fixture(scope="session")
def postgres(need):
    need("initdb", POSTGRES_PATH)
    running = Postgres()
    yield running
    running.stop()


@pytest.fixture(scope="module")
def redis(need):
    need("redis-server")
    running = Redis()
    yield running
    running.stop()


@pytest.fixture(scope="module", params=["embedded", "production"])
def backends(request):
    """The environment of each set-up, with a database of its own."""
    if request.param == "embedded":
        return {}
    database = request.getfixturevalue("postgres").new_database()
    return {"DATABASE_URL": database, "REDIS_URL": request.getfixturevalue("redis").url}


@pytest.fixture(scope="module")
def server(backends, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), backends) as running:
        yield running
