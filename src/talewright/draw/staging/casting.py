"""From the characters that reading found to a cast that can be drawn."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from talewright.draw.art import BUILTIN_PREFIX
from talewright.draw.looks import dress_cast, look_from_words
from talewright.draw.looks.kinds import person_of, species_in_name, species_of, title_of
from talewright.draw.staging.grammar import characters_at, words_in
from talewright.draw.staging.props import art_for, is_alive
from talewright.draw.staging.setting import habitat_of
from talewright.draw.staging.words import is_about, lists
from talewright.read.lexicon import noun_class
from talewright.read.records import CastMember, Reading
from talewright.story import Character, Event, Story, character_id

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
_UNCOUNTED = 3
_COUPLES = {"parent": ("mother", "father"), "grandparent": ("grandmother", "grandfather")}
_MIXED = {
    "family": ("mother", "father", "child"),
    "people": ("woman", "man", "woman"),
    "person": ("woman", "man", "woman"),
    "crowd": ("woman", "man", "child"),
}
_COMPANIONS = ("friend", "best friend", "classmate", "teacher", "neighbour", "neighbor", "child")


@dataclass
class Company:
    """The cast, and who plays each character of the reading."""

    cast: tuple[Character, ...] = ()
    players: dict[str, tuple[Character, ...]] = field(default_factory=dict)
    """By the reading's id, the most important first. A group has several."""
    extras: dict[str, CastMember] = field(default_factory=dict)
    """Those who are drawn, if at all, as things are: the cows in a field, the wind."""

    def recast(self, event: Event) -> Iterator[Event]:
        """Yield the event in terms of the story's cast: once for each member of a group that does it."""
        for subject in self._names(event.subject):
            yield event.replace(
                subject=subject, object=self._names(event.object)[0], modifier=self._names(event.modifier)[0]
            )

    def _names(self, reference: str | None) -> Sequence[str | None]:
        if reference is None or not reference.startswith("@"):
            return [reference]
        if extra := self.extras.get(reference[1:]):
            return [extra.kind or extra.name]
        return [f"@{player.id}" for player in self.players.get(reference[1:], ())] or [reference[1:]]


def cast_story(story: Story, reading: Reading, seed: int, *, closed: bool = False) -> Company:
    """Keep the story's cast and add those who are seen in its text; if closed, add nobody."""
    return _Casting(story, reading).company(seed, closed)


