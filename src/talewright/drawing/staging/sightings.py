"""Which of the things that a page names are there to be seen. A lost one is not, until it turns up."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from talewright.drawing.art import Art
from talewright.drawing.staging.figurative import is_figurative
from talewright.drawing.staging.grammar import (
    characters_at,
    happenings,
    is_denied,
    is_imagined,
    is_unreal,
    words_in,
)
from talewright.drawing.staging.props import art_for
from talewright.drawing.staging.words import is_about, listed
from talewright.reading.records import CastMember, Sentence, Thing
from talewright.reading.syntax.words import Word

_POINTING = ("this", "these", "that", "those")
_HEARSAY = frozenset(["if", "whether", "where", "said", "remembered", "remembers"])


class Sighting(NamedTuple):
    key: str
    """As events name it."""
    thing: Thing
    art: Art


class Lookout:
    """Goes through a book in order, remembering what has been seen and lost."""

    def __init__(self, extras: Mapping[str, CastMember]) -> None:
        self.extras = extras
        self.seen: set[str] = set()
        self.lost: set[str] = set()

    def sightings(self, sentences: Sequence[Sentence]) -> list[Sighting]:
        found: list[Sighting] = []
        for sentence in sentences:
            flying_off = self._follow_losses(sentence)
            found += [each for each in self._in(sentence) if each.art.name not in self.lost - flying_off]
            self.seen.update(each.art.name for each in found)
        # "Why are bananas yellow?" puts no banana anywhere, but that is what its page is about.
        topics = (
            each for sentence in sentences for each in _topics(sentence) if each.art.name not in self.lost
        )
        return found or list(topics)

    def _in(self, sentence: Sentence) -> Iterator[Sighting]:
        for thing in sentence.things:
            art = art_for(thing.name)
            if art and (
                thing.present or (thing.in_speech and self._is_at_hand(words_in(sentence)[thing.token], art))
            ):
                yield Sighting(thing.name, thing, art)
        for mention in sentence.mentions:
            key = f"@{mention.character}"
            extra = self.extras.get(key)
            if extra and extra.kind and mention.present and (art := art_for(extra.kind)):
                looks = extra.profile.described
                yield Sighting(
                    key, Thing(noun=extra.kind, name=extra.kind, count=extra.count, adjectives=looks), art
                )

    def _is_at_hand(self, word: Word, art: Art) -> bool:
        """Whether something that is only spoken of is there: "Look at this shell!"."""
        if is_denied(word) or any(above.lower in ("like", "as", "where") for above in word.ancestors()):
            return False
        if (article := word.child("det", "poss")) and (
            article.lower in _POINTING or (art.name in self.seen and article.lower not in ("a", "an"))
        ):
            return True
        verb = word.verb_above()
        if verb is None:  # "A shell!"
            return True
        is_shown = verb.lemma in listed("verbs", "showing") or "here" in (verb.beside(-1), verb.beside(1))
        return is_shown and verb.tag != "VBD" and not is_unreal(word) and word.head.lower != "for"

    def _follow_losses(self, sentence: Sentence) -> set[str]:
        """Note what is lost and found, and return what is seen to fly away."""
        words = words_in(sentence)
        said = {word.lower for word in words}
        is_a_loss = not said.isdisjoint(listed("things", "loss")) or any(
            is_about("seeking", event) or (event.negated and event.verb == "find")
            for event in sentence.events
        )
        flying_off = set()
        for thing in sentence.things:
            word, art = words[thing.token], art_for(thing.name)
            if art is None:
                continue
            is_a_landmark = word.dep == "pobj" and word.head.lower != "for"
            if any(e.subject == thing.name and is_about("leaving", e) for e in happenings([sentence])):
                self.lost.add(art.name)
                flying_off.add(art.name)
                continue
            if (
                is_a_loss
                and not is_a_landmark
                and (thing.owner or art.name in self.seen or not thing.present)
            ):
                if art.habitat == "air" and said & {"lost", "loses"} and art.name not in self.lost:
                    flying_off.add(art.name)
                self.lost.add(art.name)
            elif thing.present and said.isdisjoint(_HEARSAY) and word.head.lower != "after":
                self.lost.discard(art.name)
        return flying_off


def _topics(sentence: Sentence) -> Iterator[Sighting]:
    things = {thing.token: thing for thing in sentence.things}
    for word in words_in(sentence):
        if not word.is_noun or word.speech or characters_at(word) or is_denied(word) or is_imagined(word):
            continue
        # A capital on a common noun, as in "This is a Starfish", makes it look like a name.
        is_common = word.child("det") is not None or word.beside(-1) == "by" or word.tag == "NNS"
        thing = things.get(word.index)
        if thing is None and is_common:
            noun = word.lemma.lower()
            thing = Thing(noun=noun, name=noun, count=None if word.tag == "NNS" else 1)
        if thing and not (_is_elsewhere(word) or is_figurative(word)) and (art := art_for(thing.name)):
            yield Sighting(thing.name, thing, art)


def _is_elsewhere(word: Word) -> bool:
    """Whether the word says what someone is, or is only reported, asked for or feared."""
    if word.dep == "attr" and (subject := word.head.child("nsubj")) and characters_at(subject):
        return True
    return any(
        above.lower in ("for", "of", "except") or above.lemma in ("say", "tell", "ask")
        for above in word.ancestors()
    )
