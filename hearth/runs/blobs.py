"""Bytes in the database, addressed by SHA-256 within a project, as rows of one zstd frame each.

Storing takes two steps. `stage` does the slow part outside any transaction, a few rows at a time, so that a large
upload never keeps others from SQLite's one write lock. `Staged.commit` then runs in the transaction that points at it.
"""

import hashlib
import io
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import IO

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from hearth.packing import zstd
from hearth.runs.models import Artifact, Blob, Chunk, Rendering
from hearth.web.database import release_connection
from hearth.web.problems import Problem

CHUNK_BYTES = 1024 * 1024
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
    written: Blob | None = None
    unwritten: list[bytes] = field(default_factory=list)  # a small blob goes in with the caller's transaction

    def commit(self) -> Blob:
        same = Blob.objects.filter(project_id=self.project_id, sha256=self.sha256)
        if same.update(held_until=None):
            return same.get()
        if self.written is not None and self.written.sha256 is not None:
            raise Problem(503, "The same file was deleted just as this one arrived. Send it again.", retry_after=1)
        blob = self.written or Blob(project_id=self.project_id, size=self.size)
        blob.sha256, blob.held_until = self.sha256, None
        blob.stored_size += sum(map(len, self.unwritten))
        try:
            with transaction.atomic():
                blob.save(force_update=self.written is not None)
        except IntegrityError:
            return same.get()
        _write_chunks(blob, 0, self.unwritten)
        return blob


def stage(project_id: int, content: IO[bytes] | bytes) -> Staged:
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    file.seek(0)
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]
    staged = Staged(project_id, sha256, file.seek(0, io.SEEK_END))
    file.seek(0)
    frames = map(zstd.compress, iter(lambda: file.read(CHUNK_BYTES), b""))
    if staged.size <= CHUNK_BYTES:
        staged.unwritten = list(frames)
        return staged
    same = Blob.objects.filter(project_id=project_id, sha256=sha256)
    if same.update(held_until=timezone.now() + HOLD):
        staged.written = same.get()
    else:
        staged.written = _write_unnamed(project_id, staged.size, frames)
    return staged


def frames_of(blob: Blob) -> Iterator[bytes]:
    """One query per chunk: a single iterator would hold the whole blob in memory."""
    for position in range(-(-blob.size // CHUNK_BYTES)):
        yield bytes(Chunk.objects.values_list("content", flat=True).get(blob=blob, position=position))


def stream(blob: Blob, *, compressed: bool = False) -> Iterator[bytes]:
    for frame in frames_of(blob):
        release_connection()
        yield frame if compressed else zstd.decompress(frame)


def read(blob: Blob) -> bytes:
    return b"".join(map(zstd.decompress, frames_of(blob)))


def save_compressed(blob: Blob, path: Path) -> Path:
    """The frames in a row are a zstd file, which a `Source` opens like any other."""
    with path.open("wb") as file:
        file.writelines(frames_of(blob))
    return path


def mark_for_review(blob_ids: Collection[int]) -> None:
    """Call it where pointers to blobs are deleted: housekeeping then finishes what a crash leaves undone."""
    Blob.objects.filter(pk__in=blob_ids, held_until=None).update(held_until=timezone.now())


def delete_unused(candidates: Collection[int] | None = None) -> None:
    """Deletes those of the candidates that nothing points at. With none given, what crashed uploads left."""
    if candidates is None:
        candidates = list(Blob.objects.filter(held_until__lt=timezone.now()).values_list("pk", flat=True))
    for blob_id in candidates:
        with transaction.atomic():
            # The lock comes first, so that the test below sees any upload that has just taken this blob.
            list(Blob.objects.select_for_update().filter(pk=blob_id).values_list("pk"))
            if not _unused().filter(pk=blob_id).update(sha256=None, held_until=timezone.now()):
                Blob.objects.filter(pk=blob_id, held_until__lt=timezone.now()).update(held_until=None)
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


def _write_unnamed(project_id: int, size: int, frames: Iterator[bytes]) -> Blob:
    blob = Blob.objects.create(project_id=project_id, size=size, held_until=timezone.now() + HOLD)
    position = 0
    try:
        while True:
            release_connection()
            with bulk_writers:
                if not (batch := list(islice(frames, CHUNKS_PER_WRITE))):
                    return blob
                _write_chunks(blob, position, batch)
            position += len(batch)
            blob.stored_size += sum(map(len, batch))
    except Exception:
        # After a full disk above all, the part that was written must not keep the space.
        _erase(blob.pk)
        raise


def _write_chunks(blob: Blob, start: int, frames: list[bytes]) -> None:
    Chunk.objects.bulk_create(Chunk(blob=blob, position=at, content=frame) for at, frame in enumerate(frames, start))
