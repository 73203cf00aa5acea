"""Where and when each page happens. A place, a night or a shower lasts until the text ends it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from talewright.draw.backgrounds import BACKDROPS
from talewright.draw.staging.grammar import is_denied, is_unreal, words_in
from talewright.draw.staging.props import art_for
from talewright.draw.staging.words import listed, meanings, verb_forms
from talewright.read.lexicon import hypernyms
from talewright.read.records import Reading, Sentence
from talewright.story import Character, Story
from talewright.read.syntax.words import Word

_AT = frozenset(
    "in at on inside within by near beside along across through around under over throughout".split()
)
_TO = frozenset("to into onto toward towards up down".split())
_HOME = ("living-room", "kitchen", "bedroom", "bathroom")
_WATERS = ("sea", "river", "pond", "beach")
# How many pages each lasts after the one that names it.
_LASTS = {
    "morning": 0,
    "evening": 1,
    "night": 3,
    "rain": 2,
    "storm": 1,
    "snow": 99,
    "wind": 1,
    "fog": 1,
    "cloudy": 1,
}


class Setting(NamedTuple):
    place: str
    time: str = "day"
    weather: str = "clear"


def habitat_of(kind: str) -> str | None:
    habitats = meanings("habitats")
    names = (kind, kind.rpartition(" ")[2], *hypernyms(kind))
    return next((habitats[name] for name in names if name in habitats), None)


def find_settings(story: Story, reading: Reading, hero: Character | None) -> list[Setting]:
    pages = [reading.on_page(page) for page in range(len(story.pages))]
    premise = _words(story.premise or story.title)
    places = _Journey(pages, premise, hero).places()
    times = _conditions(pages, "times", "day", "day")
    weathers = _conditions(pages, "weathers", "clear", "clear")
    return [Setting(*each) for each in zip(places, times, weathers, strict=True)]


class _Journey:
    def __init__(
        self, pages: Sequence[tuple[Sentence, ...]], premise: list[str], hero: Character | None
    ) -> None:
        self.pages, self.premise = pages, premise
        kind = str(hero.look.get("species") or hero.kind or "") if hero else ""
        if hero and hero.art.startswith("builtin:"):
            kind = hero.art.removeprefix("builtin:").replace("-", " ")
        self.habitat = habitat_of(kind)
        self.has_a_house = hero is None or hero.art == "doll"
        self.outdoors = self.habitat or "garden"

    def places(self) -> list[str]:
        here, places = self._opening(), []
        for sentences in self.pages:
            stay = Counter[str]()
            named = False
            for sentence in sentences:
                moves = list(self._named(sentence, here))
                if moves and not named:
                    # What came before the first place named was on the way there, and counts for less.
                    stay = Counter({here: stay[here] // 2})
                named = named or bool(moves)
                here = moves[-1] if moves else self._implied(sentence, here, named)
                stay[here] += 2 + bool(moves)
                if not BACKDROPS[here].indoor and BACKDROPS[here].medium == "air":
                    self.outdoors = here
            places.append(max(reversed(stay), key=stay.__getitem__, default=here))
        return places

    def _opening(self) -> str:
        """Guess where the story starts: the first page may yet overrule it."""
        early = [word.lemma for page in self.pages[:2] for sentence in page for word in words_in(sentence)]
        said = [
            place
            for index, word in enumerate(self.premise)
            if (place := _place_names().get(word))
            and not _AT.isdisjoint(self.premise[max(index - 3, 0) : index])
        ]
        if said:
            return self._for_hero(said[0], "")
        if self.habitat not in (None, "garden"):
            return str(self.habitat)
        later = [word.lemma for page in self.pages[2:] for sentence in page for word in words_in(sentence)]
        hints = meanings("hints")
        votes = Counter(hints[word] for word in (*self.premise * 3, *early * 3, *later) if word in hints)
        return max(votes, key=votes.__getitem__, default="garden")

    def _named(self, sentence: Sentence, here: str) -> Iterator[str]:
        names = _place_names()
        absent = {thing.token for thing in sentence.things if not thing.present}
        for word in words_in(sentence):
            stem = word.lemma
            pair = f"{word.beside(-1)} {stem}"
            place = names.get(pair) or names.get(word.lower) or names.get(stem)
            if stem in ("outside", "outdoors") and BACKDROPS[here].indoor and word.head.lemma != "look":
                place = self.outdoors
            if not place or word.speech or word.index in absent or not _is_where_they_are(word):
                continue
            if place == "living-room" and here in _HOME and stem in ("home", "house", "room"):
                place = here
            elif place == "living-room" and word.head.lower in (
                "by",
                "near",
                "beside",
                "around",
                "on",
                "over",
            ):
                place = "garden"
            yield self._for_hero(place, stem, word.head.lower)

    def _for_hero(self, place: str, word: str, preposition: str = "") -> str:
        if self.habitat == "underwater" and (
            place in _WATERS or place in _HOME or place in ("classroom", "cave")
        ):
            return "underwater"
        if place == "sea" and word in ("sea", "ocean"):
            return (
                "underwater"
                if preposition == "under"
                else "sea"
                if preposition in ("on", "across")
                else "beach"
            )
        is_wild = self.habitat not in (None, "garden")
        if place in _HOME and is_wild and (not self.has_a_house or word == "home"):
            return str(self.habitat)
        return place

    def _implied(self, sentence: Sentence, here: str, named: bool) -> str:
        """Return the place that what happens calls for, which is `here` if it can happen here."""
        backdrop = BACKDROPS[here]
        verbs = [
            form
            for event in sentence.events
            if event.mode == "happens" and not event.negated and (event.subject or "").startswith("@")
            for form in verb_forms(event)
        ]
        arts = [art for thing in sentence.things if thing.present and (art := art_for(thing.name))]
        is_afloat = any(art.category == "vehicle" and art.habitat == "water" for art in arts)
        if backdrop.water is None and ("swim" in verbs or (is_afloat and not backdrop.indoor)):
            return self.habitat if self.habitat in (*_WATERS, "underwater") else "river"
        if named or backdrop.medium != "air":
            return here
        rooms = meanings("rooms")
        room = next((rooms[verb] for verb in verbs if verb in rooms), None)
        if room and self.has_a_house and (here in (*_HOME, "garden", "village", "street")):
            return room
        is_open_air = any(art.category in ("plant", "vehicle") and art.height > 150 for art in arts)
        return self.outdoors if backdrop.indoor and is_open_air else here


def _is_where_they_are(word: Word) -> bool:
    if word.is_verb or word.dep in ("compound", "amod", "poss") or is_denied(word) or is_unreal(word):
        return False
    head = word.head
    if word.dep == "pobj":
        if head.lower == "of":  # "The edge of the forest", but not "the king of the forest".
            return head.head.lemma in ("edge", "middle", "top", "bottom", "bank", "heart", "side", "shore")
        return head.lower in _AT or head.lower in _TO
    if word.dep == "dobj":
        return head.lemma in listed("verbs", "arriving") or head.lemma in ("find", "see")
    if word.dep in ("advmod", "npadvmod", "prep"):
        return head.is_verb or head.tag == "RB"
    return word.dep in ("nsubj", "ROOT", "attr") and word.lemma not in (
        "home",
        "house",
        "class",
        "moon",
        "sand",
    )


def _conditions(pages: Sequence[tuple[Sentence, ...]], section: str, usual: str, first: str) -> list[str]:
    current, left, found = first, 0, []
    for sentences in pages:
        if said := list(_said(sentences, section, usual)):
            current, left = said[-1], _LASTS.get(said[-1], 0)
        elif (left := left - 1) < 0:
            current = usual
        found.append(current)
    return found


def _said(sentences: tuple[Sentence, ...], section: str, usual: str) -> Iterator[str]:
    conditions = meanings(section)
    for sentence in sentences:
        for word in words_in(sentence):
            stem = word.lemma
            if stem not in conditions or word.is_name or is_unreal(word):
                continue
            if word.speech and stem not in ("goodnight", "bedtime"):
                continue
            if stem == "dark" and word.dep == "amod" or stem == "wind" and word.is_verb:
                continue
            is_over = is_denied(word) or word.head.lemma in ("stop", "end", "pass", "melt", "clear")
            if not is_over or section == "weathers":
                yield usual if is_over else conditions[stem]


@cache
def _place_names() -> dict[str, str]:
    return meanings("places") | {cue: name for name, backdrop in BACKDROPS.items() for cue in backdrop.cues}


def _words(text: str) -> list[str]:
    known: Iterable[str] = (*_place_names(), *meanings("hints"))
    return [w[:-1] if w not in known and w[:-1] in known else w for w in re.findall(r"\w+", text.lower())]
