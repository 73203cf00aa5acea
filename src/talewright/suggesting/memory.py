"""What a story has had so far, by which numbered characters and general nouns become its own again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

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
_WITH_I = {"is": "am", "are": "am", "were": "was"}
_PLACEHOLDER = re.compile(rf"{EMPTY_SLOT}|\[[A-Z]+\]|<[A-Z]+>.*|.*\.n\.\d\d|[a-z_]+-\d.*")
_NEW_CLAUSE = (",", "and", "but", "that", "then", "so", "when", "what", "where", "as")
_DETERMINERS = ("the", *(forms.possessive for forms in PRONOUN_FORMS.values()))
_NO_TENSE = ("can", "will", "still", "even", "well", "back", "further", "better", "last", "down", "up", "out")
# "With him" is right for the subject too, where "to him" would be someone else.
_NOT_REFLEXIVE_AFTER = ("with", "behind", "around", "beside", "before", "near")
_TAKES_AN = re.compile(r"[aeio]|u(?!ni|s[eu])|hour|honest", re.IGNORECASE)


@dataclass(frozen=True)
class Memory:
    outline: EventStory
    cast: tuple[Character, ...]
    """In the order of the outline's."""
    text: str

    @classmethod
    def of_reading(cls, reading: Reading, title: str = "") -> "Memory":
        cast = tuple(member.character for member in reading.cast)
        return cls(
            to_event_story(reading, "clauses", title), cast, " ".join(s.text for s in reading.sentences)
        )

    @classmethod
    def of_outline(cls, outline: EventStory, tellings: int | None = None) -> "Memory":
        """Remember only its first so many tellings."""
        cast = tuple(
            Character(
                id=f"c{place}", name=role.name, kind=" ".join(role.kind) or None, pronouns=role.pronouns
            )
            for place, role in enumerate(outline.cast)
        )
        told = outline.sentences[:tellings]
        text = " ".join(_as_sentence(telling.text) for telling in told)
        return cls(outline.model_copy(update={"tellings": told}), cast, text)

    @cached_property
    def characters(self) -> list[str]:
        """Their tokens: first whoever acted last, and then the others by how lately they were met."""
        lately = (token for telling in reversed(self.outline.sentences) for token in telling.numbered)
        acted = (telling.events[0][0] for telling in self.outline.sentences[-1:])
        everyone = (f"{CHARACTER_PREFIX}{place}" for place in range(len(self.cast)))
        return list(dict.fromkeys(t for t in (*acted, *lately, *everyone) if character_index(t) is not None))

    @cached_property
    def own_words(self) -> dict[str, str]:
        """For each general noun or type of name, the last thing of that kind in the story."""
        own = {generalise_noun(name): token for token, name in self.outline.things.items()}
        for telling in self.outline.sentences:
            for general, event in zip(telling.generalised_events, telling.events, strict=True):
                own |= {kind: word for kind, word in zip(general, event, strict=True) if kind[0] == "<"}
        return own

    def role(self, token: str) -> CastEntry | None:
        place = character_index(token)
        return self.outline.cast[place] if place is not None and place < len(self.cast) else None

    def telling_of(self, event: Tokens) -> EventSentence:
        """Return an event that has no sentence yet, in each of its forms."""
        subject, verb, *others = event
        general = (self._general(subject), verb_class(verb) or verb, *map(self._general, others))
        return EventSentence("", (), (), (event,), (general,))

    def refilled(self, tokens: Tokens, usual: Mapping[str, str]) -> Tokens | None:
        """Put the story's things for general nouns, or else the usual ones. None if a placeholder is left."""
        named = {
            head_token(role.name): f"{CHARACTER_PREFIX}{at}" for at, role in enumerate(self.outline.cast)
        }
        words = (self.own_words.get(token) or usual.get(token, token) for token in tokens)
        filled = tuple(named.get(word, word) for word in words)
        return (
            None if any(map(self._is_unfilled, (word for word in filled if word != EMPTY_SLOT))) else filled
        )

    def spelled(self, token: str) -> str:
        """Return a character's name, or a thing as the story calls it."""
        role = self.role(token)
        return role.name if role else self.outline.things.get(token, token)

    def sentence(self, tokens: Tokens) -> str | None:
        """Return it as a person would type it, or None if it holds a placeholder."""
        if not tokens or any(map(self._is_unfilled, tokens)):
            return None
        tokens = tuple(token for token, _ in groupby(tokens))  # A model that copies is apt to stutter.
        words = [word for word in self._words(tokens) if word]
        for at, (word, following) in enumerate(zip(words, words[1:], strict=False)):  # noqa: RUF007
            # A name may bring its own first word: "the fox", "her grandmother".
            brought = following.partition(" ")[0] if " " in following else ""
            if word == brought or (word in ("a", "an", "the") and brought in _DETERMINERS):
                words[at] = ""
            elif word in ("a", "an"):
                words[at] = "an" if _TAKES_AN.match(following) else "a"
        return _as_sentence(join_words(filter(None, words)).replace(" 's", "'s"))

    def events_in(self, sentence: str) -> list[tuple[Event, Tokens]]:
        """Return what `read` sees in one sentence, each event as a record and as tokens."""
        words = set(tokenise(sentence))
        present = [each for each in self.cast if each.name == _NARRATOR or words & {*tokenise(each.name)}]
        reading = read_pages([sentence], present)
        known = {
            f"@{each.id}": f"{CHARACTER_PREFIX}{place}"
            for place, each in enumerate(self.cast)
            if each in present
        }
        new = {f"@{each.id}": head_token(each.name) for each in reading.cast if f"@{each.id}" not in known}
        # Given as cast, "the ants" are taken for one ant, and are not known again in the plural.
        for each in (each for each in present if each.name.islower()):
            if (head := head_token(each.name)) in words:
                new |= {key: f"@{each.id}" for key, word in new.items() if word == head}
                new[base_form(head, "noun") or head] = f"@{each.id}"
        found = []
        for event in (event for each in reading.sentences for event in each.events):
            slots = {slot: getattr(event, slot) for slot in ("subject", "verb", "object", "modifier")}
            slots = {slot: new.get(value, value) for slot, value in slots.items()}
            tokens = tuple(known.get(value) or head_token(value or EMPTY_SLOT) for value in slots.values())
            found.append((event.replace(**slots), tokens))
        return found

    def _is_unfilled(self, token: str) -> bool:
        return bool(_PLACEHOLDER.fullmatch(token)) and not self.role(token)

    def _general(self, token: str) -> str:
        if token == EMPTY_SLOT or self.role(token):
            return token
        if frequency(token, "noun") >= max(frequency(token, "verb"), frequency(token, "adj")):
            return generalise_noun(token)
        return (frequency(token, "verb") > frequency(token, "adj") and verb_class(token)) or token

    def _words(self, tokens: Tokens) -> Iterator[str]:
        subject = next((token for token in tokens if self.role(token)), None)
        doer: CastEntry | None = None
        for at, token in enumerate(tokens):
            before, after = tokens[at - 1] if at else ",", tokens[at + 1] if at + 1 < len(tokens) else ""
            role = self.role(token)
            if role:
                forms = self._forms(role, tokens[:at], token)
                yield (
                    _form(forms, before, after, token == subject) if forms else self._name(role, tokens[:at])
                )
            elif (
                token == "'s"
                and (owner := self.role(before))
                and self._forms(owner, tokens[: at - 1], before)
            ):
                continue
            elif doer:
                yield _agreeing(token, doer, self.outline.past)
            else:
                name = self.spelled(token)
                yield token if before in name.lower().split()[:-1] else name
            doer = role if before in _NEW_CLAUSE else None
            if role and at == 2 and before == "and" and self.role(tokens[0]):
                doer = CastEntry("both", is_group=True)

    def _name(self, role: CastEntry, earlier: Sequence[str]) -> str:
        """Return "her grandmother" for "Mia's grandmother", if Mia is the only one who has been named."""
        owner, _, owned = role.name.partition("'s ")
        named = {each for token in earlier if (each := self.role(token))}
        if len(named) == 1 and (other := named.pop()).name == owner and other.pronouns in PRONOUN_FORMS:
            return f"{PRONOUN_FORMS[other.pronouns].possessive} {owned}"
        return role.name

    def _forms(self, role: CastEntry, earlier: Sequence[str], token: str) -> PronounForms | None:
        """Return the pronouns to use here, or None for the name."""
        if role.name == _NARRATOR:
            return _FIRST_PERSON
        others = (self.role(each) for each in earlier if each != token)
        is_clear = token in earlier and not any(each and each.pronouns == role.pronouns for each in others)
        unsaid = (
            "they" if role.is_group else "it" if role.name.startswith("the ") and _is_animal(role) else ""
        )
        return PRONOUN_FORMS.get(role.pronouns or unsaid) if is_clear else None


def _form(forms: PronounForms, before: str, after: str, is_subject: bool) -> str:
    if after == "'s":
        return forms.possessive
    if before in _NEW_CLAUSE or (is_subject and after and base_form(after, "verb")):
        return forms.subject
    return forms.reflexive if is_subject and before not in _NOT_REFLEXIVE_AFTER else forms.object


def _is_animal(role: CastEntry) -> bool:
    return "animal" in hypernyms(head_token(role.name))


def _agreeing(verb: str, doer: CastEntry, past: bool) -> str:
    bare = base_form(verb, "verb") or verb
    if verb not in _NO_TENSE and frequency(bare, "verb") and not verb.endswith("ing"):
        is_past = verb not in (bare, singular_verb(bare), "am", "are")
        verb = singular_verb(bare) if not past else verb if is_past else past_tense(bare)
    if doer.name == _NARRATOR:
        return _WITH_I.get(verb) or (verb if verb == "was" else plural_verb(verb))
    if doer.is_group or (doer.name.islower() and base_form(head_token(doer.name), "noun")):
        return plural_verb(verb)
    return {"am": "is", "are": "is", "were": "was"}.get(verb, verb)


def _as_sentence(text: str) -> str:
    text = text.strip(" ,;:-")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
