"""Bytes in the database, addressed by SHA-256 within a project, as rows of one zstd frame each.

Storing takes two steps. `stage` does the slow part outside any transaction, a few rows at a time, so that a large
upload never keeps others from SQLite's one write lock. `Staged.commit` then runs in the transaction that points at it.
"""

import hashlib
import io
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import IO

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from hearth.packing import zstd
from hearth.runs.models import Artifact, Blob, Chunk, Rendering
from hearth.web import disk
from hearth.web.database import release_connection
from hearth.web.problems import Problem

CHUNK_BYTES = 1024 * 1024
BYTES_PER_READ = CHUNK_BYTES
MOST_CHUNKS_PER_READ = 16
CHUNKS_PER_WRITE = 4
CHUNKS_PER_DELETE = 64
HOLD = timedelta(hours=1)
# More would only fight over the lock, or take the connections that pages need.
bulk_writers = threading.Semaphore(2)


@dataclass
class Staged:
    project_id: int
    sha256: str
    size: int
    draft: Blob | None = None  # its chunks are written, and it has no name yet
    unwritten: list[bytes] | None = None  # a small blob goes in with the caller's transaction

    def commit(self) -> Blob:
        same = Blob.objects.filter(project_id=self.project_id, sha256=self.sha256)
        # The update is also the lock that keeps `delete_unused` away until the caller's pointer is committed.
        while not same.update(held_until=None):
            with suppress(IntegrityError), transaction.atomic():  # another upload of the same bytes may win
                self._publish()
        return same.get()

    def discard(self) -> None:
        """Deletes the draft, unless a transaction has committed it."""
        if self.draft and Blob.objects.filter(pk=self.draft.pk, sha256=None).update(held_until=None):
            delete_unused([self.draft.pk])

    def _publish(self) -> None:
        if self.unwritten is not None:
            sizes = {"size": self.size, "stored_size": sum(map(len, self.unwritten))}
            blob = Blob.objects.create(project_id=self.project_id, sha256=self.sha256, **sizes)
            _write_chunks(blob, 0, self.unwritten)
            return
        if self.draft:
            # Once the hold has passed, its chunks may be going.
            still_held = Blob.objects.filter(pk=self.draft.pk, held_until__gt=timezone.now())
            if still_held.update(sha256=self.sha256, stored_size=self.draft.stored_size):
                return
        raise Problem(503, "The same file was deleted just as this one arrived. Send it again.", retry_after=1)


@contextmanager
def staging(project_id: int, contents: Iterable[IO[bytes] | bytes]) -> Iterator[list[Staged]]:
    """Stages each of them, and afterwards frees what was not committed: a second copy, or all of a refused upload."""
    with ExitStack() as cleanup:
        staged = []
        for content in contents:
            staged.append(stage(project_id, content))
            cleanup.callback(_leaving_failure_to_housekeeping, staged[-1].discard)
        yield staged


def stage(project_id: int, content: IO[bytes] | bytes) -> Staged:
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    file.seek(0)
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    staged = Staged(project_id, sha256, file.seek(0, io.SEEK_END))
    file.seek(0)
    frames = map(zstd.compress, iter(lambda: file.read(CHUNK_BYTES), b""))
    if staged.size <= CHUNK_BYTES:
        staged.unwritten = list(frames)
    elif not Blob.objects.filter(project_id=project_id, sha256=sha256).update(held_until=timezone.now() + HOLD):
        staged.draft = _write_draft(project_id, staged.size, frames)
    return staged


