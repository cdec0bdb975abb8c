import logging
import re

import pytest

from hearth import limits
from hearth.units import format_value
from hearth.web.logs import Formatter
from profiler_site import environment
from tests.servers import ROOT, Server, free_port

DOCS = ROOT / "docs/settings.md"


def test_the_table_of_limits_is_the_one_in_the_code():
    """On a failure, paste the rows that it shows."""
    rows = [
        f"| `{limit.variable}` | {format_value(limit.default, limit.unit)} | {limit.subject} |"
        for limit in limits.all_limits()
    ]
    documented = [line for line in DOCS.read_text().splitlines() if line.startswith("| `HEARTH_MAX_")]
    assert sorted(documented) == sorted(rows)


def test_every_setting_is_documented():
    documented = set(re.findall(r"^\| `(\w+)` \|", DOCS.read_text(), re.MULTILINE))
    settings = {*environment.SERVER_SETTINGS, *environment.CLIENT_SETTINGS, *environment.BACKENDS}
    assert {name for name in documented if not name.startswith("HEARTH_MAX_")} == settings


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        (
            "HEARTH_PUBLC_URL",
            "https://example.com",
            "HEARTH_PUBLC_URL is not a setting. Did you mean HEARTH_PUBLIC_URL?",
        ),
        ("DATABSE_URL", "postgresql://a:hunter2@db/a", "Did you mean DATABASE_URL?"),
        ("DATABASE_URL", "mysql://a:hunter2@db/a", "DATABASE_URL must be a URL that starts with postgres://"),
        ("DATABASE_URL", "postgresql://a:hunter2@127.0.0.1:{port}/a", "Cannot use the database"),
        ("HEARTH_MAX_UPLOAD_BYTES", "2GB", "HEARTH_MAX_UPLOAD_BYTES must be a whole number"),
        ("HEARTH_ALLOW_PRIVATE_WEBHOOKS", "ture", "HEARTH_ALLOW_PRIVATE_WEBHOOKS must be one of"),
        ("HEARTH_SECRET_KEY_FILE", "missing", "HEARTH_SECRET_KEY_FILE"),
    ],
)
def test_a_mistyped_setting_stops_the_start_and_is_named(tmp_path, name, value, named):
    done = Server(tmp_path).command("serve", "--port", 0, env={name: value.format(port=free_port())}, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert named in done.stderr
    assert "hunter2" not in done.stderr


def test_what_other_programs_set_is_let_through(monkeypatch):
    for name in ("HEARTH_SERVICE_HOST", "HEARTH_PORT", "HEARTH_PORT_8000_TCP", "TEST_DATABASE_URL", "DATABASE_URI"):
        monkeypatch.setenv(name, "1")
    assert environment.refuse_mistyped_settings() is None


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        f"Bearer hearth_{'5ec12e7' * 6}",
        f"Service Unavailable: /s/share_{'5ec12e7' * 6}/",
        f"/welcome/link_{'5ec12e7' * 6}/",
        "/accounts/password/reset/key/1-5ec12e7/",
        "/accounts/oidc/sso/login/callback/?code=5ec12e7&state=5ec12e7",
        "Cannot connect to redis://:5ec12e7@cache:6379/0",
        "smtp://me@example.com:5ec12e7@mail",
        "postgresql://db/hearth?password=5ec12e7",
    ],
)
def test_a_secret_never_reaches_the_log(text, as_json):
    error = (ValueError, ValueError(text), None)
    line = Formatter(as_json).format(logging.makeLogRecord({"msg": text, "field": text, "exc_info": error}))
    assert (line.count("[secret]") >= 3, "5ec12e7" in line) == (True, False)
