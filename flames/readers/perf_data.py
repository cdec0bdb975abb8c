"""Raw perf.data holds addresses, which only the machine that recorded them can turn into names."""

from typing import NoReturn

from hearth.errors import UnreadableInput
from hearth.inputs import Source


def read(source: Source) -> NoReturn:
    raise UnreadableInput(
        "This is a raw perf.data file, whose symbols are on the machine that recorded it.\n"
        "There, run `perf script -i perf.data > perf.txt` and send perf.txt, or use `hearth upload`, which runs it."
    )
