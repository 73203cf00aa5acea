"""A story's events as tuples of tokens, each with the sentence that it came from."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from pydantic import Field
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from talewright.errors import StoryError
from talewright.reading import representations
from talewright.reading.document import SUBJECT_DEPS, ParsedSentence, Word
from talewright.reading.events import events_of, modifier_of
from talewright.reading.lexicon import hypernym_synsets, verb_class
from talewright.reading.records import Reading, Record
from talewright.reading.syntax.clauses import Clause, find_clauses
from talewright.reading.syntax.nouns import full_noun
from talewright.story import Event

RepresentationKind = Literal["words", "numbered", "continued", "generalised", "generalised-continued"]
REPRESENTATION_KINDS: tuple[RepresentationKind, ...] = get_args(RepresentationKind)

EventTuple = tuple[str | None, ...]
"""Subject, verb, object, modifier and perhaps genre, with None for a gap."""


class Genre(Record):
    topic: int
    words: tuple[str, ...]
    """The topic's likeliest words."""

    @property
    def token(self) -> str:
        return f"<GENRE>{self.topic}"


class Row(Record):
    """A sentence, or one clause of it after split-and-prune."""

    sentence: int
    """Its index in the reading."""
    text: str
    """With characters and nouns replaced as they are in the events."""
    events: tuple[EventTuple, ...]
    next_events: tuple[EventTuple, ...] = ()
    """Those of the next row that has any: the output of an input-output pair."""


class Representation(Record):
    kind: RepresentationKind
    split_and_prune: bool = False
    genre: Genre | None = None
    rows: tuple[Row, ...] = ()


class RepresentedReading(Reading):
    representation: Representation | None = Field(default=None, exclude_if=lambda value: value is None)


_LEVELS_UP = 2


def represent(
    reading: Reading, kind: RepresentationKind, *, split_and_prune: bool = False, genre: Genre | None = None
) -> Representation:
    """Return the reading's events in one of the paper's forms."""
    units = list(text_units(reading, "pruned" if split_and_prune else "sentences"))
    blank = EventEncoder.of(reading, kind, (unit for _, unit in units), genre)
    rows = []
    following = None
    for index, unit in reversed(units):
        encoder = replace(blank, numbers={})
        text, events = encoder.text(unit), encoder.events(unit)
        next_events: tuple[EventTuple, ...] = ()
        if events and following:
            if not kind.endswith("continued"):
                encoder = replace(blank, numbers={})
            encoder.text(following)  # Characters are numbered in the order of the text.
            next_events = encoder.events(following)
        following = unit if events else following
        if not split_and_prune and kind == "words":
            text = reading.sentences[index].text
        rows.append(Row(sentence=index, text=text, events=events, next_events=next_events))
    return Representation(kind=kind, split_and_prune=split_and_prune, genre=genre, rows=tuple(reversed(rows)))


def generalise_noun(noun: str) -> str:
    """Return the synset two levels above the noun, or the noun itself if WordNet lacks it."""
    above = hypernym_synsets(noun) or hypernym_synsets(noun.rpartition(" ")[2])
    return above[:_LEVELS_UP][-1] if above else noun


def text_units(reading: Reading, cut: Granularity) -> Iterator[tuple[int, TextUnit]]:
    """Yield each with the index of its sentence."""
    for index, sentence in enumerate(reading.sentences):
        assert sentence.parsed, "only a sentence that was read has a parse"
        whole = TextUnit(sentence.parsed.words, sentence.events)
        for unit in (
            [whole]
            if cut == "sentences"
            else representations.split_clauses(sentence.parsed, prune=cut == "pruned")
        ):
            yield index, unit


def _is_other_name(word: Word) -> bool:
    return word.is_name and bool(word.name_type) and not _characters(word)


def _characters(word: Word) -> list[str]:
    # In "Coral was a crab" the crab is what she is, not a second mention of her.
    if word.entity is None or (word.dep in ("attr", "oprd") and not word.is_name):
        return []
    if word.tag.startswith("W"):  # "Mia, who ran"
        return []
    ids = [one.id for one in word.entity.individuals()]
    return [f"@{id}" for id in ids] if all(ids) else []


