"""Folders, tars and zips as one read-only set of files. Nothing is unpacked, and no link leads outside."""

import io
import os
import posixpath
import re
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from hearth import limits
from hearth.errors import HearthError, UnreadableInput
from hearth.inputs import BLOCK_BYTES, Source
from hearth.units import plural

SPOOL_IN_MEMORY_BYTES = 8 * limits.MIB
ALWAYS_ALLOWED_BYTES = 256 * limits.MIB  # up to here, an archive may expand any number of times
MAX_LINK_HOPS = 40
LONGEST_LINK = 4096
CLUTTER = frozenset({".git", ".hg", ".svn", "__MACOSX", ".DS_Store"})
# A path with none of these is already normal, and is no clutter.
UNUSUAL = re.compile(r"/[./]|/$|\\|__MACOSX")


class Spool(tempfile.SpooledTemporaryFile[bytes]):
    """Open for as long as anything can still read a member from it."""

    def __del__(self) -> None:
        self.close()


class Entry(NamedTuple):
    path: str
    size: int
    read: Callable[[], bytes]
    link: str | None = None  # relative to the link's own folder


class Archive:
    """Paths are normalised and relative to the top, less an archive's single enclosing folder."""

    def __init__(self, entries: Iterable[Entry], *, strip_enclosing: bool) -> None:
        self.warnings: list[str] = []
        self._largest_read = limits.DOCUMENT_BYTES.value
        found = self._collect(entries)
        tops = {path.partition("/")[0] for path in found}
        enclosed = strip_enclosing and len(tops) == 1 and not tops & found.keys()
        self.enclosing = tops.pop() + "/" if enclosed else ""
        found = {path.removeprefix(self.enclosing): found[path] for path in sorted(found)}
        self._files = {path: entry for path, entry in found.items() if entry.link is None}
        self.sizes = {path: entry.size for path, entry in self._files.items()}
        self.links = self._inner_links(found)

    def resolve(self, path: str) -> str | None:
        """The file that a path names once links are followed, or None if there is none inside."""
        path = posixpath.normpath(path)
        for _ in range(MAX_LINK_HOPS):
            if path in self._files:
                return path
            link = path if self.links else ""
            while link.strip("/") and link not in self.links:
                link = link.rpartition("/")[0]
            if link not in self.links:
                break
            path = posixpath.normpath(self.links[link] + path[len(link) :])
        return None

    def read(self, path: str) -> bytes:
        if self.sizes[path] > self._largest_read:
            raise limits.DOCUMENT_BYTES.exceeded()
        with _reporting_damage(f"{path} cannot be read from the archive"):
            return self._files[path].read()

    def source(self, path: str) -> Source:
        return Source(path, lambda: io.BytesIO(self.read(path)))

    def _collect(self, entries: Iterable[Entry]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        total_size = absolute = 0
        most_files, most_bytes = limits.ARCHIVE_FILES.value, limits.EXPANDED_BYTES.value
        for count, entry in enumerate(entries, 1):
            total_size += entry.size
            if count > most_files or total_size > most_bytes:
                raise (limits.ARCHIVE_FILES if count > most_files else limits.EXPANDED_BYTES).exceeded()
            if not UNUSUAL.search("/" + entry.path):
                found[entry.path] = entry
                continue
            path = posixpath.normpath(entry.path.replace("\\", "/").lstrip("/"))
            parts = path.split("/")
            if parts[0] == "..":
                raise UnreadableInput(f"The archive's path {entry.path!r} leads outside it. Pack it from its top.")
            if CLUTTER.isdisjoint(parts) and not parts[-1].startswith("._"):
                absolute += entry.path.startswith("/")
                found[path] = entry
        if absolute:
            self.warnings.append(f"{plural(absolute, 'absolute path')} in the archive: read as relative to its top.")
        return found

    def _inner_links(self, found: dict[str, Entry]) -> dict[str, str]:
        targets = {
            path: posixpath.normpath(posixpath.join(posixpath.dirname(path), entry.link))
            for path, entry in found.items()
            if entry.link is not None
        }
        outside = [path for path, target in targets.items() if target.partition("/")[0] in ("", "..")]
        if outside:
            count = plural(len(outside), "link")
            self.warnings.append(f"Not followed: {count} that would leave the upload, such as {outside[0]}.")
        return {path: targets[path] for path in targets.keys() - outside}


def open_archive(source: Source, *, is_zip: bool) -> Archive:
    if source.folder:
        return Archive(folder_entries(source.folder), strip_enclosing=False)
    # Members are read in any order, which a compressed stream cannot do.
    spool = Spool(SPOOL_IN_MEMORY_BYTES)
    with source.open_raw() as raw:
        packed_size = raw.seek(0, os.SEEK_END) if raw.seekable() else limits.EXPANDED_BYTES.value

    def refuse_a_bomb(size: int) -> None:
        if size > ALWAYS_ALLOWED_BYTES:
            limits.ARCHIVE_RATIO.check(size / packed_size)

    with source.open() as stream:
        while block := stream.read(BLOCK_BYTES):
            spool.write(block)
            refuse_a_bomb(spool.tell())
    spool.seek(0)
    with _reporting_damage("The archive is damaged or cut off"):
        if source.warnings:
            raise EOFError("its compressed data ends early")
        archive = Archive(_zip_entries(spool) if is_zip else _tar_entries(spool), strip_enclosing=True)
    refuse_a_bomb(sum(archive.sizes.values()))
    return archive


@contextmanager
def _reporting_damage(problem: str) -> Iterator[None]:
    try:
        yield
    except (HearthError, MemoryError):
        raise
    except Exception as error:  # zipfile lets through whatever its decompressors and its seeks raise
        raise UnreadableInput(f"{problem}: {error}.") from error


def folder_entries(top: Path, prefix: str = "") -> Iterator[Entry]:
    pending = [(os.fspath(top / prefix), prefix)]
    while pending:
        folder, prefix = pending.pop()
        with os.scandir(folder) as listing:
            items = [item for item in listing if item.name not in CLUTTER]
        for item in items:
            path = prefix + (item.name if item.name.isascii() else os.fsencode(item.name).decode(errors="replace"))
            if item.is_symlink():
                yield Entry(path, 0, bytes, os.path.relpath(os.path.realpath(item), os.path.realpath(folder)))
            elif item.is_file():
                yield Entry(path, item.stat().st_size, partial(_read_file, item.path))
            elif item.is_dir():
                pending.append((item.path, path + "/"))


def _read_file(path: str) -> bytes:
    with io.FileIO(path) as file:
        return file.readall()


def _tar_entries(spool: IO[bytes]) -> Iterator[Entry]:
    tar = tarfile.open(fileobj=spool, mode="r:", errors="replace")  # noqa: SIM115

    def read(member: tarfile.TarInfo) -> bytes:
        if member.sparse:
            return (tar.extractfile(member) or io.BytesIO()).read()
        spool.seek(member.offset_data)  # several times as quick as extractfile, for a small file
        return spool.read(member.size)

    files: dict[str, tarfile.TarInfo] = {}
    for member in tar:
        if member.issym():
            yield Entry(member.name, 0, bytes, member.linkname)
        elif content := member if member.isfile() else files.get(member.linkname):
            files[member.name] = content
            yield Entry(member.name, content.size, partial(read, content))
    # tarfile takes a header that is damaged or missing for the end.
    spool.seek(tar.offset)
    if spool.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise EOFError("its list of files breaks off")


def _zip_entries(spool: IO[bytes]) -> Iterator[Entry]:
    archive = zipfile.ZipFile(spool)

    def read(member: zipfile.ZipInfo, size: int) -> bytes:
        # With no size, zipfile would inflate up to 1 GiB of a member that claims to be small.
        with archive.open(member) as file:
            return file.read(size + 1)

    for member in archive.infolist():
        if stat.S_ISLNK(member.external_attr >> 16):
            yield Entry(member.filename, 0, bytes, read(member, LONGEST_LINK).decode(errors="replace"))
        elif not member.filename.endswith(("/", "\\")):
            yield Entry(member.filename, member.file_size, partial(read, member, member.file_size))
