"""Word drafts: the visible text, in order, with tracked changes accepted."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.oxml.ns import qn

from talewright.errors import StoryError
from talewright.files import limits
from talewright.files.drafts.lines import PAGE_BREAK, Gap, Line, is_rule, normalise_text
from talewright.files.reading import opening_office

# python-docx's own `text` leaves out page breaks, tracked insertions, content controls and text boxes,
# so the elements that it parsed are walked here.
Element = Any

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT, _BREAK, _BOX, _RUN = map(
    qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t", "w:br", "w:txbxContent", "w:r")
)
_CHARACTERS = {qn("w:tab"): " ", qn("w:ptab"): " ", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_HIDDEN = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rt")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",  # Repeats each text box.
}
_HEADING_STYLE = re.compile(r"title|heading (\d)", re.IGNORECASE)
_TEXT_COLUMN = re.compile(r"(?:(?:story|page) )?(?:text|words)|story", re.IGNORECASE)


def word_lines(content: bytes, path: Path) -> list[Line]:
    remedy = "Open it in Word and save it again as .docx, or save its text as .txt."
    with opening_office(content, path, "a Word file", remedy):
        return _DocumentReader(path, docx.Document(io.BytesIO(content))).lines()


class _DocumentReader:
    def __init__(self, path: Path, document: Any) -> None:
        self.path = path
        self.body = document.element.body
        self.styles = {style.style_id: style for style in document.styles}
        # A section's own properties say how it starts, but stand at its end.
        self.later_sections = iter(list(self.body.iter(qn("w:sectPr")))[1:])

    def lines(self) -> list[Line]:
        lines, size = [], 0
        for line in self._blocks(self.body):
            size += len(line.text.encode("utf-8")) + 1
            if size > limits.DRAFT_BYTES:
                raise StoryError(
                    f"{self.path} holds more than the limit of {limits.DRAFT_BYTES // 1_000_000} MB of text. "
                    "Split it into shorter drafts."
                )
            lines.append(line)
        return lines

    def _blocks(self, parent: Element) -> Iterator[Line]:
        for block in _find_visible(parent, _PARAGRAPH, _TABLE):
            yield from self._paragraph(block) if block.tag == _PARAGRAPH else self._table(block)

    def _paragraph(self, paragraph: Element) -> Iterator[Line]:
        properties = paragraph.pPr
        style = self.styles.get(paragraph.style)
        name = (style and style.name) or ""
        if name.lower().startswith("toc"):
            return
        starts_page = None if properties is None else properties.pageBreakBefore_val
        if starts_page is None and hasattr(style, "paragraph_format"):
            starts_page = style and style.paragraph_format.page_break_before
        if starts_page:
            yield PAGE_BREAK
        heading = _HEADING_STYLE.fullmatch(name)
        for number, page in enumerate("".join(_characters(paragraph)).split("\f")):
            if number:
                yield PAGE_BREAK
            yield from _lines(page, int(heading[1] or 0) + 1 if heading else 0)
        for box in _find_visible(paragraph, _BOX):
            yield from self._blocks(box)
        if properties is not None and properties.sectPr is not None:
            following = next(self.later_sections, None)
            if following is None or following.start_type.xml_value != "continuous":
                yield PAGE_BREAK

    def _table(self, table: Element) -> Iterator[Line]:
        """Read a storyboard, whose rows are pages, or else a table that only lays text out."""
        rows = [
            [list(self._blocks(cell)) for cell in _find_visible(row, _CELL)]
            for row in _find_visible(table, _ROW)
        ]
        labels = [" ".join(line.text for line in cell) for cell in rows[0]] if rows else []
        column = next((index for index, label in enumerate(labels) if _TEXT_COLUMN.fullmatch(label)), None)
        if column is not None and len(rows) > 1:
            rows = [row[column : column + 1] for row in rows[1:]]
        elif len(labels) > 1 and all(_is_number(row[0]) for row in rows if row):
            rows = [row[1:] for row in rows]
        for number, row in enumerate(rows):
            if number:
                yield PAGE_BREAK
            for cell in row:
                yield from cell


def _find_visible(parent: Element, *tags: str) -> Iterator[Element]:
    """Yield the outermost elements of these kinds that a reader would see."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _HIDDEN and child.tag != _BOX:
            yield from _find_visible(child, *tags)


def _characters(paragraph: Element) -> Iterator[str]:
    for run in _find_visible(paragraph, _RUN):
        if run.rPr is not None and run.rPr.vanish is not None and run.rPr.vanish.val:
            continue
        for element in _find_visible(run, _TEXT, _BREAK, *_CHARACTERS):
            if element.tag == _TEXT:
                yield element.text or ""
            elif element.tag == _BREAK:
                yield "\f" if element.get(qn("w:type")) == "page" else "\n"
            else:
                yield _CHARACTERS[element.tag]


def _lines(text: str, level: int) -> Iterator[Line]:
    if level and normalise_text(text):
        yield Line(normalise_text(text.replace("\n", " ")), "heading", level=level)
        return
    gap: Gap = "paragraph"
    for words in map(normalise_text, text.split("\n")):
        if words:
            yield PAGE_BREAK if is_rule(words) else Line(words, gap=gap)
        gap = "hard" if words else "paragraph"


def _is_number(cell: list[Line]) -> bool:
    return len(cell) == 1 and cell[0].text.rstrip(".").isdigit()
