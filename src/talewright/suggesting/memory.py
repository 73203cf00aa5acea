"""The story so far, and the conversion between its sentences and a model's tokens.

Models read and write placeholders: "<CHAR>0" for a character, and in the generalised form a WordNet or
VerbNet class for a word. The memory fills them with the story's own names, pronouns and things.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

from talewright.reading.event_stories import (
    CHARACTER_PREFIX,
    EMPTY_SLOT,
    CastEntry,
    EventSentence,
    EventStory,
    Tokens,
    character_index,
    head_token,
    to_event_story,
    tokenise,
)
from talewright.reading.inflection import PRONOUN_FORMS, PronounForms, past_tense, plural_verb, singular_verb
from talewright.reading.lexicon import base_form, frequency, hypernyms, verb_class
from talewright.reading.reader import read_pages
from talewright.reading.records import Reading
from talewright.reading.representations import generalise_noun
from talewright.story import Character, Event
from talewright.writing.words import join_words

_NARRATOR = "the narrator"
_FIRST_PERSON = PronounForms("I", "me", "my", "mine", "myself")
_FIRST_PERSON_BE = {"is": "am", "are": "am", "were": "was"}
_PLACEHOLDER = re.compile(rf"{EMPTY_SLOT}|\[[A-Z]+\]|<[A-Z]+>.*|.*\.n\.\d\d|[a-z_]+-\d.*")
_CLAUSE_OPENERS = (",", "and", "but", "that", "then", "so", "when", "what", "where", "as")
_DETERMINERS = ("the", *(forms.possessive for forms in PRONOUN_FORMS.values()))
# WordNet lists these as verbs, but after a subject they are modals or adverbs.
_NO_TENSE = ("can", "will", "still", "even", "well", "back", "further", "better", "last", "down", "up", "out")
# "With him" is right for the subject too, where "to him" would be someone else.
_NOT_REFLEXIVE_AFTER = ("with", "behind", "around", "beside", "before", "near")
_TAKES_AN = re.compile(r"[aeio]|u(?!ni|s[eu])|hour|honest", re.IGNORECASE)


@dataclass(frozen=True)
class StoryMemory:
    story: EventStory
    cast: tuple[Character, ...]
    """In the order of `story.cast`."""
    text: str

    @classmethod
    def from_reading(cls, reading: Reading, title: str = "") -> Self:
        cast = tuple(member.character for member in reading.cast)
        text = " ".join(sentence.text for sentence in reading.sentences)
        return cls(to_event_story(reading, "clauses", title), cast, text)

    @classmethod
    def from_story(cls, story: EventStory, length: int | None = None) -> Self:
        """Return the memory of the story's first `length` sentences."""
        cast = tuple(
            Character(
                id=f"c{index}", name=each.name, kind=" ".join(each.kind) or None, pronouns=each.pronouns
            )
            for index, each in enumerate(story.cast)
        )
        sentences = story.sentences[:length]
        text = " ".join(_punctuate(sentence.text) for sentence in sentences)
        return cls(story.model_copy(update={"sentences": sentences}), cast, text)

    @cached_property
    def characters(self) -> list[str]:
        """The cast's tokens: first whoever acted last, then the others by their latest mention."""
        last_subject = (sentence.events[0][0] for sentence in self.story.sentences[-1:])
        mentioned = (token for sentence in reversed(self.story.sentences) for token in sentence.numbered)
        everyone = (f"{CHARACTER_PREFIX}{index}" for index in range(len(self.cast)))
        tokens = dict.fromkeys((*last_subject, *mentioned, *everyone))
        return [token for token in tokens if character_index(token) is not None]

    @cached_property
    def words_by_class(self) -> dict[str, str]:
        """For each WordNet class or type of name, the story's last thing of that kind."""
        words = {generalise_noun(name): token for token, name in self.story.things.items()}
        for sentence in self.story.sentences:
            for general, event in zip(sentence.generalised_events, sentence.events, strict=True):
                words |= {kind: word for kind, word in zip(general, event, strict=True) if kind[0] == "<"}
        return words

    def cast_entry(self, token: str) -> CastEntry | None:
        """Return the character that a token stands for, if any."""
        index = character_index(token)
        return self.story.cast[index] if index is not None and index < len(self.cast) else None

    def name_of(self, token: str) -> str:
        """Return a character's name, or a thing as the story calls it."""
        entry = self.cast_entry(token)
        return entry.name if entry else self.story.things.get(token, token)

    def event_sentence(self, event: Tokens) -> EventSentence:
        """Return a sentence that has no text yet, with the event in its numbered and generalised forms."""
        subject, verb, *others = event
        general = (self._generalise(subject), verb_class(verb) or verb, *map(self._generalise, others))
        return EventSentence("", (), (), (event,), (general,))

    def fill_classes(self, tokens: Tokens, default_words: Mapping[str, str]) -> Tokens | None:
        """Replace each class by the story's word for it, or its default. None if a placeholder is left."""
        characters = {
            head_token(entry.name): f"{CHARACTER_PREFIX}{index}"
            for index, entry in enumerate(self.story.cast)
        }
        words = (self.words_by_class.get(token) or default_words.get(token, token) for token in tokens)
        filled = tuple(characters.get(word, word) for word in words)
        return None if any(self._is_unfilled(word) for word in filled if word != EMPTY_SLOT) else filled

    def detokenise(self, tokens: Tokens) -> str | None:
        """Return the sentence with names, pronouns and verb agreement, or None if it holds a placeholder."""
        if not tokens or any(map(self._is_unfilled, tokens)):
            return None
        tokens = tuple(token for token, _ in groupby(tokens))  # A copy mechanism often repeats a token.
        words = [word for word in self._surface_words(tokens) if word]
        for index, (word, following) in enumerate(zip(words, words[1:], strict=False)):  # noqa: RUF007
            # A name may have its own determiner: "the fox", "her grandmother".
            first = following.partition(" ")[0] if " " in following else ""
            if word == first or (word in ("a", "an", "the") and first in _DETERMINERS):
                words[index] = ""
            elif word in ("a", "an"):
                words[index] = "an" if _TAKES_AN.match(following) else "a"
        return _punctuate(join_words(filter(None, words)).replace(" 's", "'s"))

    def extract_events(self, text: str) -> list[tuple[Event, Tokens]]:
        """Parse one sentence, and return each event as a record and as tokens."""
        words = set(tokenise(text))
        present = [each for each in self.cast if each.name == _NARRATOR or words & {*tokenise(each.name)}]
        reading = read_pages([text], present)
        known = {
            f"@{each.id}": f"{CHARACTER_PREFIX}{index}"
            for index, each in enumerate(self.cast)
            if each in present
        }
        new = {f"@{each.id}": head_token(each.name) for each in reading.cast if f"@{each.id}" not in known}
        # The reader takes a given cast's "the ants" for one ant, and so misses the plural mention.
        for each in present:
            if each.name.islower() and (head := head_token(each.name)) in words:
                new |= {key: f"@{each.id}" for key, word in new.items() if word == head}
                new[base_form(head, "noun") or head] = f"@{each.id}"
        found = []
        for event in (event for sentence in reading.sentences for event in sentence.events):
            slots = {slot: getattr(event, slot) for slot in ("subject", "verb", "object", "modifier")}
            slots = {slot: new.get(value, value) for slot, value in slots.items()}
            tokens = tuple(known.get(value) or head_token(value or EMPTY_SLOT) for value in slots.values())
            found.append((event.replace(**slots), tokens))
        return found

    def _is_unfilled(self, token: str) -> bool:
        return bool(_PLACEHOLDER.fullmatch(token)) and not self.cast_entry(token)

    def _generalise(self, token: str) -> str:
        if token == EMPTY_SLOT or self.cast_entry(token):
            return token
        if frequency(token, "noun") >= max(frequency(token, "verb"), frequency(token, "adj")):
            return generalise_noun(token)
        return (frequency(token, "verb") > frequency(token, "adj") and verb_class(token)) or token

    def _surface_words(self, tokens: Tokens) -> Iterator[str]:
        """Yield a name or pronoun for each character, and make the verb after a subject agree with it."""
        main_subject = next((token for token in tokens if self.cast_entry(token)), None)
        subject: CastEntry | None = None
        for index, token in enumerate(tokens):
            before = tokens[index - 1] if index else ","
            after = tokens[index + 1] if index + 1 < len(tokens) else ""
            if entry := self.cast_entry(token):
                if forms := self._pronouns(token, tokens[:index]):
                    yield _pronoun_case(forms, before, after, token == main_subject)
                else:
                    yield self._name_after(entry, tokens[:index])
            elif token == "'s" and self._pronouns(before, tokens[: index - 1]):
                continue  # The pronoun was possessive already.
            elif subject:
                yield _inflect(token, subject, self.story.past)
            else:
                name = self.name_of(token)
                yield token if before in name.lower().split()[:-1] else name
            subject = entry if before in _CLAUSE_OPENERS else None
            if entry and index == 2 and before == "and" and self.cast_entry(tokens[0]):
                subject = CastEntry("both", is_group=True)

    def _name_after(self, entry: CastEntry, earlier: Sequence[str]) -> str:
        """Return the name, or "her grandmother" for "Mia's grandmother" if only Mia has been named."""
        owner, _, relative = entry.name.partition("'s ")
        named = {each for token in earlier if (each := self.cast_entry(token))}
        if len(named) == 1 and (other := named.pop()).name == owner and other.pronouns in PRONOUN_FORMS:
            return f"{PRONOUN_FORMS[other.pronouns].possessive} {relative}"
        return entry.name

    def _pronouns(self, token: str, earlier: Sequence[str]) -> PronounForms | None:
        """Return a character's pronouns if one would be unambiguous after the earlier tokens."""
        if not (entry := self.cast_entry(token)):
            return None
        if entry.name == _NARRATOR:
            return _FIRST_PERSON
        others = (self.cast_entry(each) for each in earlier if each != token)
        if token not in earlier or any(each and each.pronouns == entry.pronouns for each in others):
            return None
        is_animal = entry.name.startswith("the ") and "animal" in hypernyms(head_token(entry.name))
        return PRONOUN_FORMS.get(entry.pronouns or ("they" if entry.is_group else "it" if is_animal else ""))


def _pronoun_case(forms: PronounForms, before: str, after: str, is_subject: bool) -> str:
    if after == "'s":
        return forms.possessive
    if before in _CLAUSE_OPENERS or (is_subject and after and base_form(after, "verb")):
        return forms.subject
    return forms.reflexive if is_subject and before not in _NOT_REFLEXIVE_AFTER else forms.object


def _inflect(verb: str, subject: CastEntry, past: bool) -> str:
    """Return the verb in the story's tense, agreeing with its subject."""
    lemma = base_form(verb, "verb") or verb
    if verb not in _NO_TENSE and frequency(lemma, "verb") and not verb.endswith("ing"):
        is_past = verb not in (lemma, singular_verb(lemma), "am", "are")
        verb = singular_verb(lemma) if not past else verb if is_past else past_tense(lemma)
    if subject.name == _NARRATOR:
        return _FIRST_PERSON_BE.get(verb) or (verb if verb == "was" else plural_verb(verb))
    if subject.is_group or (subject.name.islower() and base_form(head_token(subject.name), "noun")):
        return plural_verb(verb)
    return {"am": "is", "are": "is", "were": "was"}.get(verb, verb)


def _punctuate(text: str) -> str:
    text = text.strip(" ,;:-")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
