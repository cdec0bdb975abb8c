"""Log lines with fields, and without secrets."""

import json
import logging
import re
from datetime import UTC, datetime

SECRET = re.compile(
    r"""\b(?:hearth|share|link)_[A-Za-z0-9]{32,}
    | (?<=/reset/key/) [^/\s"'\\]+
    | (?<=://) [^/\s"'\\]+ (?=@)
    | (?: (?<=[?&]code=) | (?<=[?&]state=) | (?<=password=) ) [^&\s"'\\]+""",
    re.VERBOSE,
)
STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "request", "data"}


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {name: value for name, value in vars(record).items() if name not in STANDARD_FIELDS}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self.as_json:
            entry = {"time": time, "level": record.levelname.lower(), "logger": record.name}
            entry |= {"message": record.getMessage(), **fields, **({"traceback": trace} if trace else {})}
            line = json.dumps(entry, default=str)
        else:
            pairs = "".join(f" {name}={value!r}" for name, value in fields.items())
            line = f"{time} {record.levelname} {record.getMessage()}{pairs}\n{trace}".rstrip()
        return SECRET.sub("[secret]", line)