def frames_of(blob: Blob) -> Iterator[bytes]:
    """A few chunks per query: a single iterator would hold the whole blob in memory."""
    count = _chunk_count(blob)
    step = min(max(1, count * BYTES_PER_READ // max(1, blob.stored_size)), MOST_CHUNKS_PER_READ)
    chunks = Chunk.objects.filter(blob=blob).order_by("position").values_list("content", flat=True)
    for start in range(0, count, step):
        frames = list(chunks.filter(position__gte=start, position__lt=start + step))
        if len(frames) < min(step, count - start):
            raise Chunk.DoesNotExist
        yield from map(bytes, frames)


def stream(blob: Blob, *, compressed: bool = False) -> Iterator[bytes]:
    for frame in frames_of(blob):
        release_connection()
        yield frame if compressed else zstd.decompress(frame)


def read(blob: Blob) -> bytes:
    return b"".join(map(zstd.decompress, frames_of(blob)))


def read_small(blob_ids: Collection[int]) -> dict[int, bytes]:
    """In one query, so all of them must fit in memory together."""
    contents = dict.fromkeys(blob_ids, b"")
    chunks = Chunk.objects.filter(blob__in=contents).order_by("blob", "position")
    for blob_id, frame in chunks.values_list("blob", "content"):
        contents[blob_id] += zstd.decompress(frame)
    return contents


def is_intact(blob: Blob) -> bool:
    digest = hashlib.sha256()
    try:
        for frame in frames_of(blob):
            digest.update(zstd.decompress(frame))
    except (Chunk.DoesNotExist, zstd.ZstdError):
        return False
    return digest.hexdigest() == blob.sha256


def save_compressed(blob: Blob, path: Path) -> Path:
    """The frames in a row are a zstd file, which a `Source` opens like any other."""
    with path.open("wb") as file:
        file.writelines(frames_of(blob))
    return path


def delete_unused(candidates: Collection[int] | None = None) -> None:
    """Deletes those of the candidates that nothing points at. With none given, it looks through all blobs."""
    if candidates is None:
        candidates = list(_unused().values_list("pk", flat=True))
    for blob_id in candidates:
        with transaction.atomic():
            # The lock comes first, so that the test below sees any upload that has just taken this blob.
            list(Blob.objects.select_for_update().filter(pk=blob_id).values_list("pk"))
            if not _unused().filter(pk=blob_id).update(sha256=None, held_until=timezone.now()):
                continue
        _erase(blob_id)


def _unused() -> QuerySet[Blob]:
    return Blob.objects.filter(
        Q(held_until=None) | Q(held_until__lte=timezone.now()),
        ~Exists(Artifact.objects.filter(original=OuterRef("pk"))),
        ~Exists(Artifact.objects.filter(parsed=OuterRef("pk"))),
        ~Exists(Rendering.objects.filter(blob=OuterRef("pk"))),
    )


def _erase(blob_id: int) -> None:
    chunks = Chunk.objects.filter(blob_id=blob_id)
    while batch := list(chunks.values_list("pk", flat=True)[:CHUNKS_PER_DELETE]):
        Chunk.objects.filter(pk__in=batch).delete()
    Blob.objects.filter(pk=blob_id).delete()


def _write_draft(project_id: int, size: int, frames: Iterator[bytes]) -> Blob:
    blob = Blob.objects.create(project_id=project_id, size=size, held_until=timezone.now() + HOLD)
    try:
        for position in range(0, _chunk_count(blob), CHUNKS_PER_WRITE):
            release_connection()
            with bulk_writers:
                blob.stored_size += _write_batch(blob, position, list(islice(frames, CHUNKS_PER_WRITE)))
    except Exception:
        # After a full disk above all, the part that was written must not keep the space.
        _leaving_failure_to_housekeeping(lambda: _erase(blob.pk))
        raise
    if not connection.in_atomic_block:
        connection.close()  # SQLite's keeps a copy of the last batch, and each of many threads has its own
    return blob


def _write_batch(blob: Blob, position: int, frames: list[bytes]) -> int:
    size = sum(map(len, frames))
    if connection.vendor == "sqlite":
        disk.require_room(size)
    _write_chunks(blob, position, frames)
    return size


def _chunk_count(blob: Blob) -> int:
    return -(-blob.size // CHUNK_BYTES)


def _leaving_failure_to_housekeeping(tidy: Callable[[], None]) -> None:
    """So that the client hears how its upload ended, and not how the tidying did."""
    with suppress(DatabaseError):
        tidy()


def _write_chunks(blob: Blob, start: int, frames: list[bytes]) -> None:
    Chunk.objects.bulk_create(Chunk(blob=blob, position=at, content=frame) for at, frame in enumerate(frames, start))
