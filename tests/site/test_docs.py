"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import subprocess

import click
import pytest

from profiler_site.cli import hearth as cli
from profiler_site.demo.headers import engine_sources
from profiler_site.demo.modules import ranking_model
from profiler_site.demo.profiles import cpu_profile
from tests.servers import HEARTH, ROOT, Server

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_lines(page):
    blocks = re.findall(r"^ *```\w*\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [line.strip() for block in blocks for line in block.replace("\\\n", " ").splitlines()]


def test_the_commands_of_the_readme_and_the_references_run(tmp_path, need):
    need("curl")
    files = {f"runs/{seed}.folded": cpu_profile(seed, sorts_keys=False, copies_cart=False) for seed in range(12)}
    files |= dict.fromkeys(["before.folded", "after.folded", "perf.txt"], files["runs/0.folded"])
    files |= {"model.hlo": ranking_model(has_barrier=False), "engine.zip": engine_sources(item_has_patterns=False)}
    (tmp_path / "runs").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    pages = [ROOT / name for name in ("README.md", "docs/api.md", "docs/cli.md")]
    commands = [line for page in pages for line in code_lines(page) if line.startswith(("hearth ", "curl "))]
    assert len(commands) > 10
    with Server(tmp_path) as server:
        env = server.env | {"HEARTH_URL": server.url, "HEARTH_TOKEN": server.token(), "SHA": "abc123"}
        for command in commands:
            script = f'hearth() {{ {shlex.join(HEARTH)} "$@"; }}; {command}'
            done = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_in_a_page_exists(page):
    context = click.Context(cli)
    for line in code_lines(page):
        for arguments in re.findall(r"(?:^|[-:&|;] |\$\()hearth ([a-z][^#|;&]*)", line):
            command, words = cli, arguments.split()
            while isinstance(command, click.Group):
                command = command.get_command(context, words.pop(0))
                assert command, line
            known = {flag for parameter in command.params for flag in parameter.opts}
            used = {word.partition("=")[0] for word in words if word.startswith("--")}
            assert command.name == "manage" or used <= known, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_in_a_page_leads_to_a_file(page):
    targets = re.findall(r"(?:\]\(|src=\"|srcset=\")(?!https?:|#)([^)#\"]+)", re.sub(r"`[^`]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