@dataclass
class EventEncoder:
    """Encodes units with one run of character numbers."""

    kind: RepresentationKind
    names: Mapping[str, str]
    types: Mapping[str, str]
    genre: Genre | None
    numbers: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls, reading: Reading, kind: RepresentationKind, units: Iterable[TextUnit], genre: Genre | None = None
    ) -> "EventEncoder":
        names = {f"@{member.id}": member.name for member in reading.cast}
        types = {word.lemma: word.name_type for unit in units for word in unit.words if _is_other_name(word)}
        return cls(kind, names, types, genre)

    @property
    def generalises(self) -> bool:
        return self.kind.startswith("generalised")

    def events(self, unit: TextUnit) -> tuple[EventTuple, ...]:
        words = {form: word for word in unit.words for form in (word.lower, word.lemma)}
        return tuple(
            (
                self._argument(event.subject, words),
                (self.generalises and verb_class(event.verb)) or event.verb,
                self._argument(event.object, words),
                self._argument(event.modifier, words),
                *([self.genre.token] if self.genre else []),
            )
            for event in unit.events
        )

    def text(self, unit: TextUnit) -> str:
        parts, before = [], None
        for word in unit.words:
            if self._is_absorbed(word):
                continue
            touches = before is not None and before.end == word.start
            parts += ["" if touches else " ", self._word(word)]
            before = word
        return "".join(parts).strip()

    def _character(self, reference: str) -> str:
        if self.kind == "words":
            return self.names.get(reference, reference)
        return f"<CHAR>{self.numbers.setdefault(reference, len(self.numbers))}"

    def _argument(self, value: str | None, words: Mapping[str, Word]) -> str | None:
        if value is not None and value in self.names:
            return self._character(value)
        if value is None or not self.generalises:
            return value
        # A value that is not in the sentence is the noun that a pronoun stood for.
        word = words.get(value)
        if value in self.types and (word is None or word.is_name):
            return f"<{self.types[value]}>"
        if word is None or word.is_noun:
            return generalise_noun(value)
        return (word.is_verb and word.lemma == value and verb_class(value)) or value

    def _is_absorbed(self, word: Word) -> bool:
        """Whether the word is part of a longer one's token: "the" in "the crab", "teddy" in "teddy bear"."""
        if self.kind == "words" or word.head is word:
            return False
        if word.dep in ("det", "compound") and _characters(word.head):
            return True
        is_compound = word.dep == "compound" and word.lower in full_noun(word.head).split()[:-1]
        return self.generalises and is_compound and bool(hypernym_synsets(word.head.lemma))

    def _word(self, word: Word) -> str:
        if self.kind != "words" and (characters := _characters(word)):
            return " and ".join(map(self._character, characters)) + ("'s" if word.tag == "PRP$" else "")
        if self.generalises and _is_other_name(word):
            return f"<{word.name_type}>"
        if (
            self.generalises
            and word.is_noun
            and (general := generalise_noun(full_noun(word))) != full_noun(word)
        ):
            return general
        line = word.sent
        return " ".join(line.text[word.start - line.start : word.end - line.start].split())


Granularity = Literal["sentences", "clauses", "pruned"]
"""Whole sentences, their clauses, or those without their prepositional phrases."""

_SUBORDINATE = ("advcl", "ccomp", "relcl", "parataxis")
_BASE_FORMS = ("VB", "VBP")
_RELATIVE = ("who", "whom", "which", "that")
_SET_OFF = frozenset(',;:—–-"()…') | {"--", "..."}


@dataclass(frozen=True)
class TextUnit:
    """The words of a sentence or clause, and their events."""

    words: list[Word]
    events: tuple[Event, ...]


def split_clauses(line: ParsedSentence, *, prune: bool) -> Iterator[TextUnit]:
    """Yield the sentence's clauses in order. One that shares its subject is given a copy of it."""
    clauses = find_clauses(line)
    heads = dict.fromkeys(word for word in line.words if _starts_clause(word, clauses))
    for head in heads:
        phrase = _phrase(head, heads, prune=prune)
        own = _trimmed([word for word in phrase if not _links_clauses(word, head, heads)])
        if not own:
            continue
        words = _completed(head, own, clauses, heads)
        events = (event for word in own if word in clauses for event in _pruned_events(clauses[word], own))
        yield TextUnit(words, tuple(dict.fromkeys(events)))


def _starts_clause(word: Word, clauses: Container[Word]) -> bool:
    if word.head is word:
        return True
    if word not in clauses:
        return False
    has_tense = any(
        verb.tag in ("VBD", "VBZ", "VBP", "MD") for verb in (word, *word.children_by("aux", "auxpass"))
    )
    if word.dep == "conj":
        first = word.first_conjunct()
        if first is word:  # Joined to a noun or an adjective.
            return has_tense
        if word.tag in _BASE_FORMS and not word.child(*SUBJECT_DEPS, "aux"):
            # "Did not eat or sleep" is two clauses, but "wanted to sing and dance" is one.
            return first.tag in _BASE_FORMS and _starts_clause(first, clauses)
        return has_tense or _starts_clause(first, clauses)
    return word.dep in _SUBORDINATE and has_tense


def _phrase(head: Word, heads: Container[Word], *, prune: bool = True) -> list[Word]:
    """Return the words under the head, but for other clauses, and any phrases that are pruned."""
    words = [head]
    for word in words:
        words += [
            child for child in word.children if child not in heads and not (prune and _is_pruned(child))
        ]
    return sorted(words, key=lambda word: word.index)


