"""Real processes on loopback: Hearth, PostgreSQL and Redis."""

import glob
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent
# CI points this at a wheel that it installed outside the checkout.
HEARTH = (
    [os.environ["INSTALLED_HEARTH"]] if "INSTALLED_HEARTH" in os.environ else [sys.executable, "-m", "profiler_site"]
)
SEARCH_PATH = {} if "INSTALLED_HEARTH" in os.environ else {"PYTHONPATH": str(ROOT)}
POSTGRES_PATH = os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])  # noqa: PTH207
PASSWORD = "correct horse battery"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=180):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} did not come true in {seconds} s"
        time.sleep(0.05)
    return value


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="hearth-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.run("initdb", "-D", "data", "-U", "hearth", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.control("start")

    def run(self, program, *arguments):
        command = [shutil.which(program, path=POSTGRES_PATH), *map(str, arguments)]
        subprocess.run(command, check=True, cwd=self.folder, user=self.user, stdout=subprocess.DEVNULL)

    def control(self, action, mode="immediate"):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1"
        self.run("pg_ctl", action, "-w", "-D", "data", "-l", "log", "-m", mode, "-o", options)

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self.run("createdb", "-h", "127.0.0.1", "-p", self.port, "-U", "hearth", name)
        return f"postgresql://hearth@127.0.0.1:{self.port}/{name}"

    def stop(self):
        self.control("stop")
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.port = free_port()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        self.url = f"redis://127.0.0.1:{self.port}/0"
        eventually(lambda: accepts(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


class Server:
    """`hearth serve` with its own data folder. Use it in a `with` block."""

    def __init__(self, folder, env=None, arguments=()):
        self.folder, self.port, self.arguments = Path(folder), free_port(), arguments
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.folder / "log"
        self.env = {**os.environ, **SEARCH_PATH, "HEARTH_DATA": str(self.folder / "data"), **(env or {})}
        self.folder.mkdir(exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def spawn(self, *arguments):
        with self.log.open("ab") as log:
            command = [*HEARTH, *map(str, arguments)]
            return subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)

    def start(self):
        self.process = self.spawn("serve", "--port", self.port, *self.arguments)
        eventually(lambda: accepts(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        httpx.get(f"{self.url}/healthz", timeout=120, trust_env=False).raise_for_status()

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def command(self, *arguments, env=None, **keywords):
        environment = {**self.env, "HEARTH_URL": self.url, **(env or {})}
        keywords = {"cwd": self.folder, "timeout": 300, "capture_output": True, "text": True, **keywords}
        return subprocess.run([*HEARTH, *map(str, arguments)], env=environment, **keywords)

    def token(self, project="app", *arguments):
        return self.command("token", "create", "--project", project, *arguments, check=True).stdout.strip()

    def api(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=120, trust_env=False)

    def sign_in(self, page, email="admin@example.com"):
        """As an admin, who is made on the first call."""
        if not hasattr(self, "admin"):
            self.admin = self.command(
                "user", "create", email, "--admin", "--password-stdin", input=PASSWORD, check=True
            )
        page.goto(f"{self.url}/accounts/login/")
        page.fill("[name=login]", email)
        page.fill("[name=password]", PASSWORD)
        page.get_by_role("button", name="Sign in", exact=True).click()
        page.wait_for_url(f"{self.url}/")


def ended_run(api, run_id):
    def ended():
        run = api.get(f"runs/{run_id}/").raise_for_status().json()
        return run["status"] in ("done", "failed") and run

    return eventually(ended)
