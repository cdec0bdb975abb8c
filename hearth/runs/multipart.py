"""Spools an upload's files to disk, and refuses a body that did not arrive whole."""

import sys
from collections.abc import Mapping
from typing import IO, Any

from django.core.exceptions import TooManyFilesSent
from django.utils.http import parse_header_parameters
from rest_framework.parsers import MultiPartParser

from hearth import limits
from hearth.web.database import release_connection
from hearth.web.problems import Problem

CUT_SHORT = "The upload was cut short, so none of it was stored. Send it again."
TAIL_BYTES = 4096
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
            raise Problem(400, CUT_SHORT) from error
        self.count += len(block)
        self.tail = (self.tail + block[-TAIL_BYTES:])[-TAIL_BYTES:]
        limits.UPLOAD_BYTES.check(self.count - FORM_ALLOWANCE_BYTES)
        return block


class WholeMultiPartParser(MultiPartParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        assert parser_context is not None
        declared = int(parser_context["request"].META["CONTENT_LENGTH"])
        is_chunked = declared == sys.maxsize
        if not is_chunked:
            limits.UPLOAD_BYTES.check(declared - FORM_ALLOWANCE_BYTES)
        release_connection()
        watched: Any = WatchedStream(stream)
        try:
            parsed = super().parse(watched, media_type, parser_context)
        except TooManyFilesSent:
            raise limits.FILES_PER_UPLOAD.exceeded() from None
        # Servers report a client that hung up as the plain end of the body, and Django keeps what it has by then.
        closing = f"--{parse_header_parameters(media_type or '')[1]['boundary']}--".encode()
        if closing not in watched.tail or not (is_chunked or watched.count == declared):
            raise Problem(400, CUT_SHORT)
        return parsed
