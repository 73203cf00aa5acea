"""`Line`, the form that every format of draft is read into, and the reader for plain text."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

_HEADING = re.compile(r"(#{1,6})(?: (.*))?")
_RULE = re.compile(
    r"(?:[-*_~] ?){3,}+|(?:[—–] ?){2,}+|\\(?:newpage|pagebreak)|[\[(<-]* ?page ?break ?[\])>-]*", re.I
)
_UNDERLINE = re.compile(r"={3,}")
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
# French sets a no-break space inside guillemets and before some stops; any other came from pasting.
_SPACES = re.compile(r"(?:[ \t]|(?<!«)\xa0(?![»!?:;]))+")
_LINE_END = re.compile("\r\n|[\r\n\v\x85\u2028\u2029]")

Kind = Literal["text", "heading", "break", "label"]
Gap = Literal["soft", "hard", "paragraph"]


@dataclass(frozen=True, slots=True)
class Line:
    text: str = ""
    kind: Kind = "text"
    """A "break" is a page break with no words; a "label" stands where "Page 3" stood."""
    gap: Gap = "paragraph"
    """The break before it. A "soft" break may be only the editor's wrapping."""
    level: int = 0
    """A heading's depth: 1 for a title."""
    removed_width: int = 0
    """The length of any label or markup removed from it, which counted when the line was wrapped."""

    @property
    def width(self) -> int:
        return len(self.text) + self.removed_width

    @property
    def is_page_marker(self) -> bool:
        """Whether the line is there only to open a page: a label, or a bare `##`."""
        return self.kind == "label" or (self.kind == "heading" and not self.text)


PAGE_BREAK = Line(kind="break")
PAGE_LABEL = Line(kind="label")


def normalise_text(text: str) -> str:
    """Remove the differences that cannot be seen: how accents are stored, and stray spaces."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).strip()


def is_rule(text: str) -> bool:
    """Whether a line is a page break as people type one, such as `---`."""
    return bool(_RULE.fullmatch(text))


def plain_text_lines(text: str) -> list[Line]:
    """Return the lines of plain text or Markdown, with `#` headings, rules and form feeds recognised."""
    lines: list[Line] = []
    gap: Gap = "paragraph"
    for raw in _LINE_END.split(text.replace("\f", "\n---\n")):
        words = normalise_text(raw)
        if heading := _HEADING.fullmatch(words):
            title = (heading[2] or "").removesuffix(f" {heading[1]}")
            lines.append(Line(title, "heading", level=len(heading[1])))
        elif _UNDERLINE.fullmatch(words) and len(lines) == 1 and gap == "soft":
            lines[0] = Line(lines[0].text, "heading", level=1)
        elif is_rule(words) or _UNDERLINE.fullmatch(words):
            lines.append(PAGE_BREAK)
        elif words:
            lines.append(Line(words, gap=gap))
            gap = "soft"
            continue
        gap = "paragraph"
    return lines
