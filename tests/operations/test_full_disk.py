"""The data folder is a small disk of its own, mounted where only the server sees it."""

import contextlib
import os
import subprocess
from pathlib import Path

import psycopg
import pytest

from tests.operations.watched import MB, WatchedServer, original, profile, send
from tests.servers import HEARTH, ended_run

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
ON_A_SMALL_DISK = """
mkdir "$HEARTH_DATA" && mount -t tmpfs -o size=60m none "$HEARTH_DATA" || exit
"$@" token create --project app > token && exec "$@" serve --port $PORT
"""
REFUSE_CHUNKS = """
CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
CREATE TRIGGER no_room BEFORE INSERT ON runs_chunk FOR EACH ROW WHEN (NEW.position > 5) EXECUTE FUNCTION no_room();
"""


class CrampedServer(WatchedServer):
    def spawn(self, *_):
        with self.log.open("ab") as log:
            command = [*PRIVATE_MOUNTS, "sh", "-c", ON_A_SMALL_DISK, "sh", *HEARTH]
            return subprocess.Popen(
                command, env=self.env | {"PORT": str(self.port)}, cwd=self.folder, stdout=log, stderr=log
            )


def test_a_full_disk_refuses_uploads_clearly_and_harms_nothing(backends, tmp_path):
    if subprocess.run(["sh", "-c", " ".join([*PRIVATE_MOUNTS, "mount -t tmpfs none /mnt"])]).returncode:
        pytest.skip("this machine lets no test mount a disk of its own")
    with CrampedServer(tmp_path, backends) as site, site.api((tmp_path / "token").read_text().strip()) as api:
        kept = ended_run(api, send(api, profile(1, 2 * MB))["id"])
        site.wait_until_idle()
        before = site.metrics()

        def assert_refused(size):
            response = api.post("projects/app/runs/", files={"file": ("noise", os.urandom(size))})
            assert (response.status_code, "disk is full" in response.json()["detail"]) == (507, True)
            assert original(api, kept) == profile(1, 2 * MB)
            for figure in ("hearth_runs{project=app}", "hearth_stored_bytes{project=app}"):
                assert site.metrics()[figure] == before[figure]

        assert_refused(70 * MB)  # more than the spool can take
        if backends:
            # A stand-in: the error that PostgreSQL gives when a table's disk fills, in the middle of a file.
            with psycopg.connect(backends["DATABASE_URL"]) as database:
                database.execute(REFUSE_CHUNKS)
        assert_refused(35 * MB)  # it is spooled, and then the database has no room

        filler = Path(f"/proc/{site.process.pid}/root{site.env['HEARTH_DATA']}/filler")
        with contextlib.suppress(OSError):
            filler.write_bytes(bytes(60 * MB))
        assert_refused(1000)
        filler.unlink()
        assert ended_run(api, send(api, profile(2, 3 * MB))["id"])["status"] == "done"
