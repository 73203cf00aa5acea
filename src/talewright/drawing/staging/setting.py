"""Finds each page's place, time of day and weather.

A place lasts until the text moves; talking or dreaming of another moves nobody. A time or a weather lasts
until the text ends it, or for a few pages after it was last named.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from talewright.drawing.art import BUILTIN_PREFIX, Art
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.staging.grammar import characters_at, is_negated, is_unreal, visible_events, words_in
from talewright.drawing.staging.vocabulary import (
    art_for_noun,
    has_verb_class,
    verb_forms,
    word_index,
    word_set,
)
from talewright.reading.document import Word
from talewright.reading.lexicon import hypernyms
from talewright.reading.records import Reading, Sentence
from talewright.story import Background, Character, Story

_Pages = Sequence[Sequence[Sentence]]

# How many more pages each time and weather lasts after a page names it.
_DURATION_PAGES = {
    "morning": 1, "evening": 2, "night": 5,
    "rain": 4, "storm": 2, "snow": 8, "wind": 1, "fog": 3, "cloudy": 1,
}  # fmt: skip
_AT, _TO = word_set("prepositions", "at"), word_set("prepositions", "to")
_HOME = ("living-room", "kitchen", "bedroom", "bathroom")
_NEAR_HOME = (*_HOME, "garden", "village", "street")
_WATERS = ("sea", "river", "pond", "beach")
_FALLBACK_PLACES = ("garden", "park", "meadow")


class Setting(NamedTuple):
    place: str
    time: str = "day"
    weather: str = "clear"


def setting_of(background: Background) -> Setting | None:
    """Return a background's setting, or None for the user's own picture."""
    place = background.art.removeprefix(BUILTIN_PREFIX)
    return Setting(place, background.time, background.weather) if place in BACKDROPS else None


def habitat_of(kind: str) -> str | None:
    habitats = word_index("habitats")
    names = (kind, kind.rpartition(" ")[2], *hypernyms(kind))
    return next((habitats[name] for name in names if name in habitats), None)


def find_settings(
    story: Story,
    reading: Reading,
    hero: Character | None,
    cast: Sequence[Character],
    start: str | None = None,
) -> list[Setting]:
    """Return each page's setting. `start` is the place reached by earlier pages, for an excerpt."""
    pages = [reading.on_page(page) for page in range(len(story.pages))]
    places = _PlaceTracker(pages, story.premise or story.title, hero, cast).places(start)
    settings = []
    times, weathers = _track_condition(pages, "times", "day"), _track_condition(pages, "weathers", "clear")
    for sentences, place, time, weather in zip(pages, places, times, weathers, strict=True):
        verbs = _verbs(sentences)
        is_bedtime = place == "bedroom" and time != "morning" and word_set("rooms", "bedroom") & set(verbs)
        settings.append(Setting(place, "night" if is_bedtime and "wake" not in verbs else time, weather))
    return settings


def _is_new_day(word: Word) -> bool:
    is_next = word.lower_at(-1) in ("one", "next", "following")
    return word.lemma in ("day", "morning") and is_next and not word.speech


def _is_later_that_day(word: Word) -> bool:
    return word.lemma in ("night", "evening") and word.lower_at(-1) == "that" and not word.speech


def _track_condition(pages: _Pages, section: str, default: str) -> list[str]:
    """Return each page's time or weather, by the words in that section of words.toml."""
    current, pages_left, found = default, 0, []
    for sentences in pages:
        pages_left -= 1
        current = default if pages_left < 0 else current
        for word in (word for sentence in sentences for word in words_in(sentence)):
            if _is_new_day(word) and current != "snow":
                current = default
            for current in _conditions_named(word, section, default):
                is_habit = word.lower_at(-1) in ("every", "each") or word.tag == "NNS"
                pages_left = max(pages_left, 0) if is_habit else _DURATION_PAGES.get(current, 0)
        found.append(current)
    return found


def _conditions_named(word: Word, section: str, default: str) -> Iterator[str]:
    condition = word_index(section).get(word.lower) or word_index(section).get(word.lemma)
    is_another_time = word.lower_at(-1) in ("last", "tomorrow", "until", "before")
    if condition is None or word.is_name or is_another_time or is_unreal(word):
        return
    if word.speech and word.lemma != "goodnight" and word.tag != "VBG":
        return
    if (word.lemma == "dark" and word.dep == "amod") or (word.lemma == "wind" and word.is_verb):
        return
    is_over = is_negated(word) or word.head.lemma in word_set("verbs", "ending")
    if not is_over or section == "weathers":
        yield default if is_over else condition


