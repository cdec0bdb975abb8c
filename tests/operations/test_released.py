"""What a released Hearth stored still opens. Each backup here was made by the commit that names it.

It holds six runs of the example's files. The last has a regression of each kind, and the link /s/share_released/.
"""

from pathlib import Path

import httpx
import pytest

from tests.servers import Server

BACKUPS = sorted(Path(__file__).with_name("released").glob("*.backup"))


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda backup: backup.stem)
def test_its_runs_open_compare_and_keep_their_verdict(backup, tmp_path):
    server = Server(tmp_path)
    server.command("restore", backup, check=True)
    with server, server.api(server.token()) as api:
        head, base, *_ = api.get("projects/app/runs/").json()["results"]
        verdict = api.get(f"runs/{head['id']}/check/").json()
        assert [each["verdict"] for each in verdict["artifacts"]] == ["regressed"] * 3
        assert "sort_keys" in [culprit["name"] for culprit in verdict["culprits"]]
        for old, new in zip(base["artifacts"], head["artifacts"], strict=True):
            for path in (f"{new['id']}/info/", f"{old['id']}/diff/{new['id']}/"):
                assert api.get(f"artifacts/{path}").raise_for_status().json()["kind"] == new["kind"]
            shared = f"{server.url}/s/share_released/{new['id']}/view/first"
            assert httpx.get(shared, timeout=120, trust_env=False).raise_for_status().content
