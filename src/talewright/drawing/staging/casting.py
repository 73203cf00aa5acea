"""Turns the characters that reading found into a cast that can be drawn: who they are, and as what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.looks.dressing import dress_cast
from talewright.drawing.looks.kinds import person_traits, species_in_name, species_of, title_of
from talewright.drawing.looks.phrases import look_from_words
from talewright.drawing.staging.grammar import characters_at, words_in
from talewright.drawing.staging.setting import habitat_of
from talewright.drawing.staging.specs import ORDINALS
from talewright.drawing.staging.vocabulary import (
    art_for_noun,
    has_verb_class,
    is_alive,
    title_words,
    word_lists,
    word_set,
)
from talewright.files.books import ASSET_PREFIX
from talewright.reading.lexicon import noun_class
from talewright.reading.records import CastMember, Reading
from talewright.story import Character, Event, Story, character_id

_DEFAULT_GROUP_SIZE = 3
_KIN = word_set("people", "kin")


@dataclass(frozen=True)
class CastMap:
    """The cast, and which of them each character reference in the text stands for."""

    cast: tuple[Character, ...]
    characters: dict[str, tuple[Character, ...]]
    """By their reference in events, such as "@mia", the most important first. A group has several."""
    props: dict[str, CastMember]
    """The characters of the text that are drawn, if at all, as things: the cows in a field, the wind."""

    @property
    def hero(self) -> Character | None:
        return next((group[0] for group in self.characters.values()), next(iter(self.cast), None))

    def resolve_event(self, event: Event) -> Iterator[Event]:
        """Yield the event in terms of the story's cast: once for each member of a group that does it."""
        for subject in self._names(event.subject):
            yield event.replace(
                subject=subject, object=self._names(event.object)[0], modifier=self._names(event.modifier)[0]
            )

    def _names(self, reference: str | None) -> Sequence[str | None]:
        if reference is None or not reference.startswith("@"):
            return [reference]
        if prop := self.props.get(reference):
            return [prop.kind or prop.name]
        return [f"@{character.id}" for character in self.characters.get(reference, ())] or [reference]


def cast_story(story: Story, reading: Reading, seed: int) -> CastMap:
    """Keep the story's cast, and add those who are seen in its text."""
    # Books made with one seed should not all have the same hero; but no letter of a name may decide a look.
    return _CastBuilder(story, reading).build(seed + 1000 * len(reading.sentences))


