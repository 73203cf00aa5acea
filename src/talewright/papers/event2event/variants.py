"""The rows of the event2event paper's table, as ways to turn a story into pairs of input and output."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise, product
from typing import Literal, NamedTuple

from talewright.papers.event2event.lessons import Lesson
from talewright.papers.event2event.settings import VariantName
from talewright.reading.event_stories import EventStory, TokenForm, Tokens, renumber_characters, tokenise
from talewright.reading.representations import Granularity

SLOTS = 4
LONGEST_SENTENCE = 40
Leanings = Mapping[str, Mapping[int, float]]
"""The share of each word that falls to each topic."""


class Variant(NamedTuple):
    form: TokenForm = "generalised"
    pairing: Literal["first", "sentences", "in-sequence", "any-order", "all-to-all"] = "first"
    history: int = 1
    ahead: int = 1
    continued: bool = False
    """Whether characters keep their numbers from input to output."""
    genre: bool = False
    cut: Granularity = "sentences"

    @property
    def length(self) -> int | None:
        """That of every output, or None if the model must choose where to end."""
        return None if self.pairing in ("sentences", "all-to-all") else SLOTS * self.ahead


VARIANTS: dict[VariantName, Variant] = {
    "story": Variant("numbered", history=4, continued=True, cut="clauses"),
    "sentences": Variant("words", "sentences"),
    "words": Variant("words"),
    "numbered": Variant("numbered"),
    "generalised": Variant(),
    "continued": Variant(continued=True),
    "genre": Variant(genre=True),
    "bigram": Variant(history=2, ahead=2),
    "bigram-continued": Variant(history=2, ahead=2, continued=True),
    "bigram-genre": Variant(history=2, ahead=2, genre=True),
    "in-sequence": Variant(pairing="in-sequence"),
    "any-order": Variant(pairing="any-order"),
    "all-to-all": Variant(pairing="all-to-all"),
}


def lessons_of(story: EventStory, variant: Variant, leanings: Leanings) -> list[Lesson]:
    genre = _genre(story, leanings) if variant.genre else ()
    return [_lesson(before, after, variant, genre, []) for before, after in _pairs(story, variant)]


def question_after(story: EventStory, variant: Variant, leanings: Leanings, met: list[str]) -> Lesson:
    """Return the input that asks what follows the story. `met` gains its characters, by their numbers."""
    groups = _groups(story, variant)
    before = [*chain.from_iterable(groups[-variant.history :])]
    if variant.pairing == "any-order":
        before = before[-1:]
    if not variant.continued:  # Each sentence counts from 0, so the last one's numbers are the best guess.
        renumber_characters(chain.from_iterable(before[-1:]), met)
    return _lesson(before, [], variant, _genre(story, leanings) if variant.genre else (), met)


def tokens_in(story: EventStory, variant: Variant) -> Iterator[str]:
    return (
        token
        for group in _groups(story, variant)
        for event in group
        for token in renumber_characters(event, [])
    )


def _groups(story: EventStory, variant: Variant) -> list[Sequence[Tokens]]:
    """Return the events of each step of the story."""
    if variant.pairing == "sentences":
        return [[story.tokens(telling, variant.form)[:LONGEST_SENTENCE]] for telling in story.sentences]
    groups = [story.events(telling, variant.form) for telling in story.sentences]
    if variant.pairing == "in-sequence":
        return [[event] for group in groups for event in group]
    return [group[:1] if variant.pairing == "first" else group for group in groups]


def _pairs(story: EventStory, variant: Variant) -> Iterator[tuple[Sequence[Tokens], Sequence[Tokens]]]:
    groups = _groups(story, variant)
    if variant.pairing == "any-order":
        yield from (([one], [other]) for pair in pairwise(groups) for one, other in product(*pair))
        return
    # Only the model for use has to go on from less than its full history.
    first = 0 if variant.history > variant.ahead else variant.history
    for at in range(first, len(groups) - variant.ahead + 1):
        before, after = groups[max(at - variant.history, 0) : at], groups[at : at + variant.ahead]
        yield [*chain.from_iterable(before)], [*chain.from_iterable(after)]


def _lesson(
    before: Sequence[Tokens], after: Sequence[Tokens], variant: Variant, genre: Tokens, met: list[str]
) -> Lesson:
    def numbered(events: Sequence[Tokens]) -> list[Tokens]:
        if variant.continued:
            return [renumber_characters(event, met) for event in events]
        in_sentence: list[str] = []
        return [
            renumber_characters(event, in_sentence if variant.pairing == "all-to-all" else [])
            for event in events
        ]

    if variant.history > variant.ahead:  # Counting back, 0 is whoever acted last, however long the history.
        renumber_characters(chain.from_iterable(reversed(before)), met)
    source = tuple(token for event in numbered(before) for token in (*event, *genre))
    return Lesson(source, tuple(chain.from_iterable(numbered(after))))


def _genre(story: EventStory, leanings: Leanings) -> Tokens:
    topics: Counter[int] = Counter()
    for word in (word for telling in story.sentences for word in tokenise(telling.text)):
        topics.update(leanings.get(word, {}))
    return (f"<GENRE>{max(topics, key=topics.__getitem__, default=0)}",)
