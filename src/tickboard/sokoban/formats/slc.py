"""The XML collection format, .slc."""

import re
import warnings
from html.entities import name2codepoint
from typing import Any
from xml.etree.ElementTree import Element, ParseError, SubElement, TreeBuilder, indent, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from tickboard.core.errors import FilePath, FormatError, TickboardWarning, located
from tickboard.core.files import split_lines
from tickboard.sokoban.level import Collection, Level, LevelError, check_collection_size
from tickboard.sokoban.model import boardtext
from tickboard.sokoban.model.tessellation import Tessellation

_CONTACTS = ("Email", "Url")  # kept as the last notes
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\w+;|apos;)(?:(\w+);)?", re.DOTALL)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Builder(TreeBuilder):
    """Notes the line of each element, and drops namespaces."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[Element, int] = {}
        self.expat: Any = None

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        element = super().start(tag.rpartition("}")[2], attributes)
        self.lines[element] = self.expat.CurrentLineNumber
        return element


def parse_slc(source: str, tessellation: Tessellation, file: FilePath | None) -> Collection:
    root, lines = _parse_xml(source)
    group = next(root.iter("LevelCollection"), root)
    levels, errors, cells = [], [], 0
    for number, element in enumerate(root.iter("Level"), 1):
        rows = [(row.text or "").strip("\t\r\n") for row in element.findall("L")]
        if any("|" in row for row in rows):
            reason = f"level {number}: a stray '|' is read as floor"
            warnings.warn(located(reason, file, lines[element]), TickboardWarning, stacklevel=4)
        rows = boardtext.without_empty_ends([row.replace("|", " ") for row in rows], tessellation)
        title, author = (element.get(name, "").strip() for name in ("Id", "Copyright"))
        try:
            if not rows:
                raise FormatError("it has no rows")
            size, tiles = boardtext.parse_rows(rows, tessellation)
        except FormatError as error:
            errors.append(LevelError._of(number, lines[element], error))
            continue
        levels.append(Level(size, tiles, tessellation, title=title, author=author, number=number))
        check_collection_size(cells := cells + len(tiles))
    title, author = _text(root, "Title"), group.get("Copyright", "").strip()
    return Collection(tuple(levels), " ".join(title.split()), author, _notes(root), tuple(errors))


def _as_xml(found: re.Match[str]) -> str:
    """People type a bare `&`, and HTML's names such as `&eacute;`."""
    if not found[0].startswith("&"):
        return found[0]
    code = name2codepoint.get(found[1])
    return f"&#{code};" if code else f"&amp;{found[0][1:]}"


def _parse_xml(source: str) -> tuple[Element, dict[Element, int]]:
    builder = _Builder()
    parser: Any = DefusedXMLParser(target=builder)
    builder.expat = parser.parser
    try:
        parser.feed(_AMPERSAND.sub(_as_xml, source))
        return parser.close(), builder.lines
    except DefusedXmlException:
        raise FormatError("it defines XML entities, which could expand past any limit") from None
    except ParseError as error:
        reason = str(error).partition(": line")[0]
        raise FormatError(f"it is not well-formed XML: {reason}", line=error.position[0]) from None
    except ValueError as error:
        raise FormatError(f"its XML encoding can't be read: {error}", line=1) from None


def _text(root: Element, name: str) -> str:
    return root.findtext(name, "").strip()


def _notes(root: Element) -> tuple[str, ...]:
    description = _text(root, "Description")
    lines = [line.strip("\t").rstrip() for line in split_lines(description) if description]
    return (*lines, *(f"{name}: {_text(root, name)}" for name in _CONTACTS if _text(root, name)))


def format_slc(collection: Collection) -> str:
    _warn_of_losses(collection)
    notes, contacts = list(collection.notes), {}
    for name in reversed(_CONTACTS):
        if notes and re.fullmatch(rf"{name}: \S.*", notes[-1]):
            contacts[name] = notes.pop().partition(": ")[2]
    root = Element("SokobanLevels")
    texts = {"Title": collection.title, "Description": "\n".join(notes)}
    for name, text in (*texts.items(), *reversed(contacts.items())):
        SubElement(root, name).text = text
    group = SubElement(
        root,
        "LevelCollection",
        Copyright=collection.author,
        MaxWidth=str(max((level.width for level in collection), default=0)),
        MaxHeight=str(max((level.height for level in collection), default=0)),
    )
    for level in collection:
        size = {"Width": str(level.width), "Height": str(level.height)}
        author = {"Copyright": level.author} if level.author else {}
        element = SubElement(group, "Level", {"Id": level.title, **size, **author})
        for row in level.rows():
            SubElement(element, "L").text = row
    indent(root)
    body = _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _warn_of_losses(collection: Collection) -> None:
    held = {
        "saved games": any(level.saved_games for level in collection),
        "tessellations": any(level.tessellation != Tessellation.SOKOBAN for level in collection),
        "Sokoban+ tags": any(level.sokoban_plus for level in collection),
        "levels' notes": any(level.notes for level in collection),
    }
    if lost := [name for name, present in held.items() if present]:
        message = f".slc has no place for {' or '.join(lost)}, which are left out; .sok keeps all"
        warnings.warn(message, TickboardWarning, stacklevel=4)
