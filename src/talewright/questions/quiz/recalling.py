"""Questions that quote whole sentences, and so suit a story of any style."""

from collections.abc import Iterator, Sequence

from talewright.drawing.art import find_art
from talewright.questions.quiz.items import Item
from talewright.questions.quiz.phrases import is_solid
from talewright.reading import cues
from talewright.reading.syntax.words import Line

_BLANK = "________"


def gaps(lines: Sequence[Line]) -> Iterator[Item]:
    """Leave a thing out of a sentence, if no other sentence fills the gap another way."""
    whole = " ".join(" ".join(line.text.casefold().split()) for line in lines)
    for line in filter(_is_quotable, lines):
        nouns = [
            each
            for each in line.words
            if each.dep in ("dobj", "pobj") and is_solid(each) and find_art(each.lemma) and not each.is_name
        ]
        if nouns and line.text.casefold().count(nouns[-1].lemma) == 1:
            before, after = line.text[: nouns[-1].start - line.start], line.text[nouns[-1].end - line.start :]
            if whole.count(" ".join(before.casefold().split())) == 1:
                question = f"Which word is missing? “{' '.join((before + _BLANK + after).split())}”"
                yield Item(question, nouns[-1].text, line.page + 1, "gap", -0.5, _text(line))


def orders(lines: Sequence[Line]) -> Iterator[Item]:
    """Set a sentence from early in the story against one from late."""
    texts = [_text(line).casefold() for line in lines]
    told = [
        line
        for line in filter(_is_quotable, lines)
        if texts.count(_text(line).casefold()) == 1 and _is_deed(line)
    ]
    for early, late in zip(told[: len(told) // 2], told[len(told) // 2 :], strict=False):
        if early.page < late.page:
            first, second = sorted(_text(each).removesuffix(".") for each in (early, late))
            question = f"Which comes first in the story: “{first}” or “{second}”?"
            yield Item(
                question, f"“{_text(early).removesuffix('.')}”", early.page + 1, "order", -0.3, _text(early)
            )


def _is_deed(line: Line) -> bool:
    """It begins by saying who acts, and what they do is done at one time."""
    verb = next(word for word in line.words if word.head is word)
    is_done = verb.tag in ("VBD", "VBZ") and not verb.child("aux") and verb.lemma not in cues.STATIVE
    return is_done and (line.words[0].is_name or line.words[0].lower in ("the", "i"))


def _is_quotable(line: Line) -> bool:
    return (
        5 <= len(line.words) <= 14 and line.text.endswith(".") and not any(word.speech for word in line.words)
    )


def _text(line: Line) -> str:
    return " ".join(line.text.split())
