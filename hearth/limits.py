"""Every limit, in one table. Each can be changed through the environment variable that its message names."""

import os
from dataclasses import dataclass

from hearth.errors import HearthError, LimitExceeded
from hearth.units import format_value

MIB = 1024**2
GIB = 1024**3


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str
    subject: str

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable) or str(self.default)
        if not text.isdecimal() or int(text) == 0:
            raise HearthError(f"{self.variable} must be a whole number above 0, not {text!r}.")
        return int(text)

    def exceeded(self) -> LimitExceeded:
        amount = format_value(self.value, self.unit)
        return LimitExceeded(f"The limit on {self.subject} is {amount} ({self.variable}), and this is past it.")

    def check(self, amount: float) -> None:
        if amount > self.value:
            raise self.exceeded()


UPLOAD_BYTES = Limit("HEARTH_MAX_UPLOAD_BYTES", 2 * GIB, "bytes", "the size of an upload")
FILES_PER_UPLOAD = Limit("HEARTH_MAX_FILES_PER_UPLOAD", 100, "count", "files in one upload")
UPLOADS_PER_MINUTE = Limit("HEARTH_MAX_UPLOADS_PER_MINUTE", 1200, "count", "a project's uploads per minute")
SILENCE_SECONDS = Limit("HEARTH_MAX_SILENCE_SECONDS", 120, "seconds", "a pause in an upload or a download")
EXPANDED_BYTES = Limit("HEARTH_MAX_EXPANDED_BYTES", 8 * GIB, "bytes", "an input's size once decompressed")
DOCUMENT_BYTES = Limit("HEARTH_MAX_DOCUMENT_BYTES", 1 * GIB, "bytes", "a file that is read whole into memory")
LINE_BYTES = Limit("HEARTH_MAX_LINE_BYTES", 64 * MIB, "bytes", "the length of one line")
ARCHIVE_FILES = Limit("HEARTH_MAX_ARCHIVE_FILES", 200_000, "count", "files in an archive or folder")
METRICS = Limit("HEARTH_MAX_METRICS", 1000, "count", "events or metrics in one profile")
NESTING = Limit("HEARTH_MAX_NESTING", 10_000, "count", "the nesting of JSON, XML and brackets")
HLO_NESTING = Limit("HEARTH_MAX_HLO_NESTING", 100, "count", "the nesting of brackets and regions in HLO")
SHAPE_RANK = Limit("HEARTH_MAX_SHAPE_RANK", 1000, "count", "the dimensions of an HLO shape")
STACK_FRAMES = Limit("HEARTH_MAX_STACK_FRAMES", 200_000_000, "count", "frames in all stacks of a pprof or JFR file")
COMPRESSION_LAYERS = Limit("HEARTH_MAX_COMPRESSION_LAYERS", 4, "count", "layers of compression")
ARCHIVE_RATIO = Limit("HEARTH_MAX_ARCHIVE_RATIO", 500, "count", "how many times a large archive expands")
SOURCE_FILE_BYTES = Limit("HEARTH_MAX_SOURCE_FILE_BYTES", 128 * MIB, "bytes", "the size of one C or C++ file")
MACRO_TOKENS = Limit("HEARTH_MAX_MACRO_TOKENS", 500_000, "count", "the tokens that macros make in one directive")
UNIT_STEPS = Limit("HEARTH_MAX_UNIT_STEPS", 20_000_000, "count", "the preprocessor's steps in one unit")
CYCLE_ROUNDS = Limit("HEARTH_MAX_CYCLE_ROUNDS", 50, "count", "the rounds that untangle a unit's include cycles")
WAITING_DRAWINGS = Limit("HEARTH_MAX_WAITING_DRAWINGS", 100, "count", "a project's drawings waiting for a worker")
CACHE_BYTES = Limit("HEARTH_MAX_CACHE_BYTES", 1 * GIB, "bytes", "cached drawings, past which the oldest go")
JOB_SECONDS = Limit("HEARTH_MAX_JOB_SECONDS", 600, "seconds", "a job's time")
JOB_MEMORY_BYTES = Limit("HEARTH_MAX_JOB_MEMORY_BYTES", 6 * GIB, "bytes", "a job's memory")


def all_limits() -> list[Limit]:
    return [limit for limit in globals().values() if isinstance(limit, Limit)]
