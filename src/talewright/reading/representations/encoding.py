"""Events and sentences as tokens: words, numbered characters, or WordNet and VerbNet classes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from talewright.reading.document import Word
from talewright.reading.lexicon import hypernym_synsets, verb_class
from talewright.reading.records import Reading
from talewright.reading.representations import splitting
from talewright.reading.representations.records import EventTuple, Genre, Kind, Representation, Row
from talewright.reading.representations.splitting import Cut, Unit
from talewright.reading.syntax.nouns import full_noun

_LEVELS_UP = 2


def represent(
    reading: Reading, kind: Kind, *, split_and_prune: bool = False, genre: Genre | None = None
) -> Representation:
    """Return the reading's events in one of the paper's forms."""
    units = list(units_of(reading, "pruned" if split_and_prune else "sentences"))
    blank = Encoder.of(reading, kind, (unit for _, unit in units), genre)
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


def units_of(reading: Reading, cut: Cut) -> Iterator[tuple[int, Unit]]:
    """Yield each with the index of its sentence."""
    for index, sentence in enumerate(reading.sentences):
        assert sentence.parsed, "only a sentence that was read has a parse"
        whole = Unit(sentence.parsed.words, sentence.events)
        for unit in (
            [whole] if cut == "sentences" else splitting.split(sentence.parsed, prune=cut == "pruned")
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
class Encoder:
    """Encodes units with one run of character numbers."""

    kind: Kind
    names: Mapping[str, str]
    types: Mapping[str, str]
    genre: Genre | None
    numbers: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, reading: Reading, kind: Kind, units: Iterable[Unit], genre: Genre | None = None) -> "Encoder":
        names = {f"@{member.id}": member.name for member in reading.cast}
        types = {word.lemma: word.name_type for unit in units for word in unit.words if _is_other_name(word)}
        return cls(kind, names, types, genre)

    @property
    def generalises(self) -> bool:
        return self.kind.startswith("generalised")

    def events(self, unit: Unit) -> tuple[EventTuple, ...]:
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

    def text(self, unit: Unit) -> str:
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