class _PlaceTracker:
    """Follows the story from place to place, one sentence at a time."""

    def __init__(
        self, pages: _Pages, premise: str, hero: Character | None, cast: Sequence[Character]
    ) -> None:
        self.pages = pages
        self.habitat = hero and _home_of(hero)
        self.all_swim = bool(cast) and all(_home_of(each) in ("underwater", "beach") for each in cast)
        self.is_in_bowl = any(map(_has_swimmer_in_vessel, pages[0] if pages else ()))
        self.is_wild = self.habitat not in (None, "garden")
        self.has_house = hero is None or not hero.art.startswith(BUILTIN_PREFIX) or not self.is_wild
        self.outdoors = self.habitat or "garden"
        self.current = self.before_bed = self._opening_place(_premise_words(premise))
        self.is_known = False
        """Whether the text has named a place yet."""

    def places(self, start: str | None) -> list[str]:
        if start:
            self._move_to(start)
            self.is_known = True
        return [self._place_of(sentences) for sentences in self.pages]

    def _place_of(self, sentences: Sequence[Sentence]) -> str:
        """Return the place where most of the page is spent, and move on to where it ends."""
        weights = Counter[str]()
        named = False
        for sentence in sentences:
            moves = list(self._places_named(sentence))
            if not {*moves}.isdisjoint((*_WATERS, "underwater")):
                self.is_in_bowl = False
            if moves and not named:
                # What came before was on the way there, unless the page ends with going.
                share = 0 if not self.is_known else 1 if sentence is sentences[-1] else 0.5
                weights = Counter({self.current: int(weights[self.current] * share)})
                named = self.is_known = True
            place = self._with_water(sentence, moves[-1] if moves else self.current)
            if place == self.current and not named:
                place = self._implied_place(sentence)
            is_on_the_way = BACKDROPS[place].indoor and place != self.current and _has_large_vehicle(sentence)
            weights["street" if is_on_the_way else place] += 2 if place == self.current else 3
            self._move_to(place)
        return max(reversed(weights), key=weights.__getitem__, default=self.current)

    def _move_to(self, place: str) -> None:
        self.current = place
        if place not in ("bedroom", "bathroom"):
            self.before_bed = place
        if not BACKDROPS[place].indoor and BACKDROPS[place].medium == "air":
            self.outdoors = place

    def _opening_place(self, premise: list[str]) -> str:
        """Guess where the story starts: the first page may yet overrule it."""
        names, hints = _place_names(), word_index("hints")
        for index, noun in enumerate(premise):
            if noun in names and not _AT.isdisjoint(premise[max(index - 3, 0) : index]):
                return self._adjust_for_hero(names[noun], noun, premise[max(index - 2, 0)])
        if self.is_in_bowl:
            return "living-room"
        if self.habitat and self.is_wild:
            return self.habitat
        votes = Counter(hints[word] for word in premise * 4 if word in hints)
        for number, page in enumerate(self.pages):
            for word in (word for sentence in page for word in words_in(sentence) if not word.is_name):
                # A place that they are later "in", and never went to, is likely where they were all along.
                is_there = word.head.lower in _AT and _is_location(word)
                place = (names if is_there else hints).get(word.lemma)
                if place and not is_unreal(word):
                    votes[self._adjust_for_hero(place, word.lemma, "")] += 3 if number < 2 else 1
        best = max(votes, key=votes.__getitem__, default=None)
        return best if best and votes[best] > 2 else _FALLBACK_PLACES[len(self.pages) % len(_FALLBACK_PLACES)]

    def _places_named(self, sentence: Sentence) -> Iterator[str]:
        names = _place_names()
        absent = {thing.token for thing in sentence.things if not thing.present}
        for word in words_in(sentence):
            compound = f"{word.lower_at(-1)} {word.lemma}"
            place = names.get(compound) or names.get(word.lower) or names.get(word.lemma)
            is_going_out = word.lemma in ("outside", "outdoors") and word.head.lemma != "look"
            if is_going_out and BACKDROPS[self.current].indoor:
                place = self.outdoors
            if not place or word.speech or word.index in absent or not _is_location(word):
                continue
            if word.lemma == "home" and (word.head.tag == "VBG" or word.head.lemma == "way"):
                place = self.outdoors if self.is_known or self.is_wild else "street"  # Still on the way.
            elif place == "living-room" and self.current in _HOME and word.lemma in ("home", "house", "room"):
                place = self.current
            elif place == "living-room" and word.head.lower in ("by", "near", "beside", "on", "over"):
                place = "garden"
            elif self.current == "underwater" and place in ("sea", "cave") and word.head.lower != "on":
                place = self.current
            yield self._adjust_for_hero(place, word.lemma, word.head.lower)

    def _adjust_for_hero(self, place: str, word: str, preposition: str) -> str:
        """Adjust a named place to suit the hero: for a fish, the sea means under water."""
        if self.is_in_bowl and place not in _WATERS:
            return place
        is_shared = place in ("pond", "river") and not self.all_swim
        if self.habitat == "underwater" and not is_shared and place not in ("space", "market"):
            return "underwater"
        if word in ("sea", "ocean"):
            return {"under": "underwater", "on": "sea", "across": "sea"}.get(preposition, "beach")
        if place in _HOME and self.habitat and self.is_wild and (not self.has_house or word == "home"):
            return self.habitat
        return place

    def _with_water(self, sentence: Sentence, place: str) -> str:
        """Return the place, or one with water if the sentence needs some."""
        if _has_swimmer_in_vessel(sentence) or (self.is_in_bowl and BACKDROPS[place].indoor):
            return "living-room" if place == "underwater" else place
        is_afloat = any(art.category == "vehicle" and art.habitat == "water" for art in _arts(sentence))
        if is_afloat and place in ("underwater", "beach") and self.habitat != "underwater":
            return "sea"
        backdrop = BACKDROPS[place]
        if backdrop.water is None and ("swim" in _verbs([sentence]) or (is_afloat and not backdrop.indoor)):
            return self.habitat if self.habitat in (*_WATERS, "underwater") else "river"
        return place

    def _implied_place(self, sentence: Sentence) -> str:
        """Return the place that what happens calls for, which is here if it can happen here."""
        current, rooms = self.current, word_index("rooms")
        if BACKDROPS[current].medium != "air":
            return current
        closes_at_night = current in ("clinic", "classroom", "library", "market")
        if closes_at_night and any(map(_is_later_that_day, words_in(sentence))):
            current = "living-room"
        verbs, arts = _verbs([sentence]), _arts(sentence)
        room = next((rooms[word] for word in (*verbs, *(art.name for art in arts)) if word in rooms), None)
        if room == "bedroom" and any(placement.landmark != "bed" for placement in sentence.placements):
            room = None  # Asleep under a tree.
        if room and self.has_house and (current in _NEAR_HOME or not (self.is_known or self.is_wild)):
            return current if room == "living-room" and current in _HOME else room
        is_open_air = any(art.name in word_set("things", "outdoors") for art in arts)
        if BACKDROPS[current].indoor and (
            is_open_air or not word_set("verbs", "going_out").isdisjoint(verbs)
        ):
            return self.outdoors
        if current in ("bedroom", "bathroom") and any(map(_is_new_day, words_in(sentence))):
            return self.before_bed
        return current