class _CastBuilder:
    """Gives each character and group of the text its cast members, existing or new."""

    def __init__(self, story: Story, reading: Reading) -> None:
        self.story, self.reading = story, reading
        mentions = [mention for sentence in reading.sentences for mention in sentence.mentions]
        seen = {mention.character for mention in mentions if mention.present}
        seen.update(who for sentence in reading.sentences for who in sentence.speakers)
        self.called_by_name = {mention.character for mention in mentions if mention.form == "name"}
        self.by_reference = {f"@{member.id}": member for member in reading.cast if member.id in seen}
        self.by_reference |= dict(_untracked_people(reading))
        self.resolver = _KindResolver(story, reading, list(self.by_reference.values()))
        self.cast = {character.id: character for character in story.cast}
        self.kinds = {character.id: character.kind for character in story.cast}
        """Each one's own kind, while `cast` holds the kind that they are dressed as."""
        self.ids: dict[str, list[str]] = {}

    def build(self, seed: int) -> CastMap:
        given = {character.id for character in self.story.cast}
        self._assign_drawing_to_hero()
        # Individuals go first, so that a group can turn out to be some of them.
        for reference, member in sorted(self.by_reference.items(), key=lambda item: item[1].count != 1):
            if reference in self.ids:
                continue
            if reference.startswith("@") and member.id in given:
                self._complete(self.cast[member.id], member)
                self.ids[reference] = [member.id]
            elif ids := self._ids_for(member):
                self.ids[reference] = ids

        refs = [reference for reference in self.by_reference if reference in self.ids]
        order = dict.fromkeys([*(c.id for c in self.story.cast), *(id for r in refs for id in self.ids[r])])
        dressed = dress_cast([self.cast[id] for id in order], seed)
        cast = {character.id: character.replace(kind=self.kinds[character.id]) for character in dressed}
        return CastMap(
            tuple(cast.values()),
            {ref: tuple(cast[id] for id in self.ids[ref]) for ref in refs},
            {f"@{m.id}": m for m in self.reading.cast if f"@{m.id}" not in self.ids and m.id not in given},
        )

    def _assign_drawing_to_hero(self) -> None:
        """If the hero is unnamed, use a drawing that has no kind and that the text never names."""
        drawing = first_drawing(self.story.cast)
        if drawing is None or drawing.kind or drawing.id in self.called_by_name or not self.by_reference:
            return
        reference, hero = next(iter(self.by_reference.items()))
        person = person_traits(hero.kind or "")
        if hero.count == 1 and not (hero.named or hero.id in self.cast or (person and person.relative)):
            self.ids[reference] = [drawing.id]

    def _ids_for(self, member: CastMember) -> list[str]:
        """Return the cast ids for a character or group of the text, adding to the cast as needed."""
        kind = member.kind or member.name
        usual_size = len(word_lists("groups").get(kind, range(_DEFAULT_GROUP_SIZE)))
        wanted = min(member.count or usual_size, len(ORDINALS))
        ids = self._existing_ids(member)[:wanted]
        if (not ids and not self._belongs_in_cast(member)) or (member.count is None and len(ids) > 1):
            return ids
        for index in range(len(ids), wanted):
            character = member.character
            if member.count != 1 or character.id in self.cast:
                name = f"{ORDINALS[index]} {'person' if kind in ('people', 'crowd') else kind}"
                taken = {*self.cast, *(other.id for other in self.reading.cast)}
                character = Character(id=character_id(name, taken), name=f"the {name}", kind=member.kind)
            self._complete(character, member, index)
            ids.append(character.id)
        return ids

    def _complete(self, character: Character, member: CastMember, index: int = 0) -> None:
        if character.art != "doll" or {"age", "top"} <= character.look.keys():
            return
        self.kinds[character.id] = character.kind or member.kind
        is_new = character.id not in self.cast
        self.cast[character.id] = self.resolver.with_drawable_kind(character, member, index, is_new=is_new)

    def _existing_ids(self, member: CastMember) -> list[str]:
        """Return those whom an unnamed character or group must be: "two sisters" are Asha and Nila."""
        if member.named:
            return []
        given = [each.id for each in self.story.cast if _is_compatible(each, member)]
        unnamed = [id for id in given if id not in self.called_by_name]
        if member.count == 1:
            words = (*member.name.split(), *member.profile.described)
            if rank := next((n for n, ordinal in enumerate(ORDINALS, 1) if ordinal in words), 0):
                return unnamed[rank - 1 : rank]
            assigned = {id for ids in self.ids.values() for id in ids}
            return [id for id in unnamed if id not in assigned and f"@{id}" not in self.by_reference]
        kin = word_lists("groups").get(member.kind or "", ()) if member.kind in _KIN else ()
        if member.kind == "animal":
            return [id for id, kind in self.kinds.items() if kind == "animal" or _is_animal(kind or "")]
        alike = [
            id
            for id, kind in self.kinds.items()
            if kind in kin or (kind == member.kind and (member.count or id.startswith(ORDINALS)))
        ]
        return list(dict.fromkeys([*alike, *(given if member.count else unnamed)]))

    def _belongs_in_cast(self, member: CastMember) -> bool:
        kind = member.kind
        if kind is None:
            return member.named or "narrator" in member.name or member.id in self.resolver.speakers
        if _is_person(kind) or kind == "animal":
            return True
        can_be_drawn = species_of(kind) or art_for_noun(kind) or noun_class(kind) in ("animal", None)
        is_hero = member is self.resolver.members[0]
        recurs = member.count == 1 and (is_hero or len(self.resolver.pages_of(member)) > 1)
        return bool(can_be_drawn) and (member.named or recurs or self.resolver.is_personified(member))


def first_drawing(cast: Sequence[Character]) -> Character | None:
    """Return the first of the cast who is a picture of the user's own. They are on every page."""
    return next((character for character in cast if character.art.startswith(ASSET_PREFIX)), None)


