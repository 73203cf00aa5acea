"""Plans what each page and the cover show: the setting, the characters and things, and what they do."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.looks.kinds import YOUNG_ANIMALS, person_traits
from talewright.drawing.staging.action import apply_actions, medium_of
from talewright.drawing.staging.casting import CastMap, active_references, cast_story, first_drawing
from talewright.drawing.staging.feelings import Mood, apply_mood, mood_of
from talewright.drawing.staging.grammar import drop_figurative, words_in
from talewright.drawing.staging.props import PropTracker
from talewright.drawing.staging.setting import Setting, find_settings, setting_of
from talewright.drawing.staging.specs import ORDINALS, FigureSpec
from talewright.drawing.staging.vocabulary import art_for_noun, is_alive, title_words
from talewright.reading.records import CastMember, Mention, Reading, Sentence
from talewright.story import Character, Event, Page, Story

_MAX_CHARACTERS = 8
# An owl's mother is the same picture as the owl, drawn larger; a puppy is a dog, drawn smaller.
_ADULT_SIZE, _YOUNG_SIZE = 1.3, 0.78
_EVERYONE = frozenset(["everyone", "everybody", "together"])
_ADDRESSING = frozenset(["you", "your", "we", "us", "'s", "please"])
_DEFAULT_CHILD = CastMember(id="child", name="the child", kind="child", named=False)
# In German every noun looks like a name, so only the most frequent few are believed.
_MAX_NAMES = 2
_MAX_FREQUENT, _MAX_GIVEN = 3, 8
_COVER_MOUNTS = ("bicycle", "scooter", "horse")
_COVER_POSES = ("wave", "stand", "cheer", "stand")


@dataclass(frozen=True)
class StoryPlan:
    reading: Reading
    cast_map: CastMap
    settings: Sequence[Setting]
    specs: Sequence[Sequence[FigureSpec]]
    text_settings: Sequence[Setting]
    """The settings by the text alone, whatever the user has chosen."""

    def events_on(self, index: int) -> tuple[Event, ...]:
        events = self.reading.events_on_page(index)
        return tuple(each for event in events for each in self.cast_map.resolve_event(event))

    def extend_cast(self, cast: Sequence[Character], page: Page) -> tuple[Character, ...]:
        """Return the cast with those who are new on one page."""
        references = {figure.shows for figure in page.scene.figures} | {
            name for event in page.events for name in (event.subject, event.object, event.modifier)
        }
        known = {character.id for character in cast}
        return tuple(each for each in self.cast_map.cast if each.id in known or f"@{each.id}" in references)


def plan_story(story: Story, reading: Reading, seed: int, start: str | None = None) -> StoryPlan:
    """Plan every page. `start` is the place reached by earlier pages, if `story` is only an excerpt."""
    if story.language.lower().partition("-")[0] != "en":
        reading = _names_only(story, reading)
    reading = drop_figurative(reading)
    cast_map = cast_story(story, reading, seed)
    found = find_settings(story, reading, cast_map.hero, cast_map.cast, start)
    settings = [
        (page.scene.background.pinned and setting_of(page.scene.background)) or setting
        for page, setting in zip(story.pages, found, strict=True)
    ]
    return StoryPlan(reading, cast_map, settings, _plan_pages(story, reading, cast_map, settings), found)


def _plan_pages(
    story: Story, reading: Reading, cast_map: CastMap, settings: Sequence[Setting]
) -> list[list[FigureSpec]]:
    """Return each page's figure specs, the most important first."""
    props = PropTracker(cast_map, reading, title_words(story))
    pages: list[list[FigureSpec]] = []
    present: list[str] = []
    mood = Mood()
    for index, setting in enumerate(settings):
        sentences, backdrop = reading.on_page(index), BACKDROPS[setting.place]
        moved = index == 0 or setting.place != settings[index - 1].place
        present = _present_references(sentences, cast_map, present, moved=moved)
        people = _character_specs(present, cast_map)
        things = props.things_on(sentences, backdrop, people, moved=moved)
        specs = apply_actions(people + things, sentences, backdrop)
        mood = mood_of(sentences, mood, is_last=index == len(settings) - 1)
        apply_mood(specs, mood, page=index)
        pages.append(specs)
    return pages