def _home_of(character: Character) -> str | None:
    if character.art.startswith(BUILTIN_PREFIX):
        return habitat_of(character.art.removeprefix(BUILTIN_PREFIX).replace("-", " "))
    return habitat_of(str(character.look.get("species") or character.kind or ""))


def _verbs(sentences: Sequence[Sentence]) -> list[str]:
    events = [event for event in visible_events(sentences) if (event.subject or "").startswith("@")]
    return [form for event in events for form in verb_forms(event)]


def _arts(sentence: Sentence) -> list[Art]:
    return [art for thing in sentence.things if thing.present and (art := art_for_noun(thing.name))]


def _has_swimmer_in_vessel(sentence: Sentence) -> bool:
    kinds = {f"@{who}": word.lemma for word in words_in(sentence) for who in characters_at(word)}
    swimmers = {event.subject for event in sentence.events if event.verb == "swim"}
    return any(
        each.relation == "in"
        and each.landmark in word_set("things", "vessels")
        and (each.subject in swimmers or kinds.get(each.subject, each.subject) in ("fish", "goldfish"))
        and not any(has_verb_class("using_up", event) or event.verb == "cook" for event in sentence.events)
        for each in sentence.placements
    )


def _has_large_vehicle(sentence: Sentence) -> bool:
    return any(art.category == "vehicle" and art.width > 150 for art in _arts(sentence))


def _is_location(word: Word) -> bool:
    if word.is_verb or word.dep in ("compound", "amod", "poss") or is_negated(word) or is_unreal(word):
        return False
    head = word.head
    if word.dep == "pobj":
        # "On the moon", but not "looked at the moon" or "under the moon".
        if word.lemma in ("moon", "planet"):
            is_afar = head.head.lemma in ("look", "point", "sing", "say", "talk")
            return head.lower in ("on", "to", "onto") and not is_afar
        if head.lower == "of":  # "The edge of the forest", but not "the king of the forest".
            return head.head.lemma in word_set("things", "parts_of_places")
        return (head.lower in _AT or head.lower in _TO) and head.head.lemma not in ("look", "point")
    if word.dep == "dobj":
        finds_water = head.lemma in ("find", "see") and word.lemma in _WATERS
        return finds_water or head.lemma in word_set("verbs", "arriving")
    if word.dep in ("advmod", "npadvmod", "prep"):
        return head.is_verb or head.tag == "RB"
    return word.dep in ("nsubj", "ROOT", "attr") and word.lemma not in word_set("things", "seen_from_afar")


@cache
def _place_names() -> dict[str, str]:
    return word_index("places") | {cue: name for name, backdrop in BACKDROPS.items() for cue in backdrop.cues}


def _premise_words(text: str) -> list[str]:
    """Return the words of a premise, which is not parsed, with the plurals that matter made singular."""
    known = _place_names().keys() | word_index("hints").keys()
    return [w[:-1] if w not in known and w[:-1] in known else w for w in re.findall(r"\w+", text.lower())]
