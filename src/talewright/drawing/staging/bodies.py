"""What to draw a character as, where their kind does not say it: a bear's mother is a bear."""

import re
from collections.abc import Iterator, Sequence

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.looks import look_from_words
from talewright.drawing.looks.kinds import person_of, species_in_name, species_of, title_of
from talewright.drawing.staging.grammar import characters_at, words_in
from talewright.drawing.staging.props import art_for, is_alive, title_words
from talewright.drawing.staging.setting import habitat_of
from talewright.drawing.staging.words import is_about, listed, lists
from talewright.reading.lexicon import noun_class
from talewright.reading.records import CastMember, Reading
from talewright.story import Character, Story


def is_person(kind: str) -> bool:
    if species_of(kind) or (art_for(kind) and not person_of(kind)):
        return False
    return bool(person_of(kind)) or kind in lists("groups") or noun_class(kind.rpartition(" ")[2]) == "person"


def is_animal(kind: str) -> bool:
    art = art_for(kind)
    return bool(species_of(kind) or (art and is_alive(art)))


class Bodies:
    def __init__(self, story: Story, reading: Reading, members: Sequence[CastMember]) -> None:
        """`members` are those who are seen in the story, the hero first."""
        self.story, self.members, self.sentences = story, members, reading.sentences
        self.events = [event for sentence in reading.sentences for event in sentence.events]
        self.words = [word for sentence in reading.sentences for word in words_in(sentence)]
        self.speakers = {who for sentence in reading.sentences for who in sentence.speakers}
        hero = members[0] if members else None
        kind = hero and (hero.kind or species_in_name(hero.name) or self._animal_of_premise())
        self.hero_animal = kind if kind and is_animal(kind) else None
        self.is_about_animals = self.hero_animal is not None and not any(
            member.kind in listed("people", "plainly_human") for member in members
        )

    def is_somebody(self, member: CastMember) -> bool:
        """Whether an animal or a thing is a person of the story, rather than somebody's pet or beast."""
        own = f"@{member.id}"
        talks = sum(member.id in sentence.speakers for sentence in self.sentences)
        talks = talks or sum(event.subject == own and is_about("human", event) for event in self.events)
        # One line given to a family's dog is more likely a misreading than a talking dog.
        if talks > (self.hero_animal is None and species_of(member.kind or "") in ("dog", "cat")):
            return True
        if any(event.verb == "ride" and own in (event.object, event.modifier) for event in self.events):
            return False
        # In a book with one animal to a page, none of them is a hero.
        has_a_part = member.named or len(self.pages_of(member)) >= min(3, len(self.story.pages) / 3)
        return has_a_part and (member is self.members[0] or (member.count == 1 and self.is_about_animals))

    def pages_of(self, member: CastMember) -> set[int]:
        return {each.page for each in self.sentences if any(m.character == member.id for m in each.mentions)}

    def stand_in(self, character: Character, member: CastMember, place: int, *, is_new: bool) -> Character:
        """Return the character with the look that the text gives them, and a kind that can be dressed."""
        kind = character.kind or member.kind
        drawn = self._drawn_as(member, kind, place)
        look = look_from_words(self._description(member))
        art = art_for(drawn) if drawn and not is_person(drawn) else None
        role = person_of(kind or "") or person_of(title_of(character.name) or "")
        if drawn is None or is_person(drawn):
            look = {key: value for key, value in look.items() if key not in ("colour", "size")}
        elif art and (not species_of(drawn) or (is_new and drawn == kind and not self.is_somebody(member))):
            character = character.replace(art=BUILTIN_PREFIX + art.name)
            look = {key: value for key, value in look.items() if key == "colour"}
        elif role and role.age:
            look["age"] = role.age
        if role and role.age == "child":
            look.pop("age", None)  # "Her old friend".
        pronouns = character.pronouns or (member.pronouns if member.count == 1 else None)
        return character.replace(kind=drawn, pronouns=pronouns, look=look | character.look)

    def _description(self, member: CastMember) -> Iterator[str]:
        is_of_an_age = any(
            word.lower == "old" and word.beside(-1) in ("year", "years") for word in self.words
        )
        for phrase in member.profile.described:
            noun = phrase.rpartition(" ")[2]
            # A hat that is lost, sought or bought cannot be worn on every page.
            changes_hands = any(
                noun in (e.object, e.modifier) and is_about("changing", e) for e in self.events
            )
            if not changes_hands and not (phrase == "old" and is_of_an_age):
                yield phrase

    def _drawn_as(self, member: CastMember, kind: str | None, place: int) -> str | None:
        if kind in ("girl", "boy") and self._is_a_sibling(member):
            return "sister" if kind == "girl" else "brother"  # So that they take after each other.
        if kind is None and not member.named and is_animal(noun := member.name.removeprefix("the ")):
            kind = noun
        if kind is None:
            kinds = [other.kind for other in self.members if other.kind]
            is_one_of_them = member is self.members[0] or (len(kinds) > 1 and all(map(is_animal, kinds)))
            return species_in_name(member.name) or (self.hero_animal if is_one_of_them else None)
        if kind in ("animal", "creature") and member.count != 1:
            herd = lists("herds").get(self._habitat(), lists("herds")["forest"])
            unused = [
                animal for animal in herd if all(other.kind != animal for other in self.members)
            ] or herd
            return unused[place % len(unused)]
        if not is_person(kind):
            art = art_for(kind)
            return kind if species_of(kind) or not art else art.words[0]
        mixed = lists("groups").get(kind, (kind,)) if member.count != 1 else (kind,)
        one = mixed[place % len(mixed)]
        return self._animal_of_family(member, one) or (one if person_of(one) else "adult")

    def _is_a_sibling(self, member: CastMember) -> bool:
        return any(
            w.lemma in ("sister", "brother", "twin") and member.id in characters_at(w) for w in self.words
        )

    def _animal_of_family(self, member: CastMember, kind: str) -> str | None:
        person = person_of(kind)
        if person and person.relative and (owner := next(self._owners(member), None)):
            animal = self.hero_animal if owner is self.members[0] else owner.kind
            return animal if animal and is_animal(animal) else None
        is_close = (person and person.relative) or kind in listed("people", "companions")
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
        return next(filter(is_animal, opening), None)

    def _habitat(self) -> str:
        words = {word.lemma for word in self.words} | title_words(self.story)
        named = next((place for place in lists("herds") if place in words or f"{place}er" in words), None)
        return named or next((home for m in self.members if (home := habitat_of(m.kind or ""))), "forest")