def _is_pruned(word: Word) -> bool:
    # A passive's "by the dog" stays: it is the event's subject.
    return word.dep == "prep" or (word.dep == "dative" and word.child("pobj") is not None)


def _links_clauses(word: Word, head: Word, heads: Container[Word]) -> bool:
    if word.head is not head or word is head:
        return False
    if word.dep == "cc":
        return all(other in heads for other in head.children_by("conj"))
    return word.dep == "mark" or (word.tag == "WRB" and head.dep in ("advcl", "relcl"))


def _trimmed(words: list[Word]) -> list[Word]:
    """Drop the commas and stops that belonged to what was cut away."""
    kept: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        joins_neighbours = (
            following is not None and bool(kept) and kept[-1].index + 1 == word.index == following.index - 1
        )
        is_mark = word.text in _SET_OFF or word.tag in (".", "``", "''")
        if not is_mark or (joins_neighbours and word.text != '"'):
            kept.append(word)
    return kept


def _completed(
    head: Word, own: list[Word], clauses: dict[Word, Clause], heads: Container[Word]
) -> list[Word]:
    """Supply what the clause took from its neighbour: the noun for "who", or a subject and auxiliaries."""
    if head.dep == "relcl" and own[0].lower in _RELATIVE:
        antecedent = _trimmed(_phrase(head.head, heads))
        return antecedent + own[1:] if own[0].dep in SUBJECT_DEPS else own[1:] + antecedent
    if head.dep != "conj" or head.child(*SUBJECT_DEPS) or head not in clauses:
        return own
    donor = next((above for above in head.ancestors() if above.child(*SUBJECT_DEPS)), None)
    if donor is None:
        return own
    shares_auxiliaries = head.tag in ("VB", "VBG", "VBN") and not head.child("aux", "auxpass")
    roles = (*SUBJECT_DEPS, "aux", "auxpass", "neg") if shares_auxiliaries else SUBJECT_DEPS
    borrowed = [word for child in donor.children_by(*roles) for word in _phrase(child, heads)]
    if not clauses[head].negated:
        borrowed = [word for word in borrowed if word.dep != "neg"]
    if donor.dep == "relcl" and borrowed and borrowed[0].lower in _RELATIVE:
        borrowed[:1] = _phrase(donor.head, heads)
    return _trimmed(borrowed) + own


def _pruned_events(clause: Clause, words: list[Word]) -> Iterator[Event]:
    has_modifier = all(word in words for word in modifier_of(clause)[1])
    for event in events_of(clause):
        yield event if has_modifier else event.replace(preposition=None, modifier=None)


TOPICS = 100
# With fewer stories to a topic, a topic would be one story rather than a kind of story.
_STORIES_PER_TOPIC = 5
_WORDS_SHOWN = 8
_VOCABULARY = 20_000
_LEAST_LEANING = 0.1


class GenreModel:
    """Topics learnt from a corpus. The same corpus always gives the same topics with the same numbers."""

    def __init__(self, stories: Sequence[str]) -> None:
        # Only words in lower case are counted, or the topics would be about who has the same name.
        self._counter = CountVectorizer(
            lowercase=False,
            token_pattern=r"\b[a-z]{3,}\b(?!['’]t)",
            stop_words=sorted(ENGLISH_STOP_WORDS | {"said", "did"}),
            min_df=2,
            max_features=_VOCABULARY,
        )
        try:
            counts = self._counter.fit_transform(sorted(stories))
        except ValueError as error:
            raise StoryError(
                "These stories share no English words, so no genres can be found. Give a larger corpus."
            ) from error
        topics = min(TOPICS, max(2, len(stories) // _STORIES_PER_TOPIC))
        self._topics = LatentDirichletAllocation(topics, random_state=0).fit(counts)

    def topic_shares(self) -> dict[str, dict[int, float]]:
        """Return the share of each word's uses that falls to each topic, which tells a new story's genre."""
        shares = (self._topics.components_ / self._topics.components_.sum(axis=0)).T.round(2)
        return {
            word: {topic: share for topic, share in enumerate(row.tolist()) if share >= _LEAST_LEANING}
            for word, row in zip(self._counter.get_feature_names_out(), shares, strict=True)
        }

    def genre_of(self, story: str) -> Genre:
        counts = self._counter.transform([story])
        if not counts.nnz:
            raise StoryError(
                "The draft shares no words with the corpus. Give a corpus of stories more like it."
            )
        topic = int(self._topics.transform(counts)[0].argmax())
        likeliest = (-self._topics.components_[topic]).argsort(kind="stable")[:_WORDS_SHOWN]
        return Genre(topic=topic, words=tuple(self._counter.get_feature_names_out()[likeliest]))


__all__ = [
    "REPRESENTATION_KINDS",
    "Genre",
    "RepresentationKind",
    "Representation",
    "RepresentedReading",
    "represent",
]
