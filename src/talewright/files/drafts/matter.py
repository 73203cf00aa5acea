"""Front and back matter: the title and by-line above a story, and the credits below it."""

import re
from collections import Counter
from dataclasses import dataclass, field

from talewright.files.drafts.lines import Line
from talewright.story.sentences import OPENERS, ends_sentence

_MAX_TITLE_LENGTH = 90
_TITLE = re.compile(r"title ?: ?(.+)", re.IGNORECASE)
_BY_LINE = re.compile(
    r"(?:(?:(?:a story|story|written|retold|words|text|written and illustrated) )?by:?"
    r"|(?:authors?|text) ?:) (.+)",
    re.IGNORECASE,
)
_DEDICATION = re.compile(r"(?:for|(?:dedicated )?to) ", re.IGNORECASE)
_BULLET = re.compile(r"^[-*+•] ")
_CREDIT_LABEL = re.compile(
    r"(licen[cs]e|text|story|words|authors?|writer|illustrations?|illustrators?|pictures|art|photos|language"
    r"|translat(?:ion|or|ed by)|adaptation|editor|publisher|published|source|copyright|credits|isbn) ?:",
    re.IGNORECASE,
)
_CREDIT_BY = re.compile(
    r"(?:(?:written|illustrated|translated|adapted|retold|edited|published|designed|drawn|story|text|words"
    r"|pictures|illustrations?|art|photos|photographs|translation|and|&),? ){0,5}by:? (.+)",
    re.IGNORECASE,
)
_LICENCE = re.compile(
    r"©|\(c\) ?\d{4}|copyright (?:©|\(c\)|\d{4})|all rights reserved|cc[ -]?(?:by|0)\b"
    r"|creative commons|isbn\b"
    r"|(?:this (?:work|story|book|text) is )?(?:licen[cs]ed|released) under|first published|public domain",
    re.IGNORECASE,
)
_CREDITS_HEADING = re.compile(
    r"(?:credits|acknowledge?ments|attribution|licen[cs]e|copyright):?", re.IGNORECASE
)
_LOWER_CASE_IN_TITLES = frozenset(
    {"a", "an", "and", "the", "of", "in", "on", "at", "to", "for", "with", "from", "by", "is", "or", "&"}
    | {"de", "del", "da", "van", "von", "der", "bin", "al", "la", "age", "aged"}
)
_GUTENBERG = re.compile(r"\*{3} ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG")


@dataclass
class Matter:
    body: list[Line]
    title: str | None = None
    author: str | None = None
    credits: list[str] = field(default_factory=list)


def split_matter(lines: list[Line]) -> Matter:
    """Separate the story's lines from its title, author and credits."""
    matter = Matter(lines)
    _take_gutenberg_wrapper(matter)
    _take_front_matter(matter)
    _take_credits(matter)
    if matter.author is None:
        names = (found[1] for credit in matter.credits if (found := _BY_LINE.fullmatch(credit)))
        matter.author = next((name for name in names if _is_name(name) and name != "Traditional"), None)
    return matter


def _take_gutenberg_wrapper(matter: Matter) -> None:
    marks = {
        found[1]: index for index, line in enumerate(matter.body) if (found := _GUTENBERG.match(line.text))
    }
    if len(marks) < 2 or marks["START"] > marks["END"]:
        return
    header, footer = matter.body[: marks["START"]], matter.body[marks["END"] + 1 :]
    matter.body = matter.body[marks["START"] + 1 : marks["END"]]
    matter.title = next((found[1] for line in header if (found := _TITLE.fullmatch(line.text))), None)
    matter.credits = _credit_texts(header + footer)


def _take_front_matter(matter: Matter) -> None:
    lines = matter.body
    taken = 0
    for index, line in enumerate(lines):
        if line.kind == "break" and taken == index == 0:
            taken = 1
            continue
        following = lines[index + 1] if index + 1 < len(lines) else None
        by_line = _BY_LINE.fullmatch(line.text)
        if matter.title is None and (titled := _TITLE.fullmatch(line.text)):
            matter.title = titled[1]
        elif matter.title is None and line.kind == "heading" and _is_title(line, lines[index + 1 :]):
            matter.title = line.text
        elif by_line and matter.author is None and _names_author(line, by_line[1], following):
            matter.author = by_line[1]
            if "illustrated" in line.text[: by_line.start(1)].lower():
                matter.credits.append(line.text)
        elif matter.title is not None and (_is_credit(line.text) or _is_dedication(line, following)):
            matter.credits.append(_BULLET.sub("", line.text))
        elif matter.title is None and line.kind == "text" and _is_title(line, lines[index + 1 :]):
            matter.title = line.text
        else:
            break
        taken = index + 1
    matter.body = lines[taken:]


