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
BLOCK_CHARACTERS = 256 * 1024
VOID_TAGS = "area|br|img"  # HTML leaves these unclosed
UNCLOSED_VOID_TAG = re.compile(rf'(?i)(<(?:{VOID_TAGS})\s(?:[^<>"]|"[^"]*"|(?!))*+)(?<!/)>')
VOID_END_TAG = re.compile(rf"(?i)</(?:{VOID_TAGS})>")


def read_markup(text: str, tag: str, warnings: list[str], *, holding: str = "") -> Element:
    """The first `tag` element, such as "svg" or "map". If it is cut off or damaged: its start, and a warning.

    A web page has icons too, so `holding` is a regex for something that only the wanted element contains.
    """
    text = HTML_AMPERSAND.sub(_as_xml, CONTROL_CHARACTERS.sub("\ufffd", text))
    start = _start_of(text, tag, holding)
    root, is_closed, error = _parse(VOID_END_TAG.sub("", UNCLOSED_VOID_TAG.sub(r"\1/>", text[start:])))
    if root is None:
        raise UnreadableInput(f"The <{tag}> element is damaged or cut off in its opening tag.")
    if error and not is_closed:
        line, cause = text.count("\n", 0, start) + error.lineno, expat.ErrorString(error.code)
        warnings.append(f"The drawing is damaged or cut off at line {line:,} ({cause}): only the part before was read.")
    elif not is_closed:
        warnings.append(CUT_OFF)
    _drop_prefixes(root)
    return root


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


def _parse(markup: str) -> tuple[Element | None, bool, expat.ExpatError | None]:
    """The root, whether it closed, and the error that stopped the parser. No Python runs per element."""
    builder, parser, error = TreeBuilder(), expat.ParserCreate(), None
    holder = builder.start("", {})
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        for start in range(0, len(markup), BLOCK_CHARACTERS):
            parser.Parse(markup[start : start + BLOCK_CHARACTERS], False)
            limits.NESTING.check(len(_latest_path(holder)) - 1)
    except expat.ExpatError as caught:  # text after the root ends here too
        error = caught
    with suppress(expat.ExpatError):
        parser.Parse("", True)  # expat may have put off a long token
    builder.start("probe", {})  # it lands in the innermost element that is still open
    innermost = _latest_path(holder)[-2]
    del innermost[-1]
    return holder.find("*"), innermost is holder, error


def _latest_path(element: Element) -> list[Element]:
    path = [element]
    while len(path[-1]):
        path.append(path[-1][-1])
    return path


def _drop_prefixes(root: Element) -> None:
    for element in root.iter():
        if ":" in element.tag:
            element.tag = element.tag.rpartition(":")[2]
