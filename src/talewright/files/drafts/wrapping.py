"""Which line breaks the writer meant, and which only came from the width of a window."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from talewright.files.drafts.lines import Line
from talewright.story.sentences import CLOSERS, OPENERS, ends_sentence

# Verse is seldom as wide as this, and wrapped prose seldom narrower.
_PROSE_WIDTH = 55
# Lines wrapped in a proportional typeface differ in their count of letters.
_NEARLY_FULL = 0.8
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_RHYME = re.compile(r"[aeiouy]+[^aeiouy ]*e?$")
_LIST_ITEM = re.compile(r"(?:[-*+•–—]|\d{1,3}[.)]) ")
_LEADS_ON = re.compile(r"\b(?:a|an|the|and|of|to|with|for|at|said|asked|his|their|Mrs?\.|Dr\.)$")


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
        len(line) >= (20 if has_no_case else _PROSE_WIDTH) or bool(_LEADS_ON.search(line[-8:]))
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


def _fills(line: Line, after: Line, width: float) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    first_word = after.text[0] if _UNSPACED.match(after.text) else after.text.partition(" ")[0]
    return line.width + 1 + len(first_word) > width


def _is_verse(block: Sequence[Line], width: int | None) -> bool:
    running = [(line, after) for line, after in pairwise(block) if not ends_sentence(line.text)]
    if not running:
        return False
    wrapped = width is not None and all(_fills(line, after, width) for line, after in running)
    paused = sum(line.text[-1] in ",;:—，、" for line, _ in running) / len(running)
    if not any(after.text.lstrip(OPENERS)[:1].islower() for _, after in running):
        return not wrapped or (paused == 1 and len(running) >= 3)
    if len(block) < 4 or max(line.width for line in block) >= _PROSE_WIDTH:
        return False
    # Verse in lower case gives itself away by breaking where the voice pauses, or by rhyming.
    if len(running) >= (3 if wrapped else 2) and paused >= (1 if wrapped else 0.75):
        return True
    sounds = [_RHYME.search(line.text[-12:].rstrip(CLOSERS + ".,;:!?")) for line in block]
    endings = [sound[0] if sound else index for index, sound in enumerate(sounds)]
    rhymes = sum(ending in endings[index + 1 : index + 3] for index, ending in enumerate(endings))
    return rhymes >= len(block) / 2 and not any(_LEADS_ON.search(line.text[-8:]) for line in block)


def _join(block: Sequence[Line], width: int | None) -> str:
    verse = _is_verse(block, width)
    parts = [block[0].text]
    for line, after in pairwise(block):
        parts += ["\n" if verse or after.gap == "hard" else _joint(line, after, width), after.text]
    return "".join(parts)


def _joint(line: Line, after: Line, width: int | None) -> str:
    """Return what stands for a line break in prose: a space, or the break that the writer meant."""
    space = "" if _UNSPACED.match(line.text[-1]) and _UNSPACED.match(after.text) else " "
    if line.text[-1] in "-–—" and line.text[-2:-1].isalpha() and after.text[0].isalpha():
        space = ""  # Wrapping breaks "well-known" after its hyphen.
    if after.text[0].islower():
        return space
    if _LIST_ITEM.match(after.text) and _LIST_ITEM.match(line.text):
        return "\n"
    if ends_sentence(line.text):
        return space if width and _fills(line, after, width) else "\n\n"
    wrapped = width and _fills(line, after, _NEARLY_FULL * width)
    return space if wrapped or _LEADS_ON.search(line.text[-8:]) else "\n"
