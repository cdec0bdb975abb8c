"""Every `hearth` and `curl` command in the manual's code blocks runs, and its links lead somewhere."""

import re
import shlex
import subprocess

import click
import pytest
from click.testing import CliRunner

from hearth.ci.systems import SYSTEMS
from profiler_site.cli import hearth as cli
from tests.servers import HEARTH, ROOT, Server, accepts, ended_run, eventually
from tests.site.manual_files import FILES, write_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"(?:[$-] )?(?:\S*/)?((?:hearth|curl) .*)")
HALVES = ("hearth web", "hearth worker")
ON_A_NEW_FOLDER = ("hearth restore", "hearth demo")  # the example would keep the worker busy
# These start no Django, so they can run in this process, which is many times quicker.
CLIENT_COMMAND = re.compile(r"hearth (info|render|diff|check|upload|build|includes)\b[^|>]*")
PROGRAMS = {"curl ": "curl", "hearth includes capture": "g++"}
POSTGRES_URL = re.compile(r"postgresql://\S+")
OUTSIDE_CI = dict.fromkeys([*SYSTEMS, "GITHUB_STEP_SUMMARY"])


def code_lines(page):
    blocks = re.findall(r"^ *```\w*\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [line.strip() for block in blocks for line in block.replace("\\\n", " ").splitlines()]


def commands_of(page):
    found = filter(None, map(COMMAND.fullmatch, code_lines(page)))
    return list(dict.fromkeys(match[1].partition(" # ")[0].strip() for match in found))


ALL_COMMANDS = [command for page in PAGES for command in commands_of(page)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server that the manual's own `hearth web` and `hearth worker` started, with the variables that pages use."""
    server = Server(tmp_path_factory.mktemp("site"))
    token = server.token()
    starts = [command.replace("8000", str(server.port)) for command in ALL_COMMANDS if command.startswith(HALVES)]
    processes = [server.spawn(*shlex.split(command)[1:]) for command in starts]
    try:
        eventually(lambda: accepts(server.port))
        with server.api(token) as api:
            sent = api.post("projects/app/runs/", files={"file": ("first.folded", FILES["cpu.folded"])})
            run = ended_run(api, sent.json()["id"])
        server.variables = {"HEARTH_URL": server.url, "HEARTH_TOKEN": token, "SHA": "abc123", "seconds": "1.5"}
        server.variables |= {"RUN": run["id"], "ARTIFACT": run["artifacts"][0]["id"]}
        yield server
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait(60)


def in_shell(site, script):
    done = subprocess.run(["bash", "-c", script], env=site.env | site.variables, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def run(site, command, folder):
    if CLIENT_COMMAND.fullmatch(command):
        words = in_shell(site, f"printf '%s\\n' {command}").splitlines()[1:]
        done = CliRunner().invoke(cli, words, env=site.variables | OUTSIDE_CI, standalone_mode=False)
        assert (done.exception, done.return_value or 0) == (None, 0), f"{command}\n{done.output}"
        return
    command = command.replace("/backups/", f"{folder}/")
    if command.startswith(ON_A_NEW_FOLDER):
        command += f" --data {folder}/new-data"
    in_shell(site, f'set -o pipefail; hearth() {{ {shlex.join(HEARTH)} "$@"; }}; {command}')


def test_the_move_to_postgresql_runs(site, postgres, tmp_path):
    (command,) = filter(POSTGRES_URL.search, ALL_COMMANDS)
    run(site, POSTGRES_URL.sub(postgres.new_database(), command), tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, site, need, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, commands_of(page)))
    for command in commands_of(page):
        for start, program in PROGRAMS.items():
            if command.startswith(start):
                need(program)
        if not command.startswith(HALVES) and not POSTGRES_URL.search(command):
            assert "://" not in command, "A page names the server as $HEARTH_URL, so that this test reaches its own."
            run(site, command, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_a_sentence_names_exists(page):
    context = click.Context(cli)
    for arguments in re.findall(r"`hearth ([a-z][^`]*)`", page.read_text()):
        command, words = cli, arguments.split()
        while isinstance(command, click.Group) and words:
            command = command.get_command(context, words.pop(0))
            assert command, arguments
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert command.name == "manage" or set(re.findall(r"(?<![\w-])--[\w-]+", arguments)) <= known, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_in_a_page_leads_to_a_file(page):
    targets = re.findall(r"(?:\]\(|src=\"|srcset=\")(?!https?:|#)([^)#\"]+)", re.sub(r"`[^`]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
