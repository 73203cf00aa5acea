"""Rules for the sequence of pages: a page that is repeated, and a page that is out of order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from talewright.checking.analysis import AnalysedStory
from talewright.checking.findings import Finding, excerpt, quote_excerpt
from talewright.reading.document import Word
from talewright.reading.syntax import nouns
from talewright.story.fingerprints import text_key

_MIN_WORDS = 3
_MIN_REFRAIN_PAGES = 3
"""A short page that appears this often is a refrain."""
_MAX_REFRAIN_WORDS = 25
_NEAR_DUPLICATE_OVERLAP = 0.85
_MIN_BIGRAMS = 14
_PATTERN_OVERLAP = 0.4
_OPENING_WORDS = 5
"""A page that says "again" this early repeats on purpose."""

_OPENING = re.compile(
    r"Once upon a time|Once,? there (?:was|were|lived)|There once (?:was|were|lived)"
    r"|(?:A )?long,? (?:long )?(?:time )?ago(?=[^.!?]*\b(?:there|lived)\b)",
    re.I,
)
_CLOSING = re.compile(r"\blived? happily ever after\b|(?<![^\n.!])\s*The End\W*$", re.I)
_STORYTELLING = re.compile(r"\b(?:story|stories|tale|read|reads|began to tell)\b", re.I)


def find_repeated_pages(pages: Sequence[str]) -> Iterator[Finding]:
    """Yield the pages that repeat an earlier one, except refrains and pages that follow a pattern."""
    texts = [text_key(page) for page in pages]
    counts = Counter(texts)
    bigrams = [set(pairwise(text.split())) for text in texts]

    def overlap(threshold: float, one: int, other: int) -> bool:
        shared = len(bigrams[one] & bigrams[other])
        return shared >= max(_MIN_BIGRAMS, len(bigrams[one]), len(bigrams[other])) * threshold

    for index, text in enumerate(texts):
        # Some scripts have no spaces.
        length = max(len(text.split()), len(text) // 8, 0 if text.isascii() else len(text) // 3)
        follows_itself = index > 0 and texts[index - 1] == text
        is_refrain = counts[text] >= _MIN_REFRAIN_PAGES and length <= _MAX_REFRAIN_WORDS
        if text and (follows_itself or (length >= _MIN_WORDS and not is_refrain and text in texts[:index])):
            yield _repeat_finding(pages[index], index, index - 1 if follows_itself else texts.index(text), "")
        elif counts[text] == 1 and "again" not in text.split()[:_OPENING_WORDS]:
            # A page with several like it is part of a pattern.
            similar = [n for n in range(len(pages)) if n != index and overlap(_PATTERN_OVERLAP, index, n)]
            if (
                len(similar) == 1
                and similar[0] < index
                and overlap(_NEAR_DUPLICATE_OVERLAP, index, similar[0])
            ):
                yield _repeat_finding(pages[index], index, similar[0], " almost")


def _repeat_finding(text: str, index: int, earlier: int, almost: str) -> Finding:
    fault = f"{quote_excerpt(text)} repeats page {earlier + 1}{almost} word for word."
    remedy = "Take one of them out, or let something new happen here."
    return Finding.on(index, "repeat", excerpt(text), fault, remedy)


def find_misplaced_pages(story: AnalysedStory) -> Iterator[Finding]:
    """Yield an opening that comes late, a close that comes early, and a late introduction."""
    pages = list(story.sentences_by_page)
    late = _late_introductions(story)
    for place, page in enumerate(pages):
        text = story.pages[page]
        opening, close = _OPENING.match(text), _CLOSING.search(text)
        is_inner_tale = place and _STORYTELLING.search(story.pages[pages[place - 1]])
        is_first_prose = all(len(story.words_by_page[earlier]) < 8 for earlier in pages[:place]) and place < 2
        later = pages[place + 1 :]
        if opening and not (is_first_prose or is_inner_tale):
            words, remedy = opening[0], "Move this page to the front, or reword its start."
            fault = f"“{words}” opens a story, but this is page {page + 1}."
        elif close and any(len(story.words_by_page[n]) > 5 for n in later) and not _is_moral(story, later):
            words, remedy = close[0].strip(), "Move this page to the end, or reword it."
            fault = f"“{words}” closes a story, but more follows."
        elif page in late:
            words, earlier = late[page]
            fault = f"“{words}” is introduced here, but is already in the story on page {earlier + 1}."
            remedy = f"Move this page before page {earlier + 1}, or introduce {words} there."
        else:
            continue
        yield Finding.on(page, "order", words, fault, remedy)


def _is_moral(story: AnalysedStory, rest: list[int]) -> bool:
    """One more page, with nobody in it by name, may be a moral or a question for the reader."""
    return len(rest) == 1 and not any(word.is_name and word.entity for word in story.words_by_page[rest[0]])


def _late_introductions(story: AnalysedStory) -> dict[int, tuple[str, int]]:
    """Return, by page, a name that is introduced there and the earlier page on which it was used."""
    first_used: dict[str, Word] = {}
    late: dict[int, tuple[str, int]] = {}
    for word in story.words:
        if word.is_name and not word.speech:
            first = first_used.setdefault(word.text, word)
            if first.sent.page < word.sent.page and _introduces(word) and not _introduces(first):
                late.setdefault(word.sent.page, (word.text, first.sent.page))
    return late


def _introduces(name: Word) -> bool:
    before = (name.lower_at(-2), name.lower_at(-1))
    if before in (("this", "is"), ("name", "is"), ("name", "was"), ("", "meet")):
        return name.lower_at(1) not in ("'s", "'") and name.dep != "compound"
    earlier = name.sent.words[max(name.index - 3, 0) : name.index]
    return before[1] in ("named", "called") and any(
        word.is_noun and nouns.article_of(word) in ("a", "an") and word.dep != "nsubj" for word in earlier
    )
