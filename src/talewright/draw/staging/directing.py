"""Who and what is on each page, and what they are doing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from talewright.draw.art import Art
from talewright.draw.backgrounds import BACKDROPS, Backdrop
from talewright.draw.staging.action import act_out
from talewright.draw.staging.casting import Company
from talewright.draw.staging.feelings import GLAD, LINGERS, feelings_on, is_troubled
from talewright.draw.staging.props import art_for, colour_in, is_alive, size_in
from talewright.draw.staging.roles import Role
from talewright.draw.staging.setting import Setting
from talewright.draw.staging.words import listed
from talewright.read.records import Reading, Sentence, Thing

_MOST_CHARACTERS, _MOST_KINDS_OF_THING, _MOST_OF_A_KIND = 8, 7, 12
_UNCOUNTED = 3
_TOY_HEIGHT = 60
_JOYFUL_POSES = ("dance", "cheer", "hug", "wave", "jump")


@dataclass
class Director:
    """Goes through a book in order, remembering what must carry over from page to page."""

    company: Company
    reading: Reading
    place: str | None = None
    on_stage: list[str] = field(default_factory=list)
    feelings: dict[str, str] = field(default_factory=dict)
    colours: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A kite that is called red on page three was red on page one.
        for sentence in reversed(self.reading.sentences):
            for thing in sentence.things:
                if (art := art_for(thing.name)) and (colour := colour_in(thing.adjectives)):
                    self.colours[art.name] = colour

    def direct(self, page: int, setting: Setting, *, is_last: bool) -> list[Role]:
        """Return the page's roles, the most important first."""
        sentences = self.reading.on_page(page)
        backdrop = BACKDROPS[setting.place]
        things = self._things(sentences, backdrop)
        ids = self._who(sentences, things, moved=setting.place != self.place)
        characters = self._characters(ids, things)
        roles = act_out(characters + things, sentences, backdrop)
        self._give_faces(roles, sentences, is_last)
        self.place, self.on_stage = setting.place, ids
        return roles

    def _who(self, sentences: Sequence[Sentence], things: Sequence[Role], *, moved: bool) -> list[str]:
        weight: Counter[str] = Counter()
        for sentence in sentences:
            weight.update(sentence.speakers * 2)
            weight.update(mention.character for mention in sentence.mentions if mention.present)
            doers = (event.subject or "" for event in sentence.events if event.mode != "said")
            weight.update(doer[1:] for doer in doers if doer[1:] in weight)
        players = self.company.players
        ids = sorted((id for id in players if id in weight), key=lambda id: -weight[id])
        if len(ids) == 1 and not moved and _talks_to_someone(sentences):
            ids += [id for id in self.on_stage if id not in ids][:1]
        if not ids and not any(thing.art and is_alive(thing.art) for thing in things):
            ids = self.on_stage[:2] or list(players)[:1]
        return ids

    def _characters(self, ids: Sequence[str], things: Sequence[Role]) -> list[Role]:
        players = self.company.players
        parts = [(id, player) for id in ids for player in players[id]]
        if not parts and not players:
            # The text is not understood, or names nobody: those given for it are all that is known.
            parts = [(player.id, player) for player in self.company.cast[:3]]
        # Everyone who is mentioned gets a place before a group gets its third.
        parts.sort(key=lambda part: part[1] in players.get(part[0], ())[2:])
        roles: dict[str, Role] = {}
        for id, player in parts:
            role = roles.setdefault(player.id, Role.of(player, f"@{id}"))
            role.also |= {f"@{id}"}
        return list(roles.values())[:_MOST_CHARACTERS]

    def _things(self, sentences: Sequence[Sentence], backdrop: Backdrop) -> list[Role]:
        landmarks = {placement.landmark for sentence in sentences for placement in sentence.placements}
        handled = {event.object for sentence in sentences for event in sentence.events}
        found: dict[tuple[str, str | None], list[Role]] = {}
        for key, thing in self._named_things(sentences):
            art = art_for(thing.name)
            if art is None or not _belongs(
                art, thing, backdrop, is_needed=key in landmarks or key in handled
            ):
                continue
            if colour := colour_in(thing.adjectives):
                self.colours[art.name] = colour
            colour = self.colours.get(art.name)
            size = _TOY_HEIGHT / art.height if _is_a_toy(art, thing, backdrop) else size_in(thing.adjectives)
            count = min(thing.count or (_UNCOUNTED if art.width < 130 else 2), _MOST_OF_A_KIND)
            count = 1 if art.category == "clothes" and not thing.count else count
            roles = found.setdefault((art.name, colour), [])
            roles += [
                Role(key, thing.name, art=art, colour=colour, size=size) for _ in range(count - len(roles))
            ]
            for role in roles:
                role.also |= {key}
        kinds = sorted(
            found.values(), key=lambda roles: not any(role.also & (handled | landmarks) for role in roles)
        )
        return [role for roles in kinds[:_MOST_KINDS_OF_THING] for role in roles]

    def _named_things(self, sentences: Sequence[Sentence]) -> Iterator[tuple[str, Thing]]:
        for sentence in sentences:
            yield from ((thing.name, thing) for thing in sentence.things if thing.present)
            for mention in sentence.mentions:
                extra = self.company.extras.get(mention.character)
                if extra and extra.kind and mention.present:
                    thing = Thing(
                        noun=extra.kind,
                        name=extra.kind,
                        count=extra.count,
                        adjectives=extra.profile.described,
                    )
                    yield f"@{extra.id}", thing

    def _give_faces(self, roles: Sequence[Role], sentences: Sequence[Sentence], is_last: bool) -> None:
        stated, troubled = feelings_on(sentences), is_troubled(sentences)
        for role in roles:
            if role.character is None:
                continue
            ids = [key[1:] for key in sorted(role.also)]
            feeling = next((stated[id] for id in ids if id in stated), None)
            earlier = next((LINGERS.get(self.feelings[id]) for id in ids if id in self.feelings), None)
            has_turned = (
                is_last or role.pose in _JOYFUL_POSES or any(each in GLAD for each in stated.values())
            )
            if role.pose in ("sleep", "cry", "fall"):
                feeling = None if role.pose != "cry" or feeling not in GLAD else feeling
                role.pose = "stand" if feeling else role.pose
            elif feeling is None and troubled and role.pose not in _JOYFUL_POSES:
                feeling = earlier or ("sad" if role is roles[0] and not is_last else "neutral")
            elif feeling is None and earlier and not has_turned:
                feeling = earlier if earlier == "sad" else "neutral"
            elif feeling is None and role.is_doll:
                feeling = "neutral" if role.pose == "think" else "happy"
            role.expression = feeling
            if (
                role.pose in (None, "stand")
                and role.is_doll
                and not any(r.tie and r.tie.host is role for r in roles)
            ):
                role.pose = {"laughing": "cheer", "crying": "cry"}.get(feeling or "", "stand")
        self.feelings = stated


def _talks_to_someone(sentences: Sequence[Sentence]) -> bool:
    spoken = any(sentence.speakers for sentence in sentences)
    return spoken and not any(event.verb in ("think", "wonder") for s in sentences for event in s.events)


def _belongs(art: Art, thing: Thing, backdrop: Backdrop, *, is_needed: bool) -> bool:
    """Whether drawing a thing adds to the backdrop, and makes sense in it."""
    if art.name in listed("things", "in_the_sky") or thing.count == 0:
        return False
    if thing.noun in backdrop.shows or thing.name in backdrop.cues and art.category != "furniture":
        return is_needed and art.category in ("plant", "furniture")
    if backdrop.indoor or backdrop.medium == "water":
        return art.category not in ("building", "sky") and (art.category != "nature" or art.height < 150)
    return art.habitat != "wall" and art.name != "door" or art.holdable


def _is_a_toy(art: Art, thing: Thing, backdrop: Backdrop) -> bool:
    is_said = thing.name.startswith(("toy ", "paper ")) or not {"toy", "stuffed"}.isdisjoint(thing.adjectives)
    return art.height > 100 and (
        is_said or (backdrop.indoor and art.category == "vehicle" and art.width > 190)
    )
