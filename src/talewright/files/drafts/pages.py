"""From a draft's lines to its pages: finding page marks, and joining hard-wrapped lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from talewright.files.drafts.lines import PAGE_LABEL, Line
from talewright.story.sentences import CLOSERS, OPENERS, ends_sentence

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

# Verse is seldom as wide as this, and wrapped prose seldom narrower.
_PROSE_WIDTH = 55
# Lines wrapped in a proportional typeface differ in their count of letters.
_NEARLY_FULL = 0.8
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_RHYME = re.compile(r"[aeiouy]+[^aeiouy ]*e?$")
_LIST_ITEM = re.compile(r"(?:[-*+•–—]|\d{1,3}[.)]) ")
_ENDS_MID_PHRASE = re.compile(r"\b(?:a|an|the|and|of|to|with|for|at|said|asked|his|their|Mrs?\.|Dr\.)$")


def find_labels(lines: list[Line]) -> list[Line]:
    """Return the lines with each "Page 3:", or each of a run of bare numbers, made a label of its own."""
    labelled = list(_split_labels(lines))
    return labelled if any(line.kind == "label" for line in labelled) else _split_page_numbers(lines)


def split_at_page_marks(lines: list[Line]) -> list[list[Line]]:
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
    """Return the test for a line that starts a page. Labels and bare headings overrule other marks."""
    if sum(line.kind == "label" for line in lines) > 1:
        return lambda line: line.kind == "label"
    if level := max((line.level for line in lines if line.is_page_marker), default=0):
        return lambda line: line.kind == "label" or 0 < line.level <= level
    return lambda line: line.kind != "text"


def _split_labels(lines: list[Line]) -> Iterator[Line]:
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
                yield Line(text[length:], removed_width=line.removed_width + length)
        previous = line.text


def _label_length(text: str) -> int:
    """Return how much of the line is a label. "Page 3 was torn" has none."""
    label = _LABEL.match(text)
    if not label:
        return 0
    following = text[label.end() : label.end() + 1]
    stands_apart = label["close"] or not following or following.isupper()
    return label.end() if stands_apart or (following in OPENERS and label[0].endswith(" ")) else 0


def _split_page_numbers(lines: list[Line]) -> list[Line]:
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
            result.append(Line(words, removed_width=line.width - len(words)))
    return result


def unwrap(pages: Sequence[Sequence[Line]]) -> list[str]:
    """Return each page's text, with a blank line between paragraphs and a line break between verses."""
    if _is_double_spaced([line for page in pages for line in page]):
        pages = [
            [replace(line, gap="soft") if line.kind == "text" else line for line in page] for page in pages
        ]
    blocks = [list(_blocks(page)) for page in pages]
    width = _wrap_width([block for page in blocks for block in page])
    return ["\n\n".join(_join(block, width) for block in page) for page in blocks]


def _blocks(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    starts = [
        index
        for index, line in enumerate(lines)
        if index == 0 or line.gap == "paragraph" or lines[index - 1].kind == "heading"
    ]
    return (lines[start:end] for start, end in pairwise([*starts, len(lines)]))


def _is_double_spaced(lines: Sequence[Line]) -> bool:
    """Whether wrapped text has had a blank line put after every line, as pasting from a PDF does."""
    if any(line.gap != "paragraph" for line in lines):
        return False
    broken = sum(_breaks_phrase(line.text, after.text) for line, after in pairwise(lines))
    return broken >= 2 and broken >= 0.3 * len(lines)


def _breaks_phrase(line: str, after: str) -> bool:
    if line[-1].isalnum() and after[0].islower():
        return True
    has_no_case = after[0].isalpha() and not after[0].isupper() and not after[0].islower()
    return line[-1].isalnum() and (
        len(line) >= (20 if has_no_case else _PROSE_WIDTH) or bool(_ENDS_MID_PHRASE.search(line[-8:]))
    )


def _wrap_width(blocks: Sequence[Sequence[Line]]) -> int | None:
    """Return the width that the text was wrapped to, or None if nothing shows that it was."""
    lengths = sorted(
        line.width
        for block in blocks
        for line, after in pairwise(block)
        if after.gap == "soft" and (_breaks_phrase(line.text, after.text) or after.text[0].islower())
    )
    # Not the very longest: one unbroken web address would make every other line look short.
    return lengths[round(0.95 * (len(lengths) - 1))] if lengths else None


def _fills_width(line: Line, after: Line, width: float) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    first_word = after.text[0] if _UNSPACED.match(after.text) else after.text.partition(" ")[0]
    return line.width + 1 + len(first_word) > width


def _is_verse(block: Sequence[Line], width: int | None) -> bool:
    continued = [(line, after) for line, after in pairwise(block) if not ends_sentence(line.text)]
    if not continued:
        return False
    wrapped = width is not None and all(_fills_width(line, after, width) for line, after in continued)
    pause_share = sum(line.text[-1] in ",;:—，、" for line, _ in continued) / len(continued)
    if not any(after.text.lstrip(OPENERS)[:1].islower() for _, after in continued):
        return not wrapped or (pause_share == 1 and len(continued) >= 3)
    if len(block) < 4 or max(line.width for line in block) >= _PROSE_WIDTH:
        return False
    # Verse in lower case is recognised by lines that end at punctuation, or by rhyme.
    if len(continued) >= (3 if wrapped else 2) and pause_share >= (1 if wrapped else 0.75):
        return True
    sounds = [_RHYME.search(line.text[-12:].rstrip(CLOSERS + ".,;:!?")) for line in block]
    endings = [sound[0] if sound else index for index, sound in enumerate(sounds)]
    rhymes = sum(ending in endings[index + 1 : index + 3] for index, ending in enumerate(endings))
    return rhymes >= len(block) / 2 and not any(_ENDS_MID_PHRASE.search(line.text[-8:]) for line in block)


def _join(block: Sequence[Line], width: int | None) -> str:
    verse = _is_verse(block, width)
    parts = [block[0].text]
    for line, after in pairwise(block):
        parts += ["\n" if verse or after.gap == "hard" else _separator(line, after, width), after.text]
    return "".join(parts)


def _separator(line: Line, after: Line, width: int | None) -> str:
    """Return what replaces a line break in prose: a space, nothing, or a line or paragraph break."""
    space = "" if _UNSPACED.match(line.text[-1]) and _UNSPACED.match(after.text) else " "
    if line.text[-1] in "-–—" and line.text[-2:-1].isalpha() and after.text[0].isalpha():
        space = ""  # Wrapping breaks "well-known" after its hyphen.
    if after.text[0].islower():
        return space
    if _LIST_ITEM.match(after.text) and _LIST_ITEM.match(line.text):
        return "\n"
    if ends_sentence(line.text):
        return space if width and _fills_width(line, after, width) else "\n\n"
    wrapped = width and _fills_width(line, after, _NEARLY_FULL * width)
    return space if wrapped or _ENDS_MID_PHRASE.search(line.text[-8:]) else "\n"
