"""A page that says an earlier one again. A refrain is no fault."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from talewright.checking.findings import Finding, opening_of, quoted
from talewright.story.fingerprints import plain_words

_SHORTEST = 3
_REFRAIN = 3
"""Pages with the same few words, for them to be a refrain."""
_LONGEST_REFRAIN = 25
_NEARLY = 0.85
_SHORTEST_NEARLY = 14
_AKIN = 0.4
_OPENING_WORDS = 5
"""A page that says "again" this early repeats on purpose."""


def findings(pages: Sequence[str]) -> Iterator[Finding]:
    texts = [plain_words(page) for page in pages]
    counts = Counter(texts)
    pairs = [set(pairwise(text.split())) for text in texts]

    def share(part: float, one: int, other: int) -> bool:
        shared = len(pairs[one] & pairs[other])
        return shared >= max(_SHORTEST_NEARLY, len(pairs[one]), len(pairs[other])) * part

    for index, text in enumerate(texts):
        # Some scripts have no spaces.
        length = max(len(text.split()), len(text) // 8, 0 if text.isascii() else len(text) // 3)
        follows_itself = index > 0 and texts[index - 1] == text
        is_refrain = counts[text] >= _REFRAIN and length <= _LONGEST_REFRAIN
        if text and (follows_itself or (length >= _SHORTEST and not is_refrain and text in texts[:index])):
            yield _finding(pages[index], index, index - 1 if follows_itself else texts.index(text), "")
        elif counts[text] == 1 and "again" not in text.split()[:_OPENING_WORDS]:
            # A page with several like it is part of a pattern.
            kin = [other for other in range(len(pages)) if other != index and share(_AKIN, index, other)]
            if len(kin) == 1 and kin[0] < index and share(_NEARLY, index, kin[0]):
                yield _finding(pages[index], index, kin[0], " almost")


def _finding(text: str, index: int, earlier: int, almost: str) -> Finding:
    fault = f"{quoted(text)} repeats page {earlier + 1}{almost} word for word."
    return Finding.on(
        index, "repeat", opening_of(text), fault, "Take one of them out, or let something new happen here."
    )
