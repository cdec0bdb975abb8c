"""SVG and image maps as element trees, wherever in a file they stand.

Parsing starts at the wanted element, so a DOCTYPE is never seen: no entity is declared, expanded or fetched.
Tags lose their namespace prefix. Attributes keep theirs as written, as in `xlink:href`.
"""

import html
import re
from contextlib import suppress
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from hearth import limits
from hearth.errors import UnreadableInput

CUT_OFF = "The drawing is cut off: only the part before the cut was read."
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# HTML allows named characters and bare ampersands, which XML does not.
HTML_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)(?:\w{1,32};)?")
VOID_TAGS = "area|br|img"  # HTML leaves these unclosed
UNCLOSED_VOID_TAG = re.compile(rf'(?i)(<(?:{VOID_TAGS})\s(?:[^<>"]|"[^"]*"|(?!))*+)(?<!/)>')
VOID_END_TAG = re.compile(rf"(?i)</(?:{VOID_TAGS})>")


def read_markup(text: str, tag: str, warnings: list[str], *, holding: str = "") -> Element:
    """The first `tag` element, such as "svg" or "map". If it is cut off or damaged: its start, and a warning.

    A web page has icons too, so `holding` is a regex for something that only the wanted element contains.
    """
    text = HTML_AMPERSAND.sub(_as_xml, CONTROL_CHARACTERS.sub("\ufffd", text))
    start = _start_of(text, tag, holding)
    reader = _Reader()
    problem = reader.read(text, start)
    if reader.root is None:
        raise UnreadableInput(f"The <{tag}> element is damaged or cut off in its opening tag.")
    if problem:
        warnings.append(problem)
    return reader.root


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def _as_xml(ampersand: re.Match[str]) -> str:
    return html.escape(html.unescape(ampersand[0]))


def _start_of(text: str, tag: str, holding: str) -> int:
    """Stray text may mention the tag, so an opening that has attributes goes before a bare one."""
    wanted = re.compile(holding)
    found = None
    open_at: list[int] = []
    for mark in re.finditer(rf"<(/?)(?:\w+:)?{tag}(?=(\s+[\w:.-]+\s*=)|[\s>])", text, re.IGNORECASE):
        if not mark[1]:
            found = mark.start() if found is None else found
            if mark[2]:
                open_at.append(mark.start())
        elif open_at:
            start = open_at.pop()
            if not open_at and wanted.search(text, start, mark.start()):
                return start
    if found is None:
        raise UnreadableInput(f"There is no <{tag}> element in the file.")
    return open_at[0] if open_at else found


class _Finished(Exception):
    """The wanted element has closed, and what follows it does not matter."""


class _Reader:
    def __init__(self) -> None:
        self.builder = TreeBuilder()
        self.root: Element | None = None
        self.open_tags: list[str] = []
        self.deepest = limits.NESTING.value

    def read(self, text: str, start: int) -> str:
        """Returns the warning to give, if any."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._open
        parser.EndElementHandler = self._close
        parser.CharacterDataHandler = self.builder.data
        markup = VOID_END_TAG.sub("", UNCLOSED_VOID_TAG.sub(r"\1/>", text[start:]))
        problem = CUT_OFF
        try:
            parser.Parse(markup, False)
        except _Finished:
            return ""
        except expat.ExpatError as error:
            line = text.count("\n", 0, start) + error.lineno
            cause = expat.ErrorString(error.code)
            problem = f"The drawing is damaged or cut off at line {line:,} ({cause}): only the part before was read."
        with suppress(_Finished):
            while self.open_tags:
                self._close("")
        return problem

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        self.open_tags.append(name.rpartition(":")[2])
        if len(self.open_tags) > self.deepest:
            raise limits.NESTING.exceeded()
        element = self.builder.start(self.open_tags[-1], attributes)
        if self.root is None:
            self.root = element

    def _close(self, _name: str) -> None:
        self.builder.end(self.open_tags.pop())
        if not self.open_tags:
            raise _Finished
