"""A page that its own words place elsewhere: an opening that comes late, or a close that comes early."""

import re
from collections.abc import Iterator

from talewright.checking.continuity.tale import Tale
from talewright.checking.findings import Finding
from talewright.reading.syntax import nouns
from talewright.reading.syntax.words import Word

_OPENING = re.compile(
    r"Once upon a time|Once,? there (?:was|were|lived)|There once (?:was|were|lived)"
    r"|(?:A )?long,? (?:long )?(?:time )?ago(?=[^.!?]*\b(?:there|lived)\b)",
    re.I,
)
_CLOSE = re.compile(r"\blived? happily ever after\b|(?<![^\n.!])\s*The End\W*$", re.I)
_TELLING = re.compile(r"\b(?:story|stories|tale|read|reads|began to tell)\b", re.I)


def findings(tale: Tale) -> Iterator[Finding]:
    pages = list(tale.lines_on)
    late = _late_introductions(tale)
    for place, page in enumerate(pages):
        text = tale.pages[page]
        opening, close = _OPENING.match(text), _CLOSE.search(text)
        is_inner_tale = place and _TELLING.search(tale.pages[pages[place - 1]])
        is_first_prose = all(len(tale.words_on[earlier]) < 8 for earlier in pages[:place]) and place < 2
        if opening and not (is_first_prose or is_inner_tale):
            fault = f"“{opening[0]}” opens a story, but this is page {page + 1}."
            yield Finding.on(
                page, "order", opening[0], fault, "Move this page to the front, or reword its start."
            )
        elif (
            close
            and any(len(tale.words_on[later]) > 5 for later in pages[place + 1 :])
            and not _is_moral(tale, pages[place + 1 :])
        ):
            words = close[0].strip()
            yield Finding.on(
                page,
                "order",
                words,
                f"“{words}” closes a story, but more follows.",
                "Move this page to the end, or reword it.",
            )
        elif page in late:
            name, earlier = late[page]
            fault = f"“{name}” is introduced here, but is already in the story on page {earlier + 1}."
            yield Finding.on(
                page,
                "order",
                name,
                fault,
                f"Move this page before page {earlier + 1}, or introduce {name} there.",
            )


def _is_moral(tale: Tale, rest: list[int]) -> bool:
    """One more page, with nobody in it by name, may be a moral or a question for the reader."""
    return len(rest) == 1 and not any(word.is_name and word.entity for word in tale.words_on[rest[0]])


def _late_introductions(tale: Tale) -> dict[int, tuple[str, int]]:
    """Return, by page, a name that is introduced there and the earlier page on which it was used."""
    first_used: dict[str, Word] = {}
    late: dict[int, tuple[str, int]] = {}
    for word in tale.words:
        if word.is_name and not word.speech:
            first = first_used.setdefault(word.text, word)
            if first.line.page < word.line.page and _introduces(word) and not _introduces(first):
                late.setdefault(word.line.page, (word.text, first.line.page))
    return late


def _introduces(name: Word) -> bool:
    before = (name.beside(-2), name.beside(-1))
    if before in (("this", "is"), ("name", "is"), ("name", "was"), ("", "meet")):
        return name.beside(1) not in ("'s", "'") and name.dep != "compound"
    earlier = name.line.words[max(name.index - 3, 0) : name.index]
    return before[1] in ("named", "called") and any(
        word.is_noun and nouns.article_of(word) in ("a", "an") and word.dep != "nsubj" for word in earlier
    )
