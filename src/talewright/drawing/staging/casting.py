"""From the characters that reading found to a cast that can be drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from talewright.drawing.looks import dress_cast
from talewright.drawing.looks.kinds import person_of, species_of
from talewright.drawing.staging.bodies import Bodies, is_animal, is_person
from talewright.drawing.staging.props import art_for
from talewright.drawing.staging.roles import ORDINALS
from talewright.drawing.staging.words import is_about, listed, lists
from talewright.files.books import ASSET_PREFIX
from talewright.reading.lexicon import noun_class
from talewright.reading.records import CastMember, Reading
from talewright.story import Character, Event, Story, character_id

_UNCOUNTED = 3


@dataclass(frozen=True)
class Company:
    """The cast, and who plays each character of the text."""

    cast: tuple[Character, ...]
    players: dict[str, tuple[Character, ...]]
    """By the way that events name them, the most important first. A group has several."""
    extras: dict[str, CastMember]
    """Those who are drawn, if at all, as things are: the cows in a field, the wind."""

    @property
    def hero(self) -> Character | None:
        return next((players[0] for players in self.players.values()), next(iter(self.cast), None))

    def recast(self, event: Event) -> Iterator[Event]:
        """Yield the event in terms of the story's cast: once for each member of a group that does it."""
        for subject in self._names(event.subject):
            yield event.replace(
                subject=subject, object=self._names(event.object)[0], modifier=self._names(event.modifier)[0]
            )

    def _names(self, reference: str | None) -> Sequence[str | None]:
        if reference is None or not reference.startswith("@"):
            return [reference]
        if extra := self.extras.get(reference):
            return [extra.kind or extra.name]
        return [f"@{player.id}" for player in self.players.get(reference, ())] or [reference]


def cast_story(story: Story, reading: Reading, seed: int) -> Company:
    """Keep the story's cast, and add those who are seen in its text."""
    # Books made with one seed should not all have the same hero; but no letter of a name may decide a look.
    return _Casting(story, reading).company(seed + 1000 * len(reading.sentences))


