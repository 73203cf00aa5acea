"""The event representations behind `read --events`, `--split-and-prune` and `--genres`.

Martin et al., "Event Representations for Automated Story Generation with Deep Neural Nets", AAAI 2018.
An event is a tuple of tokens: words, numbered characters ("<CHAR>0"), or WordNet and VerbNet classes.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from pydantic import Field

from talewright.errors import StoryError
from talewright.reading import cues
from talewright.reading.document import SUBJECT_DEPS, ParsedSentence, Word
from talewright.reading.events import events_of, modifier_of
from talewright.reading.lexicon import hypernym_synsets, verb_class
from talewright.reading.records import Reading, Record
from talewright.reading.syntax.clauses import Clause, find_clauses
from talewright.reading.syntax.nouns import full_noun
from talewright.story import Event

RepresentationKind = Literal["words", "numbered", "continued", "generalised", "generalised-continued"]
REPRESENTATION_KINDS: tuple[RepresentationKind, ...] = get_args(RepresentationKind)

Granularity = Literal["sentences", "clauses", "pruned"]
"""Whole sentences, clauses, or clauses without their prepositional phrases."""

EventTuple = tuple[str | None, ...]
"""Subject, verb, object, modifier and optionally genre, with None for an empty slot."""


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
    """The events of the next row that has any: the target of a training pair."""


class Representation(Record):
    kind: RepresentationKind
    split_and_prune: bool = False
    genre: Genre | None = None
    rows: tuple[Row, ...] = ()


class RepresentedReading(Reading):
    representation: Representation | None = Field(default=None, exclude_if=lambda value: value is None)


@dataclass(frozen=True)
class TextUnit:
    """The words of a sentence or clause, and their events."""

    words: list[Word]
    events: tuple[Event, ...]


# Encoding.

_HYPERNYM_LEVELS = 2


def represent(
    reading: Reading, kind: RepresentationKind, *, split_and_prune: bool = False, genre: Genre | None = None
) -> Representation:
    """Return the reading's events in one of the paper's forms."""
    units = list(text_units(reading, "pruned" if split_and_prune else "sentences"))
    base_encoder = EventEncoder.of(reading, kind, (unit for _, unit in units), genre)
    rows = []
    following = None
    for index, unit in reversed(units):
        encoder = replace(base_encoder, numbers={})
        text, events = encoder.text(unit), encoder.events(unit)
        next_events: tuple[EventTuple, ...] = ()
        if events and following:
            if not kind.endswith("continued"):
                encoder = replace(base_encoder, numbers={})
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
    return above[:_HYPERNYM_LEVELS][-1] if above else noun


def text_units(reading: Reading, granularity: Granularity) -> Iterator[tuple[int, TextUnit]]:
    """Yield each sentence or clause with the index of its sentence."""
    for index, sentence in enumerate(reading.sentences):
        assert sentence.parsed, "only a sentence that was read has a parse"
        if granularity == "sentences":
            yield index, TextUnit(sentence.words, sentence.events)
        else:
            for unit in split_clauses(sentence.parsed, prune=granularity == "pruned"):
                yield index, unit


def _is_other_name(word: Word) -> bool:
    return word.is_name and bool(word.name_type) and not _character_references(word)


def _character_references(word: Word) -> list[str]:
    # In "Coral was a crab" the crab is what she is, not a second mention of her.
    if word.entity is None or (word.dep in ("attr", "oprd") and not word.is_name):
        return []
    if word.tag.startswith("W"):  # "Mia, who ran"
        return []
    ids = [one.id for one in word.entity.individuals()]
    return [f"@{id}" for id in ids] if all(ids) else []


@dataclass
class EventEncoder:
    """Encodes the events and text of units. Characters are numbered as they are first met."""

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
        if word.dep in ("det", "compound") and _character_references(word.head):
            return True
        is_compound = word.dep == "compound" and word.lower in full_noun(word.head).split()[:-1]
        return self.generalises and is_compound and bool(hypernym_synsets(word.head.lemma))

    def _word(self, word: Word) -> str:
        if self.kind != "words" and (characters := _character_references(word)):
            return " and ".join(map(self._character, characters)) + ("'s" if word.tag == "PRP$" else "")
        if self.generalises and _is_other_name(word):
            return f"<{word.name_type}>"
        noun = full_noun(word) if self.generalises and word.is_noun else None
        if noun and (general := generalise_noun(noun)) != noun:
            return general
        sent = word.sent
        return " ".join(sent.text[word.start - sent.start : word.end - sent.start].split())


# Split-and-prune: a sentence as simple clauses, without their prepositional phrases.

_SUBORDINATE_DEPS = ("advcl", "ccomp", "relcl", "parataxis")
_BASE_FORM_TAGS = ("VB", "VBP")
_CLAUSE_PUNCTUATION = frozenset(',;:—–-"()…') | {"--", "..."}


def split_clauses(sent: ParsedSentence, *, prune: bool) -> Iterator[TextUnit]:
    """Yield the sentence's clauses in order. One that shares its subject is given a copy of it."""
    clauses = find_clauses(sent)
    heads = dict.fromkeys(word for word in sent.words if _starts_clause(word, clauses))
    for head in heads:
        phrase = _subtree(head, heads, prune=prune)
        own = _strip_punctuation([word for word in phrase if not _links_clauses(word, head, heads)])
        if not own:
            continue
        words = _restore_shared_words(head, own, clauses, heads)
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
        if word.tag in _BASE_FORM_TAGS and not word.child(*SUBJECT_DEPS, "aux"):
            # "Did not eat or sleep" is two clauses, but "wanted to sing and dance" is one.
            return first.tag in _BASE_FORM_TAGS and _starts_clause(first, clauses)
        return has_tense or _starts_clause(first, clauses)
    return word.dep in _SUBORDINATE_DEPS and has_tense