class _Casting:
    def __init__(self, story: Story, reading: Reading) -> None:
        self.story, self.reading = story, reading
        self.events = [event for sentence in reading.sentences for event in sentence.events]
        self.speakers = {who for sentence in reading.sentences for who in sentence.speakers}
        self.mentioned = self.speakers | {
            mention.character for sentence in reading.sentences for mention in sentence.mentions
        }
        self.seen = self.speakers | {
            mention.character
            for sentence in reading.sentences
            for mention in sentence.mentions
            if mention.present
        }
        self.members = [member for member in reading.cast if member.id in self.seen]
        self.cast = {character.id: character for character in story.cast}
        self.kinds: dict[str, str | None] = {}
        """What to draw each new character as, where that is not their own kind."""
        self.ids: dict[str, list[str]] = {}

    def company(self, seed: int, closed: bool) -> Company:
        extras = {member.id: member for member in self.reading.cast if member.id not in self.cast}
        # Individuals go first, so that a group can turn out to be some of them.
        for member in sorted(self.members, key=lambda member: member.count != 1):
            if member.id in self.cast:
                self._complete(member.id, member)
                self.ids[member.id] = [member.id]
            elif ids := self._players(member, closed):
                self.ids[member.id] = ids
                del extras[member.id]

        order = [*(c.id for c in self.story.cast), *(i for m in self.members for i in self.ids.get(m.id, ()))]
        cast = [self.cast[id] for id in dict.fromkeys(order)]
        stand_ins = [each.replace(kind=self.kinds.get(each.id, each.kind)) for each in cast]
        dressed = {
            each.id: drawn.replace(kind=each.kind)
            for each, drawn in zip(cast, dress_cast(stand_ins, seed), strict=True)
        }
        players = {
            m.id: tuple(dressed[id] for id in self.ids[m.id]) for m in self.members if m.id in self.ids
        }
        return Company(tuple(dressed.values()), players, extras)

    def _players(self, member: CastMember, closed: bool) -> list[str]:
        kind = member.kind or ""
        wanted = min(
            member.count or (2 if kind in _COUPLES or kind == "twin" else _UNCOUNTED), len(_ORDINALS)
        )
        ids = self._already_cast(member)[:wanted]
        if closed or (not ids and not self._matters(member)):
            return ids
        if member.count is None and len(ids) > 1:
            return ids
        for place in range(len(ids), wanted):
            character = member.character
            if member.count != 1:
                name = f"the {_ORDINALS[place]} {kind or member.name}"
                taken = {*self.cast, *(other.id for other in self.reading.cast)}
                character = Character(id=character_id(name[4:], taken), name=name, kind=member.kind)
            self.cast[character.id] = character
            self._complete(character.id, member, place)
            ids.append(character.id)
        return ids

    def _already_cast(self, member: CastMember) -> list[str]:
        """Return those whom an unnamed character or group must be: "two sisters" are Asha and Nila."""
        if member.named:
            return []
        taken = {id for ids in self.ids.values() for id in ids}
        silent = [each for each in self.story.cast if each.id not in self.mentioned and each.id not in taken]
        if member.count == 1:
            return [each.id for each in silent if _could_be(each, member)]
        alike = [each for each in self.cast.values() if each.kind == member.kind]
        ordinal = [each for each in alike if member.count or any(word in each.name for word in _ORDINALS)]
        given = [
            each for each in self.story.cast if _could_be(each, member) and (member.count or each in silent)
        ]
        return list(dict.fromkeys(each.id for each in (*ordinal, *given)))

    def _matters(self, member: CastMember) -> bool:
        kind = member.kind or ""
        if not kind or _is_person(kind) or kind == "animal":
            return True
        can_be_drawn = species_of(kind) or art_for(kind) or noun_class(kind) in ("animal", None)
        pages = {s.page for s in self.reading.sentences if any(m.character == member.id for m in s.mentions)}
        recurs = member.count == 1 and len(pages) > 1
        return bool(can_be_drawn) and (member.named or recurs or self._is_somebody(member))

    def _is_somebody(self, member: CastMember) -> bool:
        """Whether an animal is a person of the story, rather than somebody's pet or beast."""
        done = (event for event in self.events if event.subject == f"@{member.id}")
        if member.id in self.speakers or any(is_about("human", event) for event in done):
            return True
        if any(
            event.verb == "ride" and f"@{member.id}" in (event.object, event.modifier)
            for event in self.events
        ):
            return False
        return member is self.members[0] or (member.count == 1 and self._hero_animal() is not None)

    def _complete(self, id: str, member: CastMember, place: int = 0) -> None:
        """Add what the text says of a character to what is set, and choose what to draw them as."""
        character = self.cast[id]
        if character.art != "doll" or "top" in character.look and "age" in character.look:
            return
        kind = character.kind or member.kind
        drawn = self._drawn_as(member, kind, place)
        described = look_from_words(
            phrase for phrase in member.profile.described if not self._changes_hands(phrase)
        )
        if _is_person(drawn or "person"):
            described.pop("colour", None)
            described.pop("size", None)
        elif (role := person_of(kind or "") or person_of(title_of(character.name) or "")) and role.age:
            described["age"] = role.age
        art = art_for(drawn) if drawn and not _is_person(drawn) else None
        is_new = all(id != given.id for given in self.story.cast)
        if art and is_new and is_alive(art) and not self._is_somebody(member) and kind == drawn:
            character = character.replace(art=BUILTIN_PREFIX + art.name)
        if art and not species_of(drawn or ""):
            described = {key: value for key, value in described.items() if key == "colour"}
        pronouns = character.pronouns or (member.pronouns if member.count == 1 else None)
        self.cast[id] = character.replace(kind=kind, pronouns=pronouns, look=described | character.look)
        self.kinds[id] = drawn

    def _drawn_as(self, member: CastMember, kind: str | None, place: int) -> str | None:
        if kind is None:
            return species_in_name(member.name) or self._animal_of_premise(member)
        if kind == "animal":
            herds = lists("herds")
            herd = herds.get(self._habitat(), herds["forest"])
            unused = [
                animal for animal in herd if all(other.kind != animal for other in self.members)
            ] or herd
            return unused[place % len(unused)]
        mixed = (_COUPLES | _MIXED).get(kind) if member.count != 1 else None
        one = mixed[place % len(mixed)] if mixed else kind
        if not _is_person(one):
            art = art_for(one)
            return one if species_of(one) or not art else art.words[0]
        return self._animal_of_family(member, one) or (one if person_of(one) else "adult")

    def _animal_of_family(self, member: CastMember, kind: str) -> str | None:
        """Return "bear" for a bear's mother."""
        person = person_of(kind)
        if not (person and person.relative) and kind not in _COMPANIONS:
            return None
        owner = next(self._owners(member), None)
        if owner and person and person.relative:
            return owner.kind if owner.kind and not _is_person(owner.kind) else None
        humans = [other for other in self.members if other.kind and _is_person(other.kind)]
        is_a_human_home = any(other.kind in ("baby", "girl", "boy", "man", "woman") for other in humans)
        return None if is_a_human_home else self._hero_animal()

    def _owners(self, member: CastMember) -> Iterator[CastMember]:
        for sentence in self.reading.sentences:
            for word in words_in(sentence):
                if (owner := word.child("poss")) and member.id in characters_at(word):
                    yield from (other for other in self.members if other.id in characters_at(owner))

    def _hero_animal(self) -> str | None:
        hero = self.members[0]
        kind = hero.kind or species_in_name(hero.name) or self._animal_of_premise(hero)
        return kind if kind and _is_animal(kind) else None

    def _animal_of_premise(self, member: CastMember) -> str | None:
        """Return "crab" for a hero of no stated kind in a story that was asked to be about a crab."""
        if member is not self.members[0]:
            return None
        opening = re.findall(r"\w+", (self.story.premise or "").lower())[:4]
        is_free = all(other.kind not in opening for other in self.members) and opening[:1] in (
            ["a"],
            ["an"],
            ["the"],
        )
        return next((word for word in opening if is_free and _is_animal(word)), None)

    def _habitat(self) -> str:
        text = " ".join([self.story.premise or "", *(page.text for page in self.story.pages)]).lower()
        named = next((place for place in lists("herds") if place in text), None)
        return named or next((home for m in self.members if (home := habitat_of(m.kind or ""))), "forest")

    def _changes_hands(self, phrase: str) -> bool:
        """Whether something worn is lost, sought or bought, so that it cannot be on every page."""
        noun = phrase.rpartition(" ")[2]
        return any(
            noun in (event.object, event.modifier) and is_about("seeking", event) for event in self.events
        )


def _is_person(kind: str) -> bool:
    if species_of(kind) or art_for(kind):
        return False
    return (
        bool(person_of(kind)) or kind in _MIXED or noun_class(kind.rpartition(" ")[2]) in ("person", "group")
    )


def _is_animal(kind: str) -> bool:
    art = art_for(kind)
    return bool(species_of(kind) or (art and is_alive(art)))


def _could_be(character: Character, member: CastMember) -> bool:
    if character.kind == member.kind:
        return True
    one, other = person_of(character.kind or "person"), person_of(member.kind or "person")
    if one is None or other is None:
        return False
    pronouns = {character.pronouns or one.pronouns, other.pronouns} - {None}
    return len(pronouns) < 2 and len({one.age or "child", other.age} - {None}) < 2