def active_references(events: Sequence[Event]) -> set[str | None]:
    """Return whoever does something, is met, or is "with" someone who does."""
    doers = {event.subject for event in events if event.verb != "be"}
    met = {event.object for event in events if has_verb_class("meeting", event)}
    return doers | met | {event.modifier for event in events if event.preposition == "with"}


def _untracked_people(reading: Reading) -> Iterator[tuple[str, CastMember]]:
    """Yield the people who act on a page, as "some boys" do, though reading does not follow them."""
    for sentence in reading.sentences:
        events = [event for event in sentence.events if event.mode == "happens" and not event.negated]
        active = active_references(events)
        for pronoun, kind in (("she", "girl"), ("he", "boy")):
            if pronoun in active and not reading.cast:
                member = CastMember(id=kind, name=f"the {kind}", kind=kind, pronouns=pronoun, named=False)
                yield pronoun, member
        for thing in sentence.things:
            if thing.present and thing.name in active and (_is_person(thing.noun) or thing.noun == "animal"):
                count = None if thing.noun in word_set("people", "collective") else thing.count
                name = f"the {thing.noun}"
                member = CastMember(
                    id=character_id(name), name=name, kind=thing.noun, count=count, named=False
                )
                yield thing.name, member


def _is_compatible(character: Character, member: CastMember) -> bool:
    if character.kind == member.kind:
        return True
    one, other = person_traits(character.kind or "person"), person_traits(member.kind or "person")
    if one is None or other is None or other.look:
        return False
    pronouns = {character.pronouns or one.pronouns, other.pronouns} - {None}
    return len(pronouns) < 2 and len({one.age or "child", other.age} - {None}) < 2


def _is_person(kind: str) -> bool:
    if species_of(kind) or (art_for_noun(kind) and not person_traits(kind)):
        return False
    is_listed = bool(person_traits(kind)) or kind in word_lists("groups")
    return is_listed or noun_class(kind.rpartition(" ")[2]) == "person"


def _is_animal(kind: str) -> bool:
    art = art_for_noun(kind)
    return bool(species_of(kind) or (art and is_alive(art)))