def _present_references(
    sentences: Sequence[Sentence], cast_map: CastMap, before: list[str], *, moved: bool
) -> list[str]:
    """Return the references of the characters on a page, by how much it is about them."""
    weight: Counter[str] = Counter()
    for sentence in sentences:
        weight.update(f"@{speaker}" for speaker in sentence.speakers * 2)
        weight.update(f"@{each.character}" for each in sentence.mentions if _is_present(each, sentence))
        events = [event for event in sentence.events if event.mode != "said"]
        active = active_references(events)
        weight.update(thing.name for thing in sentence.things if thing.present and thing.name in active)
        subjects = (event.subject for event in events if event.subject)
        weight.update(subject for subject in subjects if subject in weight or subject in ("he", "she"))
    who = sorted((ref for ref in cast_map.characters if ref in weight), key=lambda ref: -weight[ref])
    words = [word for sentence in sentences for word in words_in(sentence)]
    if any(word.lower in _EVERYONE and not word.speech for word in words) and len(who) < 2:
        who += [ref for ref in before if ref not in who]
    has_listener = any(word.speech and word.lower in _ADDRESSING for word in words)
    if len(who) == 1 and has_listener and not moved:
        who += [ref for ref in before if ref not in who][:1]
    if not who and not _has_animals(sentences, cast_map):
        who = [ref for ref in before if len(cast_map.characters[ref]) < 3][:2]
        has_things = any(
            art_for_noun(thing.name) for each in sentences for thing in each.things if thing.present
        )
        who = who or [ref for ref in cast_map.characters if ref.startswith("@") and not has_things][:1]
    return who


def _is_present(mention: Mention, sentence: Sentence) -> bool:
    """Whether someone takes part, and is not only spoken of in passing: "popular among the villagers"."""
    words = words_in(sentence)
    if not mention.present or not words:
        return mention.present
    word = words[mention.end - 1].first_conjunct()
    is_aside = word.dep == "pobj" and word.head.lower in ("among", "amongst", "according", "despite", "per")
    return not is_aside and word.child("neg") is None


def _has_animals(sentences: Sequence[Sentence], cast_map: CastMap) -> bool:
    nouns = [thing.name for sentence in sentences for thing in sentence.things if thing.present]
    mentioned = {f"@{mention.character}" for s in sentences for mention in s.mentions if mention.present}
    nouns += [prop.kind or "" for ref, prop in cast_map.props.items() if ref in mentioned]
    return any((art := art_for_noun(noun)) and is_alive(art) for noun in nouns)


def _character_specs(who: Sequence[str], cast_map: CastMap) -> list[FigureSpec]:
    entries = [
        (ref, character, index) for ref in who for index, character in enumerate(cast_map.characters[ref])
    ]
    if not cast_map.characters:
        # The text is not understood, or names nobody: those given for it are all that is known.
        entries = [(f"@{character.id}", character, 0) for character in cast_map.cast[:3]]
    # Everyone who is named gets a place before a group gets its third.
    entries.sort(key=lambda each: each[2] > 1)
    if drawing := first_drawing(cast_map.cast):
        own = next((ref for ref, character, _ in entries if character is drawing), f"@{drawing.id}")
        entries.insert(1, (own, drawing, 0))
    specs: dict[str, FigureSpec] = {}
    for ref, character, _ in entries:
        spec = specs.setdefault(character.id, FigureSpec.from_character(character, ref))
        spec.references |= {ref}
        if (person := person_traits(character.kind or "")) and person.age in ("adult", "elder"):
            spec.size = _ADULT_SIZE
        elif character.kind in YOUNG_ANIMALS:
            spec.size = _YOUNG_SIZE
    return list(specs.values())[:_MAX_CHARACTERS]


def _names_only(story: Story, reading: Reading) -> Reading:
    """Return what can be trusted in the reading of a text that is not English: who is named on each page.

    The cast is the given one, or else the names that recur, or else one child.
    """
    words = Counter(re.findall(r"\w+", " ".join(page.text for page in story.pages)))
    recurring = [member for member in reading.cast if member.named and words[member.name] > 1]
    cast = (
        [CastMember(**each.model_dump(include=set(Character.model_fields))) for each in story.cast]
        or [CastMember(id=member.id, name=member.name) for member in recurring[:_MAX_NAMES]]
        or [_DEFAULT_CHILD]
    )
    sentences = []
    for number, page in enumerate(story.pages):
        named = [each for each in cast if any(name in page.text for name in (each.name, *each.aliases))]
        mentions = tuple(Mention(character=m.id, start=0, end=0, form="name") for m in named or cast[:3])
        sentences.append(Sentence(text=page.text, page=number, mentions=mentions))
    return Reading(cast=tuple(cast), sentences=tuple(sentences))


