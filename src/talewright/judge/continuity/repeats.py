"""A page that says an earlier one again. A refrain is no fault."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from talewright.judge.findings import Finding, opening_of, quoted
from talewright.metrics.splits import plain_words

_SHORTEST = 3
_REFRAIN = 3
"""Pages with the same few words, for them to be a refrain."""
_LONGEST_REFRAIN = 25
_NEARLY = 0.85
_SHORTEST_NEARLY = 12


def findings(pages: Sequence[str]) -> Iterator[Finding]:
    texts = [plain_words(page) for page in pages]
    counts = Counter(texts)
    pairs = [set(pairwise(text.split())) for text in texts]

    def are_near(one: int, other: int) -> bool:
        shared = len(pairs[one] & pairs[other])
        return shared >= max(_SHORTEST_NEARLY, _NEARLY * max(len(pairs[one]), len(pairs[other])))

    for index, text in enumerate(texts):
        # Some scripts have no spaces.
        length = max(len(text.split()), len(text) // 8, 0 if text.isascii() else len(text) // 3)
        follows_itself = index > 0 and texts[index - 1] == text
        is_refrain = counts[text] >= _REFRAIN and length <= _LONGEST_REFRAIN
        if text and (follows_itself or (length >= _SHORTEST and not is_refrain and text in texts[:index])):
            yield _finding(pages[index], index, index - 1 if follows_itself else texts.index(text), "")
        elif counts[text] == 1:
            # In a patterned book, many pages differ by a word.
            near = [other for other in range(len(pages)) if other != index and are_near(index, other)]
            if len(near) == 1 and near[0] < index:
                yield _finding(pages[index], index, near[0], " almost")


def _finding(text: str, index: int, earlier: int, almost: str) -> Finding:
    fault = f"{quoted(text)} repeats page {earlier + 1}{almost} word for word."
    return Finding.on(
        index, "repeat", opening_of(text), fault, "Take one of them out, or let something new happen here."
    )