class _KindResolver:
    """Decides what to draw a character as, where their kind does not say: a bear's mother is a bear."""

    def __init__(self, story: Story, reading: Reading, members: Sequence[CastMember]) -> None:
        """`members` are those who are seen in the story, the hero first."""
        self.story, self.members, self.sentences = story, members, reading.sentences
        self.events = [event for sentence in reading.sentences for event in sentence.events]
        self.words = [word for sentence in reading.sentences for word in words_in(sentence)]
        self.speakers = {who for sentence in reading.sentences for who in sentence.speakers}
        hero = members[0] if members else None
        kind = hero and (hero.kind or species_in_name(hero.name) or self._animal_of_premise())
        self.hero_animal = kind if kind and _is_animal(kind) else None
        self.is_about_animals = self.hero_animal is not None and not any(
            member.kind in word_set("people", "plainly_human") for member in members
        )

    def is_personified(self, member: CastMember) -> bool:
        """Whether an animal or a thing acts as a person in the story, rather than as a pet or a mount."""
        own = f"@{member.id}"
        talks = sum(member.id in sentence.speakers for sentence in self.sentences)
        talks = talks or sum(event.subject == own and has_verb_class("human", event) for event in self.events)
        # One line given to a family's dog is more likely a misreading than a talking dog.
        if talks > (self.hero_animal is None and species_of(member.kind or "") in ("dog", "cat")):
            return True
        if any(event.verb == "ride" and own in (event.object, event.modifier) for event in self.events):
            return False
        # In a book with one animal to a page, none of them is a hero.
        is_major = member.named or len(self.pages_of(member)) >= min(3, len(self.story.pages) / 3)
        return is_major and (member is self.members[0] or (member.count == 1 and self.is_about_animals))

    def pages_of(self, member: CastMember) -> set[int]:
        return {each.page for each in self.sentences if any(m.character == member.id for m in each.mentions)}

    def with_drawable_kind(
        self, character: Character, member: CastMember, index: int, *, is_new: bool
    ) -> Character:
        """Return the character with the look that the text gives them, and a kind that can be dressed."""
        kind = character.kind or member.kind
        drawn = self._kind_to_draw(member, kind, index)
        look = look_from_words(self._description(member))
        art = art_for_noun(drawn) if drawn and not _is_person(drawn) else None
        traits = person_traits(kind or "") or person_traits(title_of(character.name) or "")
        is_new_as_stated = is_new and drawn == kind
        if drawn is None or _is_person(drawn):
            look = {key: value for key, value in look.items() if key not in ("colour", "size")}
        elif art and (not species_of(drawn) or (is_new_as_stated and not self.is_personified(member))):
            character = character.replace(art=BUILTIN_PREFIX + art.name)
            look = {key: value for key, value in look.items() if key == "colour"}
        elif traits and traits.age:
            look["age"] = traits.age
        if traits and traits.age == "child":
            look.pop("age", None)  # "Her old friend".
        pronouns = character.pronouns or (member.pronouns if member.count == 1 else None)
        return character.replace(kind=drawn, pronouns=pronouns, look=look | character.look)

    def _description(self, member: CastMember) -> Iterator[str]:
        states_age = any(w.lower == "old" and w.lower_at(-1) in ("year", "years") for w in self.words)
        changes = [event for event in self.events if has_verb_class("changing", event)]
        for phrase in member.profile.described:
            noun = phrase.rpartition(" ")[2]
            # A hat that is lost, sought or bought cannot be worn on every page.
            changes_hands = any(noun in (event.object, event.modifier) for event in changes)
            if not changes_hands and not (phrase == "old" and states_age):
                yield phrase

    def _kind_to_draw(self, member: CastMember, kind: str | None, index: int) -> str | None:
        if kind in ("girl", "boy") and self._is_sibling(member):
            return "sister" if kind == "girl" else "brother"  # So that they share a skin tone.
        if kind is None and not member.named and _is_animal(noun := member.name.removeprefix("the ")):
            kind = noun
        if kind is None:
            kinds = [other.kind for other in self.members if other.kind]
            is_one_of_them = member is self.members[0] or (len(kinds) > 1 and all(map(_is_animal, kinds)))
            return species_in_name(member.name) or (self.hero_animal if is_one_of_them else None)
        if kind in ("animal", "creature") and member.count != 1:
            herd = word_lists("herds").get(self._habitat(), word_lists("herds")["forest"])
            kinds_in_story = {other.kind for other in self.members}
            unused = [animal for animal in herd if animal not in kinds_in_story] or herd
            return unused[index % len(unused)]
        if not _is_person(kind):
            art = art_for_noun(kind)
            return kind if species_of(kind) or not art else art.words[0]
        mixed = word_lists("groups").get(kind, (kind,)) if member.count != 1 else (kind,)
        one = mixed[index % len(mixed)]
        return self._animal_of_family(member, one) or (one if person_traits(one) else "adult")

    def _is_sibling(self, member: CastMember) -> bool:
        siblings = (word for word in self.words if word.lemma in ("sister", "brother", "twin"))
        return any(member.id in characters_at(word) for word in siblings)

    def _animal_of_family(self, member: CastMember, kind: str) -> str | None:
        person = person_traits(kind)
        if person and person.relative and (owner := next(self._owners(member), None)):
            animal = self.hero_animal if owner is self.members[0] else owner.kind
            return animal if animal and _is_animal(animal) else None
        is_close = (person and person.relative) or kind in word_set("people", "companions")
        return self.hero_animal if is_close and self.is_about_animals else None

    def _owners(self, member: CastMember) -> Iterator[CastMember]:
        for word in self.words:
            if (owner := word.child("poss")) and member.id in characters_at(word):
                yield from (other for other in self.members if other.id in characters_at(owner))

    def _animal_of_premise(self) -> str | None:
        """Return "crab" for a hero of no stated kind in a story that was asked to be about a crab."""
        opening = re.findall(r"\w+", (self.story.premise or "").lower())[:4]
        if opening[:1] not in (["a"], ["an"]) or any(member.kind in opening for member in self.members):
            return None
        return next(filter(_is_animal, opening), None)

    def _habitat(self) -> str:
        words = {word.lemma for word in self.words} | title_words(self.story)
        named = next((p for p in word_lists("herds") if p in words or f"{p}er" in words), None)
        return named or next((home for m in self.members if (home := habitat_of(m.kind or ""))), "forest")