def cover_setting(settings: Sequence[Setting]) -> Setting:
    """Return the story's main place, with its usual time and weather."""
    pages = Counter(setting.place for setting in settings)
    # Where the story starts and ends is its home, and a cover should be bright.
    pages.update([settings[0].place, settings[-1].place])
    place = max(pages, key=lambda place: pages[place] * (0.4 if place in ("cave", "bathroom") else 1))
    there = [setting for setting in settings if setting.place == place]
    time = "night" if sum(setting.time == "night" for setting in there) * 2 > len(there) else "day"
    weather = "snow" if sum(setting.weather == "snow" for setting in there) * 2 > len(there) else "clear"
    return Setting(place, time, weather)


def cover_specs(
    story: Story, cast_map: CastMap, pages: Sequence[Sequence[FigureSpec]], setting: Setting
) -> list[FigureSpec]:
    """Choose those who were given for the story or are most often seen, and the thing that it is about."""
    backdrop = BACKDROPS[setting.place]
    people = _main_characters(story, cast_map, pages)
    things = [
        thing.fresh_copy()
        for thing in _main_things(story, pages, only_if_central=bool(people))
        if thing.art and all(thing.art is not spec.art for spec in people)
        if backdrop.indoor or thing.art.category != "furniture"
        if (thing.art.habitat != "water" or backdrop.water)
        and (thing.art.height < 150 or not backdrop.indoor)
    ][: 1 if people else 3]
    for spec in people + things:
        spec.medium = medium_of(spec, backdrop)
    if people and things and people[0].is_doll and things[0].art:
        hero, thing = people[0], things[0]
        hero.facing = thing
        if thing.art_in("hats") and thing.link_to("worn", hero):
            hero.pose = "wave"
        elif thing.art_name in _COVER_MOUNTS and thing.size >= 1 and hero.link_to("riding", thing):
            hero.pose = "ride"
        elif things[0].art.holdable and things[0].art.height < 120 and thing.link_to("held", hero):
            hero.pose = "wave" if thing.art_in("aloft") else "carry"
    return people + things


def _main_characters(
    story: Story, cast_map: CastMap, pages: Sequence[Sequence[FigureSpec]]
) -> list[FigureSpec]:
    seen = Counter(spec.character.id for specs in pages for spec in specs if spec.character)
    most = max(seen.values(), default=0)
    found = [id for id, n in seen.most_common(_MAX_FREQUENT) if n * 2 >= most and n * 5 > len(pages)]
    if found and not found[0].startswith(ORDINALS):
        found = [id for id in found if not id.startswith(ORDINALS)]
    # After a staging the story's cast holds everyone, and only its cover tells who was given.
    earlier = {figure.cast for figure in story.cover.figures if not figure.pinned}
    on_pages = {figure.cast for page in story.pages for figure in page.scene.figures} if earlier else set()
    given = [each.id for each in story.cast if each.id in earlier or each.id not in on_pages]
    cast = {character.id: character for character in cast_map.cast}
    ids = dict.fromkeys([*found[:1], *given[:_MAX_GIVEN], *found])
    specs = [FigureSpec.from_character(cast[id], f"@{id}") for id in ids]
    for index, spec in enumerate(specs):
        spec.pose = _COVER_POSES[index % len(_COVER_POSES)] if spec.is_doll else None
        spec.expression = "happy"
    return specs


def _main_things(
    story: Story, pages: Sequence[Sequence[FigureSpec]], *, only_if_central: bool
) -> list[FigureSpec]:
    """Return one of each kind of thing, by how much the story is about it."""
    title = title_words(story)
    first: dict[str, FigureSpec] = {}
    weight: Counter[str] = Counter()
    for page in pages:
        for name, spec in {spec.art_name: spec for spec in page if not spec.character}.items():
            weight[name] += 1 + (len(pages) if name not in first and spec.label.split()[-1] in title else 0)
            first[name] = max(first.get(name, spec), spec, key=lambda each: min(each.size, 1))
    return [first[name] for name, times in weight.most_common() if times > 2 or not only_if_central]