def _subtree(head: Word, heads: Container[Word], *, prune: bool = True) -> list[Word]:
    """Return the head's subtree in text order, without other clauses or pruned phrases."""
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


def _strip_punctuation(words: list[Word]) -> list[Word]:
    """Drop the punctuation that belonged to words which were removed."""
    kept: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        joins_neighbours = (
            following is not None and bool(kept) and kept[-1].index + 1 == word.index == following.index - 1
        )
        is_mark = word.text in _CLAUSE_PUNCTUATION or word.tag in (".", "``", "''")
        if not is_mark or (joins_neighbours and word.text != '"'):
            kept.append(word)
    return kept


def _restore_shared_words(
    head: Word, own: list[Word], clauses: dict[Word, Clause], heads: Container[Word]
) -> list[Word]:
    """Add the words that a clause shares with another: an antecedent, or a subject and auxiliaries."""
    if head.dep == "relcl" and own[0].lower in cues.RELATIVE_PRONOUNS:
        antecedent = _strip_punctuation(_subtree(head.head, heads))
        return antecedent + own[1:] if own[0].dep in SUBJECT_DEPS else own[1:] + antecedent
    if head.dep != "conj" or head.child(*SUBJECT_DEPS) or head not in clauses:
        return own
    governor = next((above for above in head.ancestors() if above.child(*SUBJECT_DEPS)), None)
    if governor is None:
        return own
    shares_auxiliaries = head.tag in ("VB", "VBG", "VBN") and not head.child("aux", "auxpass")
    roles = (*SUBJECT_DEPS, "aux", "auxpass", "neg") if shares_auxiliaries else SUBJECT_DEPS
    shared = [word for child in governor.children_by(*roles) for word in _subtree(child, heads)]
    if not clauses[head].negated:
        shared = [word for word in shared if word.dep != "neg"]
    if governor.dep == "relcl" and shared and shared[0].lower in cues.RELATIVE_PRONOUNS:
        shared[:1] = _subtree(governor.head, heads)
    return _strip_punctuation(shared) + own


def _pruned_events(clause: Clause, words: list[Word]) -> Iterator[Event]:
    has_modifier = all(word in words for word in modifier_of(clause)[1])
    for event in events_of(clause):
        yield event if has_modifier else event.replace(preposition=None, modifier=None)


# Genres.

_MAX_TOPICS = 100
# With fewer stories to a topic, a topic would be one story rather than a kind of story.
_STORIES_PER_TOPIC = 5
_WORDS_SHOWN = 8
_MAX_VOCABULARY = 20_000
_MIN_TOPIC_SHARE = 0.1


class GenreModel:
    """Genres as LDA topics. The same corpus, in any order, gives the same topics and numbers."""

    def __init__(self, stories: Sequence[str]) -> None:
        from sklearn.decomposition import LatentDirichletAllocation
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

        # Only words in lower case are counted, or the topics would be about who has the same name.
        self._vectoriser = CountVectorizer(
            lowercase=False,
            token_pattern=r"\b[a-z]{3,}\b(?!['’]t)",
            stop_words=sorted(ENGLISH_STOP_WORDS | {"said", "did"}),
            min_df=2,
            max_features=_MAX_VOCABULARY,
        )
        try:
            counts = self._vectoriser.fit_transform(sorted(stories))
        except ValueError as error:
            raise StoryError(
                "These stories share no English words, so no genres can be found. Give a larger corpus."
            ) from error
        topics = min(_MAX_TOPICS, max(2, len(stories) // _STORIES_PER_TOPIC))
        self._lda = LatentDirichletAllocation(topics, random_state=0).fit(counts)

    def topic_shares(self) -> dict[str, dict[int, float]]:
        """Return P(topic | word) for each word, without the smallest shares."""
        shares = (self._lda.components_ / self._lda.components_.sum(axis=0)).T.round(2)
        return {
            word: {topic: share for topic, share in enumerate(row.tolist()) if share >= _MIN_TOPIC_SHARE}
            for word, row in zip(self._vectoriser.get_feature_names_out(), shares, strict=True)
        }

    def genre_of(self, story: str) -> Genre:
        """Return the story's most probable topic."""
        counts = self._vectoriser.transform([story])
        if not counts.nnz:
            raise StoryError(
                "The draft shares no words with the corpus. Give a corpus of stories more like it."
            )
        topic = int(self._lda.transform(counts)[0].argmax())
        likeliest = (-self._lda.components_[topic]).argsort(kind="stable")[:_WORDS_SHOWN]
        return Genre(topic=topic, words=tuple(self._vectoriser.get_feature_names_out()[likeliest]))