class _Casting:
    def __init__(self, story: Story, reading: Reading) -> None:
        self.story, self.reading = story, reading
        mentions = [mention for sentence in reading.sentences for mention in sentence.mentions]
        seen = {mention.character for mention in mentions if mention.present}
        seen.update(who for sentence in reading.sentences for who in sentence.speakers)
        self.called_by_name = {mention.character for mention in mentions if mention.form == "name"}
        self.parts = {f"@{member.id}": member for member in reading.cast if member.id in seen}
        self.parts |= dict(_walk_ons(reading))
        self.bodies = Bodies(story, reading, list(self.parts.values()))
        self.cast = {character.id: character for character in story.cast}
        self.kinds = {character.id: character.kind for character in story.cast}
        """Each one's own kind, while `cast` holds the kind that they are dressed as."""
        self.ids: dict[str, list[str]] = {}

    def company(self, seed: int) -> Company:
        given = {character.id for character in self.story.cast}
        self._give_the_lead_to_a_drawing()
        # Individuals go first, so that a group can turn out to be some of them.
        for reference, member in sorted(self.parts.items(), key=lambda part: part[1].count != 1):
            if reference in self.ids:
                continue
            if reference.startswith("@") and member.id in given:
                self._fill_in(self.cast[member.id], member)
                self.ids[reference] = [member.id]
            elif ids := self._players(member):
                self.ids[reference] = ids

        parts = [reference for reference in self.parts if reference in self.ids]
        order = dict.fromkeys(
            [*(c.id for c in self.story.cast), *(id for part in parts for id in self.ids[part])]
        )
        dressed = dress_cast([self.cast[id] for id in order], seed)
        cast = {character.id: character.replace(kind=self.kinds[character.id]) for character in dressed}
        return Company(
            tuple(cast.values()),
            {part: tuple(cast[id] for id in self.ids[part]) for part in parts},
            {f"@{m.id}": m for m in self.reading.cast if f"@{m.id}" not in self.ids and m.id not in given},
        )

    def _give_the_lead_to_a_drawing(self) -> None:
        """Let a drawing of no stated kind, which the text never names, play a hero who has no name."""
        drawing = drawing_in(self.story.cast)
        if drawing is None or drawing.kind or drawing.id in self.called_by_name or not self.parts:
            return
        reference, hero = next(iter(self.parts.items()))
        person = person_of(hero.kind or "")
        if hero.count == 1 and not (hero.named or hero.id in self.cast or (person and person.relative)):
            self.ids[reference] = [drawing.id]

    def _players(self, member: CastMember) -> list[str]:
        kind = member.kind or member.name
        wanted = min(member.count or len(lists("groups").get(kind, range(_UNCOUNTED))), len(ORDINALS))
        ids = self._already_cast(member)[:wanted]
        if (not ids and not self._matters(member)) or (member.count is None and len(ids) > 1):
            return ids
        for place in range(len(ids), wanted):
            character = member.character
            if member.count != 1 or character.id in self.cast:
                name = f"{ORDINALS[place]} {'person' if kind in ('people', 'crowd') else kind}"
                taken = {*self.cast, *(other.id for other in self.reading.cast)}
                character = Character(id=character_id(name, taken), name=f"the {name}", kind=member.kind)
            self._fill_in(character, member, place)
            ids.append(character.id)
        return ids

    def _fill_in(self, character: Character, member: CastMember, place: int = 0) -> None:
        if character.art != "doll" or {"age", "top"} <= character.look.keys():
            return
        self.kinds[character.id] = character.kind or member.kind
        is_new = character.id not in self.cast
        self.cast[character.id] = self.bodies.stand_in(character, member, place, is_new=is_new)

    def _already_cast(self, member: CastMember) -> list[str]:
        """Return those whom an unnamed character or group must be: "two sisters" are Asha and Nila."""
        if member.named:
            return []
        given = [each.id for each in self.story.cast if _could_be(each, member)]
        unnamed = [id for id in given if id not in self.called_by_name]
        if member.count == 1:
            if place := next(
                (
                    n
                    for n, word in enumerate(ORDINALS, 1)
                    if word in (*member.name.split(), *member.profile.described)
                ),
                0,
            ):
                return unnamed[place - 1 : place]
            is_busy = {id for ids in self.ids.values() for id in ids}
            return [id for id in unnamed if id not in is_busy and f"@{id}" not in self.parts]
        kin = lists("groups").get(member.kind or "", ()) if member.kind in listed("people", "kin") else ()
        if member.kind == "animal":
            return [id for id, kind in self.kinds.items() if kind == "animal" or is_animal(kind or "")]
        alike = [
            id
            for id, kind in self.kinds.items()
            if kind in kin or (kind == member.kind and (member.count or id.startswith(ORDINALS)))
        ]
        return list(dict.fromkeys([*alike, *(given if member.count else unnamed)]))

    def _matters(self, member: CastMember) -> bool:
        kind = member.kind
        if kind is None:
            return member.named or "narrator" in member.name or member.id in self.bodies.speakers
        if is_person(kind) or kind == "animal":
            return True
        can_be_drawn = species_of(kind) or art_for(kind) or noun_class(kind) in ("animal", None)
        recurs = member.count == 1 and (
            len(self.bodies.pages_of(member)) > 1 or member is self.bodies.members[0]
        )
        return bool(can_be_drawn) and (member.named or recurs or self.bodies.is_somebody(member))


def drawing_in(cast: Sequence[Character]) -> Character | None:
    """Return the first of the cast who is a picture of the user's own. They are on every page."""
    return next((character for character in cast if character.art.startswith(ASSET_PREFIX)), None)


def taking_part(events: Sequence[Event]) -> set[str | None]:
    """Return whoever does something, is met, or is "with" someone who does."""
    doers = {event.subject for event in events if event.verb != "be"}
    met = {event.object for event in events if is_about("meeting", event)}
    return doers | met | {event.modifier for event in events if event.preposition == "with"}


def _walk_ons(reading: Reading) -> Iterator[tuple[str, CastMember]]:
    """Yield the people who act on a page, as "some boys" do, though reading does not follow them."""
    for sentence in reading.sentences:
        events = [event for event in sentence.events if event.mode == "happens" and not event.negated]
        active = taking_part(events)
        for pronoun, kind in (("she", "girl"), ("he", "boy")):
            if pronoun in active and not reading.cast:
                yield (
                    pronoun,
                    CastMember(id=kind, name=f"the {kind}", kind=kind, pronouns=pronoun, named=False),
                )
        for thing in sentence.things:
            if thing.present and thing.name in active and (is_person(thing.noun) or thing.noun == "animal"):
                count = None if thing.noun in listed("people", "collective") else thing.count
                name = f"the {thing.noun}"
                yield (
                    thing.name,
                    CastMember(id=character_id(name), name=name, kind=thing.noun, count=count, named=False),
                )


def _could_be(character: Character, member: CastMember) -> bool:
    if character.kind == member.kind:
        return True
    one, other = person_of(character.kind or "person"), person_of(member.kind or "person")
    if one is None or other is None or other.look:
        return False
    pronouns = {character.pronouns or one.pronouns, other.pronouns} - {None}
    return len(pronouns) < 2 and len({one.age or "child", other.age} - {None}) < 2
