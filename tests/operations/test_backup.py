"""The real commands on real databases."""

import contextlib
import io
import json
import random
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from operator import itemgetter

import pytest
from django.apps import apps
from hypothesis import given
from hypothesis import strategies as st

from hearth.errors import HearthError
from hearth.operations import backup_file
from hearth.operations.backup import LEFT_OUT
from hearth.operations.backup_file import End, Header, Table
from tests.operations.watched import MB, WatchedServer, original, profile, send
from tests.servers import Server, ended_run


def succeed(site, *arguments, **keywords):
    done = site.command(*arguments, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(site, *arguments):
    done = site.command(*arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def records_of(path):
    with path.open("rb") as file:
        return list(backup_file.read(file))


def tables_of(path):
    tables = {}
    for record in records_of(path):
        if isinstance(record, Table):
            rows, columns = tables.setdefault(record.model, []), record.columns
        elif isinstance(record, list):
            rows.append(dict(zip(columns, record, strict=True)))
    return tables


def rewrite(path, records):
    with path.open("wb") as file:
        backup_file.write(file, records)
    return path


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A stopped embedded server, with the backup that was made while uploads came in."""
    site = WatchedServer(tmp_path_factory.mktemp("source"))
    site.secret, site.backup, backed_up = site.token(), site.folder / "backup", threading.Event()
    with site, site.api(site.secret) as api, ThreadPoolExecutor(1) as background:
        fields = {"commit": "é'\"", "label": "os=\\u0000", "measure": "cpu=1e-7", "time": "2026-01-02T03:04:05.678901Z"}
        site.run = ended_run(api, send(api, profile(1, 3 * MB), **fields)["id"])
        site.share = api.post("shares/", json={"run": site.run["id"]}).json()["url"].removeprefix(site.url)

        def keep_uploading():
            for number in range(2, 1000):
                send(api, profile(number, number % 5 * MB // 3))
                if backed_up.wait(0.1):
                    return

        uploading = background.submit(keep_uploading)
        succeed(site, "backup", site.backup)
        backed_up.set()
        uploading.result()
    return site


def test_it_holds_the_tables_of_every_app_and_no_session(source):
    models = {model._meta.label_lower for model in apps.get_models(include_auto_created=True)}
    assert tables_of(source.backup).keys() == models - set(LEFT_OUT)
    assert source.backup.stat().st_mode & 0o077 == 0
    assert source.secret not in str(records_of(source.backup))


def test_a_team_grows_from_sqlite_to_postgresql_and_can_go_back(source, postgres, redis, tmp_path):
    grown = WatchedServer(tmp_path / "grown", {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url})
    assert "Restored 1 project and " in succeed(grown, "restore", source.backup)
    piped = succeed(grown, "backup", "-", text=False)
    back = Server(tmp_path / "back")
    succeed(back, "restore", "-", input=piped, text=False)
    succeed(back, "backup", tmp_path / "again")
    assert "all match their hashes" in succeed(back, "verify")

    def comparable(path):
        # PostgreSQL keeps a JSON object's keys in an order of its own.
        tables = tables_of(path)
        for label, rows in tables.items():
            fields = [field for field in apps.get_model(label)._meta.fields if field.get_internal_type() == "JSONField"]
            for row in rows:
                row |= {field.name: json.loads(row[field.name] or "null") for field in fields}
            rows.sort(key=itemgetter(apps.get_model(label)._meta.pk.attname))
        return tables

    assert comparable(tmp_path / "again") == comparable(source.backup)

    with grown, grown.api(source.secret) as api:
        assert original(api, source.run) == profile(1, 3 * MB)
        assert api.get(f"runs/{source.run['id']}/").json()["time"] == "2026-01-02T03:04:05.678901Z"
        assert grown.http.get(source.share, follow_redirects=True).status_code == 200
        # Each new row needs an id after those that were restored.
        assert ended_run(api, send(api, profile(0, 2 * MB))["id"])["status"] == "done"
    assert "This database is in use" in refusal(grown, "restore", source.backup)


def test_a_refused_restore_leaves_nothing_and_an_older_backup_then_restores(source, backends, tmp_path):
    target, records = Server(tmp_path / "target", backends), records_of(source.backup)
    (tmp_path / "cut").write_bytes(source.backup.read_bytes()[:-1])
    assert "cut short" in refusal(target, "restore", tmp_path / "cut")
    # The database itself refuses this one, at its very last row.
    last = max(place for place, record in enumerate(records) if isinstance(record, list))
    twice = rewrite(tmp_path / "twice", records[: last + 1] + records[last:])
    assert "Nothing was restored" in refusal(target, "restore", twice)

    # As a release made it that had no operations app yet, and only the first migration of two others.
    header, older, is_kept = records[0], [], True
    header.migrations = [
        (app, name)
        for app, name in header.migrations
        if app != "operations" and (app not in ("contenttypes", "auth") or name == "0001_initial")
    ]
    for record in records:
        if not isinstance(record, list):
            is_kept = not getattr(record, "model", "").startswith(("operations.", "auth.", "contenttypes."))
        if is_kept:
            older.append(record)
    succeed(target, "restore", rewrite(tmp_path / "older", older))
    succeed(target, "backup", tmp_path / "upgraded")
    upgraded = tables_of(tmp_path / "upgraded")
    assert upgraded["operations.retentionrule"] == []
    assert len(upgraded["runs.chunk"]) == len(tables_of(source.backup)["runs.chunk"]) > 0
    assert records_of(tmp_path / "upgraded")[0].migrations == records_of(source.backup)[0].migrations


def test_a_backup_of_a_newer_release_is_refused(source, tmp_path):
    records = records_of(source.backup)
    records[0].migrations.append(("runs", "9999_future"))
    assert "newer release" in refusal(Server(tmp_path / "target"), "restore", rewrite(tmp_path / "newer", records))


def test_it_overwrites_only_a_backup_and_only_with_one(source, tmp_path):
    assert "is not a backup" in refusal(source, "backup", source.folder / "data/hearth.sqlite3")
    before = source.backup.read_bytes()
    assert "nothing to back up" in refusal(Server(tmp_path / "wrong"), "backup", source.backup)
    assert source.backup.read_bytes() == before


def test_verify_names_the_upload_that_is_damaged(source):
    with sqlite3.connect(source.folder / "data/hearth.sqlite3") as database:
        database.execute("UPDATE runs_chunk SET content = (SELECT content FROM runs_chunk WHERE id = 1) WHERE id = 2")
    database.close()
    done = source.command("verify")
    address = source.run["artifacts"][0]["url"].removeprefix(source.url)
    assert (done.returncode, done.stdout) == (2, f"The original of cpu.folded in app is damaged: {address}\n")


def small_backup():
    header = Header("1.0", datetime(2026, 1, 1, tzinfo=UTC), [("runs", "0001_initial")])
    rows = [[number, random.Random(number).randbytes(100), "text" * 9] for number in range(30)]
    backup_file.write(file := io.BytesIO(), [header, Table("runs.chunk", ["id", "content", "note"]), *rows, End()])
    return file.getvalue()


@given(st.data())
def test_any_cut_or_changed_byte_is_refused_unless_it_changes_nothing(data):
    whole = small_backup()
    place = data.draw(st.integers(0, len(whole) - 1))
    with pytest.raises(HearthError):
        backup_file.check(io.BytesIO(whole[:place]))
    changed = io.BytesIO(whole[:place] + bytes([whole[place] ^ data.draw(st.integers(1, 255))]) + whole[place + 1 :])
    with contextlib.suppress(HearthError):
        assert list(backup_file.read(changed)) == list(backup_file.read(io.BytesIO(whole)))
