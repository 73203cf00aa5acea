"""Speech set out as in a play: "Rita: Hello!"."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from talewright.reading import cues
from talewright.reading.syntax.nouns import is_alive
from talewright.reading.vocabulary import is_common_word, is_first_name, proper_name_type

_LABEL = re.compile(
    r"(?:^|(?<=[.!?…] ))(?P<name>(?:(?:Mrs?|Ms|Dr)\. )?[^\W\d_][\w-]{0,30}(?: [^\W\d_][\w-]{0,30}){0,2}): +",
    re.MULTILINE,
)
_LINE_END = re.compile(r"(?<=[.!?…]) *+\n|\n *+\n")
# These label a credit or the narration.
_NOT_SPEAKERS = frozenset(
    ["narrator", "author", "writer", "illustrator", "translator", "editor", "publisher", "reader", "page"]
)


def script_lines(page: str) -> Iterator[tuple[int, int]]:
    """Yield where each unquoted speech after a speaker's name starts and ends."""
    labels = [label for label in _LABEL.finditer(page) if _is_capitalised(label["name"])]
    for label, following in zip_longest(labels, labels[1:]):
        rest = page[label.end() : following.start() if following else len(page)]
        text = _LINE_END.split(rest, maxsplit=1)[0].rstrip()
        is_sentence = text[:1].isupper() and text[-1] in ".!?…"
        if is_sentence and _could_speak(label["name"]) and not _is_quoted(page, label.start()):
            yield label.end(), label.end() + len(text)


def _is_capitalised(name: str) -> bool:
    return not any(word[0].islower() for word in name.split())


def _could_speak(name: str) -> bool:
    """False for "Moral", "Chapter One" and "Monday"."""
    words = name.lower().replace(".", "").split()
    if words[-1] in _NOT_SPEAKERS or words[0] == "chapter":
        return False
    if words[0] in cues.TITLES or is_first_name(words[0].title()) or is_alive(words[-1]):
        return True
    return not (is_common_word(words[-1]) or proper_name_type(name.title()))


def _is_quoted(page: str, at: int) -> bool:
    line = page[max(at - 400, 0) : at].rpartition("\n")[2]
    return sum(map(line.count, '"“”«»')) % 2 == 1