def _is_title(line: Line, rest: list[Line]) -> bool:
    if not line.text:
        return False
    if line.kind == "heading":
        # The first of several like headings opens a section, unless nothing stands under it.
        has_peers = any(other.kind == "heading" and other.level <= line.level for other in rest)
        return not has_peers or rest[0].kind != "text" or _is_credit(rest[0].text)
    if not rest or len(line.text) > _MAX_TITLE_LENGTH or line.text[-1] in ",;:":
        return False
    after = rest[0]
    if after.is_page_marker:
        return not line.text.endswith(".") or _is_title_case(line.text) or len(line.text.split()) <= 6
    if (by_line := _BY_LINE.fullmatch(after.text)) and _is_name(by_line[1]):
        return len(rest) > 1
    if after.text[:1].islower():
        return False
    if ends_sentence(line.text):
        spoken = line.text[0] in OPENERS or line.text.endswith((".", "…", "。"))
        return not spoken and " " in line.text and _is_title_case(line.text) and after.gap == "paragraph"
    if after.gap == "paragraph" or _is_title_case(line.text):
        return len(line.text.split()) <= 12
    return len(line.text) < 0.5 * len(after.text)


def _names_author(line: Line, name: str, following: Line | None) -> bool:
    """Tell "by Ana Silva" from "By Monday the kite was gone"."""
    if following and following.gap == "soft" and following.text[:1].islower():
        return False
    return _is_name(name) or (len(name.split()) <= 5 and not ends_sentence(line.text) and name[-1] != ",")


def _is_dedication(line: Line, following: Line | None) -> bool:
    """Tell "For Grandma" from "For years the fox had waited", by the by-line or first page mark after it."""
    if following is None or not _DEDICATION.match(line.text) or len(line.text) > _MAX_TITLE_LENGTH:
        return False
    by_line = _BY_LINE.fullmatch(following.text)
    return following.is_page_marker or bool(by_line and _is_name(by_line[1]))


def _is_title_case(text: str) -> bool:
    return not any(word[0].islower() and word not in _LOWER_CASE_IN_TITLES for word in text.split())


def _is_name(text: str) -> bool:
    return len(text) <= _MAX_TITLE_LENGTH and _is_title_case(text) and not text.endswith(("!", "?"))


def _is_credit(text: str) -> bool:
    text = _BULLET.sub("", text)
    if by := _CREDIT_BY.fullmatch(text):
        # "Drawn by the smell, the fox came in." is the story still.
        first_sentence = by[1].partition(". ")[0]
        return _is_name(first_sentence) or (
            by.start(1) > 4 and text[-1].isalnum() and len(by[1].split()) <= 5
        )
    return bool(_CREDIT_LABEL.match(text) or _LICENCE.match(text))


def _take_credits(matter: Matter) -> None:
    """Take the last lines, as far back as every paragraph among them is a credit."""
    lines = matter.body
    labels = Counter(found[1].lower() for line in lines if (found := _CREDIT_LABEL.match(line.text)))

    def is_credit(line: Line) -> bool:
        # A manuscript with "Text:" and "Illustration:" on every page is not giving credit on its last.
        label = _CREDIT_LABEL.match(line.text)
        return _is_credit(line.text) and not (label and labels[label[1].lower()] > 1)

    start, all_credits = len(lines), True
    for index in range(len(lines) - 1, 0, -1):
        line = lines[index]
        if _CREDITS_HEADING.fullmatch(line.text) and (line.kind == "heading" or line.gap == "paragraph"):
            start = index
            break
        if line.kind != "text":
            opening = lines[index + 1 : index + 3]
            # A section of credits may have a blurb after it.
            if len(opening) == 2 and all(map(is_credit, opening)):
                start = min(start, index + 1)
            if not all_credits:
                break
        if all_credits and is_credit(line):
            start = index
        elif line.text and line.gap == "paragraph":
            all_credits = False
    matter.body = lines[:start]
    matter.credits += _credit_texts(
        [line for line in lines[start:] if not _CREDITS_HEADING.fullmatch(line.text)]
    )


def _credit_texts(lines: list[Line]) -> list[str]:
    credits: list[list[str]] = []
    for line in lines:
        if credits and line.gap == "soft" and not _BULLET.match(line.text) and not _is_credit(line.text):
            credits[-1].append(line.text)
        elif line.text:
            credits.append([_BULLET.sub("", line.text)])
    return [" ".join(parts) for parts in credits]
