"""Spools an upload's files to disk, and refuses a body that did not arrive whole."""

import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from typing import IO, Any

from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.utils.http import parse_header_parameters
from rest_framework.parsers import MultiPartParser

from hearth import limits
from hearth.web import disk
from hearth.web.database import release_connection
from hearth.web.problems import Problem

CUT_SHORT = "The upload was cut short, so none of it was stored. Send it again."
TAIL_BYTES = 4096
IN_MEMORY_BYTES = 64 * 1024
# The fields and boundaries around a file that is exactly at the limit.
FORM_ALLOWANCE_BYTES = 64 * 1024


class WatchedStream:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.count = 0
        self.tail = b""

    def read(self, size: int = -1) -> bytes:
        try:
            block = self.stream.read(size)
        except OSError as error:
            if isinstance(error.__cause__, TimeoutError):
                raise Problem(408, str(limits.SILENCE_SECONDS.exceeded())) from error
            raise Problem(400, CUT_SHORT) from error
        self.count += len(block)
        self.tail = (self.tail + block[-TAIL_BYTES:])[-TAIL_BYTES:]
        limits.UPLOAD_BYTES.check(self.count - FORM_ALLOWANCE_BYTES)
        return block


class Spooler(FileUploadHandler):
    """Its files have no name, so not even `kill -9` leaves one behind."""

    def __init__(self, opened: ExitStack) -> None:
        super().__init__()
        self.opened = opened

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        spool = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(disk.scratch_root()))  # noqa: SIM115
        self.spool = self.opened.enter_context(spool)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        disk.require_room(len(raw_data))
        self.spool.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.spool.seek(0)
        return UploadedFile(self.spool, self.file_name, self.content_type, file_size)


class WholeMultiPartParser(MultiPartParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        assert parser_context is not None
        request = parser_context["request"]
        declared = int(request.META["CONTENT_LENGTH"])
        is_chunked = declared == sys.maxsize
        if not is_chunked:
            limits.UPLOAD_BYTES.check(declared - FORM_ALLOWANCE_BYTES)
            disk.require_room(declared)
        release_connection()
        watched: Any = WatchedStream(stream)
        with ExitStack() as opened:
            request.upload_handlers[:] = [Spooler(opened)]
            try:
                parsed = super().parse(watched, media_type, parser_context)
            except TooManyFilesSent:
                raise limits.FILES_PER_UPLOAD.exceeded() from None
            # Servers report a client that hung up as the plain end of the body, and Django keeps what it has by then.
            closing = f"--{parse_header_parameters(media_type or '')[1]['boundary']}--".encode()
            if closing not in watched.tail or not (is_chunked or watched.count == declared):
                raise Problem(400, CUT_SHORT)
            opened.pop_all()  # Django closes them with the request.
        return parsed
