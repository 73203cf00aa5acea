"""The marks by which a writer says where a page starts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from talewright.files.drafts.lines import PAGE_LABEL, Line
from talewright.story.sentences import OPENERS, ends_sentence

_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_NUMBER = (
    rf"(?:\d{{1,4}}|(?:twenty|thirty|forty)(?:[ -](?:{_UNITS}))?|ten|eleven|twelve"
    rf"|(?:thir|four|fif|six|seven|eigh|nine)teen|{_UNITS})"
)
_LABEL = re.compile(
    r"(?:[-*=_#]{1,40} ?)?[\[(]?(?:pages?|pg\.?|pp?\.|p(?=\d+:)|spread|seite|página|pagina) ?#?"
    rf"{_NUMBER}(?:(?:[-–/]| [-–&] | and | of )\d{{1,4}}(?= ?[:.)\]]|$))?\b"
    r"(?P<close>(?:\*\*|__)?(?: ?[:：)\]]+|\.(?!\d)| ?[-–—]+)?(?: ?[-*=_]+$|\*\*|__)?) ?",
    re.IGNORECASE,
)
_LABEL_IN_LINE = re.compile(r"(?<=[.!?\"”’»]) (?=(?:Page|PAGE) \d+:)")
_NUMBERED = re.compile(r"[\[(-]? ?(\d{1,3})(?:[.):\]](?: |$)|(?: ?-)?$)")


def find_labels(lines: list[Line]) -> list[Line]:
    """Return the lines with each "Page 3:", or each of a run of bare numbers, made a label of its own."""
    labelled = list(_with_labels(lines))
    return labelled if any(line.kind == "label" for line in labelled) else _with_numbers(lines)


def split_at_marks(lines: list[Line]) -> list[list[Line]]:
    """Return the lines of each marked page. A heading's words stay, at the top of their page."""
    starts_page = _page_marks(lines)
    pages: list[list[Line]] = [[]]
    for line in lines:
        is_subheading = bool(pages[-1]) and 0 < pages[-1][-1].level < line.level
        if starts_page(line) and not is_subheading:
            pages.append([])
        if line.text:
            pages[-1].append(line)
    return [page for page in pages if page]


def _page_marks(lines: list[Line]) -> Callable[[Line], bool]:
    """Where the writer opens every page by name, a subheading or a row of stars is only a pause."""
    if sum(line.kind == "label" for line in lines) > 1:
        return lambda line: line.kind == "label"
    if level := max((line.level for line in lines if line.names_page), default=0):
        return lambda line: line.kind == "label" or 0 < line.level <= level
    return lambda line: line.kind != "text"


def _with_labels(lines: list[Line]) -> Iterator[Line]:
    previous, seen = "", False
    for line in lines:
        wrapped = line.gap == "soft" and line.text[:1].islower() and not ends_sentence(previous)
        may_hold_more = seen or _label_length(line.text)
        for text in _LABEL_IN_LINE.split(line.text) if may_hold_more else [line.text]:
            length = _label_length(text)
            if not length or (wrapped and ":" not in text[:length]):
                yield replace(line, text=text) if text != line.text else line
                continue
            seen = True
            yield PAGE_LABEL
            if text[length:]:
                yield Line(text[length:], dropped=line.dropped + length)
        previous = line.text


def _label_length(text: str) -> int:
    """Return how much of the line is a label. "Page 3 was torn" has none."""
    label = _LABEL.match(text)
    if not label:
        return 0
    following = text[label.end() : label.end() + 1]
    stands_apart = label["close"] or not following or following.isupper()
    return label.end() if stands_apart or (following in OPENERS and label[0].endswith(" ")) else 0


def _with_numbers(lines: list[Line]) -> list[Line]:
    """Take 1, 2, 3 as page numbers only if they start at the top and no other marks compete with them."""
    numbers = {index: found for index, line in enumerate(lines) if (found := _NUMBERED.match(line.text))}
    in_order = [int(found[1]) for found in numbers.values()] == list(range(1, len(numbers) + 1))
    if len(numbers) < 2 or not in_order or any(ends_sentence(line.text) for line in lines[1 : min(numbers)]):
        return lines
    others = (line for index, line in enumerate(lines[1:], 1) if index not in numbers)
    if min(numbers) > 3 or any(line.kind != "text" for line in others):
        return lines
    result = []
    for index, line in enumerate(lines):
        if index not in numbers:
            result.append(line)
            continue
        result.append(PAGE_LABEL)
        if words := line.text[numbers[index].end() :]:
            result.append(Line(words, dropped=line.width - len(words)))
    return result
