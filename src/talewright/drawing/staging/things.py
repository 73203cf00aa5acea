"""The things in each picture. A thing keeps its colour, and the backdrop's own things are not doubled."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from talewright.drawing.art import Art, get_art
from talewright.drawing.backgrounds import Backdrop
from talewright.drawing.staging.action import pose_for
from talewright.drawing.staging.casting import Company
from talewright.drawing.staging.grammar import happenings
from talewright.drawing.staging.props import art_for, can_be_ridden, colour_in, is_alive, size_in
from talewright.drawing.staging.roles import Role
from talewright.drawing.staging.sightings import Lookout, Sighting
from talewright.drawing.staging.words import is_about, listed, meanings, verb_forms
from talewright.reading.records import Reading, Sentence, Thing
from talewright.story import Event

_MOST_KINDS, _MOST_OF_A_KIND = 8, 12
_TOY_HEIGHT = 60


class PropTable:
    """Goes through a book in order, remembering what must carry over from page to page."""

    def __init__(self, company: Company, reading: Reading, title: Container[str]) -> None:
        self.lookout = Lookout(company.extras)
        self.last_page: list[Role] = []
        self.mount: Role | None = None
        named = [
            (sentence.page, thing, art)
            for sentence in reading.sentences
            for thing in sentence.things
            if (art := art_for(thing.name))
        ]
        # A kite that is called red on page three was red on page one.
        self.colours = {
            art.name: colour for _, thing, art in named[::-1] if (colour := colour_in(thing.adjectives))
        }
        self.titled = {
            art.name: Role(thing.name, thing.name, art=art) for _, thing, art in named if thing.noun in title
        }
        pages = Counter(name for _, name in {(page, art.name) for page, _, art in named})
        often = max(3, len({sentence.page for sentence in reading.sentences}) * 0.6)
        self.central = {
            name for name, times in pages.items() if times >= (2 if name in self.titled else often)
        }

    def things_on(
        self, sentences: Sequence[Sentence], backdrop: Backdrop, people: Sequence[Role], *, moved: bool
    ) -> list[Role]:
        events = [event for sentence in sentences for event in sentence.events]
        used = {placement.landmark for sentence in sentences for placement in sentence.placements}
        used |= {event.object or "" for event in events if not is_about("regarding", event)}
        if not people:
            used |= {name or "" for event in events for name in (event.subject, event.object)}
        sightings = [
            _as_used(each, sentences, people)
            for each in self.lookout.sightings(sentences)
            if not _is_shown_already(each.art, each.thing, people, events)
            and _belongs(each.art, each.thing, backdrop, is_used=each.key in used)
        ]
        kinds = self._kinds(sightings, backdrop, is_busy=len(sightings) + len(people) > 4)
        kinds.sort(key=lambda roles: used.isdisjoint(roles[0].also))
        things = [role for roles in kinds[:_MOST_KINDS] for role in roles]
        things += self._mounts(things, happenings(sentences))
        things += _tools(things, happenings(sentences))
        kept = [] if moved or not people else list(self._kept(things))[:1]
        if not people and not things:
            kept = [role.again() for role in list(self.titled.values())[:1] or self.last_page[:1]]

        gone = {art.name for e in events if is_about("using_up", e) and (art := art_for(e.object or ""))}
        self.last_page = [role for role in things if role.art_name not in gone]
        self.last_page += [role for role in kept if not people or role.art_name in listed("things", "boats")]
        return things + kept

    def _kinds(self, sightings: Sequence[Sighting], backdrop: Backdrop, *, is_busy: bool) -> list[list[Role]]:
        """Return as many of each kind and colour as the page ever has at once."""
        found: dict[tuple[str, str | None], list[Role]] = {}
        for key, thing, art in sightings:
            if colour := colour_in(thing.adjectives):
                self.colours[art.name] = colour
            colour = self.colours.get(art.name)
            size = _TOY_HEIGHT / art.height if _is_a_toy(art, thing, backdrop) else size_in(thing.adjectives)
            roles = found.setdefault((art.name, colour), [])
            more = _how_many(art, thing, is_busy=is_busy) - len(roles)
            roles += [Role(key, thing.name, art=art, colour=colour, size=size) for _ in range(more)]
            for role in roles:
                role.also |= {key}
                role.owner = role.owner or thing.owner
        return list(found.values())

    def _kept(self, things: Sequence[Role]) -> Iterator[Role]:
        """Yield the thing that the story is about, for one page after the text last names it."""
        for role in self.last_page if len(things) < 2 else ():
            is_wanted = role.art_name in self.central or role.art_name in listed("things", "boats")
            if (
                is_wanted
                and role.art_name not in self.lookout.lost
                and all(t.art is not role.art for t in things)
            ):
                again = role.again()
                again.owner = (
                    role.tie.host.key if role.tie and role.tie.relation in ("held", "worn") else None
                )
                yield again

    def _mounts(self, things: Sequence[Role], events: Sequence[Event]) -> list[Role]:
        """Return what "he pedalled faster" is riding, or else note what could be ridden later."""
        if mount := next((role for role in things if role.art and can_be_ridden(role.art)), None):
            self.mount = mount
            return []
        return (
            [self.mount.again()] if self.mount and any(pose_for(event) == "ride" for event in events) else []
        )


def _as_used(sighting: Sighting, sentences: Sequence[Sentence], people: Sequence[Role]) -> Sighting:
    """Give a branch that is sat on its tree, and a bowl that is swum in its water."""
    guests = {
        each.subject
        for sentence in sentences
        for each in sentence.placements
        if each.landmark == sighting.key and each.relation in ("on", "in", "under")
    }
    if guests and sighting.art.name == "branch":
        return sighting._replace(art=get_art("tree-branch"))
    swimmers = {event.subject for event in happenings(sentences) if event.verb == "swim"}
    swimmers |= {role.key for role in people if role.art_name == "fish"} | {"goldfish", "@goldfish"}
    if sighting.art.name == "bowl" and guests & swimmers:
        return sighting._replace(art=get_art("fishbowl"))
    return sighting


def _tools(things: Sequence[Role], events: Sequence[Event]) -> list[Role]:
    tools = meanings("tools")
    used = {tools[form]: event.subject for event in events for form in verb_forms(event) if form in tools}
    return [
        Role(name, name, art=get_art(name), owner=user)
        for name, user in used.items()
        if all(thing.art_name != name for thing in things)
    ]


def _how_many(art: Art, thing: Thing, *, is_busy: bool) -> int:
    if thing.count:
        return min(thing.count, _MOST_OF_A_KIND)
    if art.category == "clothes" or art.name.endswith("s") or art.name in listed("things", "heaps"):
        return 1
    return 2 if is_busy or max(art.width, art.height) > 100 else 3


def _belongs(art: Art, thing: Thing, backdrop: Backdrop, *, is_used: bool) -> bool:
    """Whether drawing a thing adds to the backdrop, and makes sense in it."""
    if (
        art.name in listed("things", "in_the_sky")
        or thing.count == 0
        or (art.name, thing.count) == ("star", None)
    ):
        return False
    if thing.noun in backdrop.shows or (thing.name in backdrop.cues and art.category != "furniture"):
        return is_used and art.category in ("plant", "furniture") and art.name != "grass"
    if art.habitat == "water" and backdrop.water is None and art.category not in ("animal", "vehicle"):
        return False
    if art.name in listed("things", "places"):
        return is_used and not backdrop.indoor and backdrop.water is None
    if backdrop.indoor or backdrop.medium == "water":
        return art.category not in ("building", "sky") and (art.category != "nature" or art.height < 150)
    return art.name not in ("door", "window")


def _is_shown_already(art: Art, thing: Thing, people: Sequence[Role], events: Sequence[Event]) -> bool:
    """Whether the thing is one of the characters, or is part of how one of them looks."""
    looks = [role.character.look for role in people if role.character]
    if is_alive(art) or art.category in ("creature", "toy"):
        is_one_of_them = any(role.art is art for role in people) or any(
            x.get("species") == art.name for x in looks
        )
        if is_one_of_them and (thing.count == 1 or sum(role.art is art for role in people) > 1):
            return True
    part = "hat" if art.name in listed("things", "hats") else art.name
    if any(look.get(part) not in (None, False, "none") for look in looks):
        return True
    done = [event for event in events if thing.name in (event.object, event.modifier)]
    is_worn = any(is_about("wearing", event) for event in done) or bool(thing.owner and not done)
    is_on_the_body = (art.category == "clothes" and part != "hat") or art.name in ("tooth", "shell", "wheel")
    return is_on_the_body and (is_worn or (art.category != "clothes" and _is_own(art, thing, people)))


def _is_own(art: Art, thing: Thing, people: Sequence[Role]) -> bool:
    """Whether it is a child's own teeth, a cart's own wheels or a crab's own shell."""
    owner = next((role for role in people if thing.owner in role.also), None)
    if art.name != "shell":
        return thing.count != 1
    return owner is not None and owner.character is not None and "skin" not in owner.character.look


def _is_a_toy(art: Art, thing: Thing, backdrop: Backdrop) -> bool:
    is_said = thing.name.startswith(("toy ", "paper ")) or not {"toy", "stuffed"}.isdisjoint(thing.adjectives)
    return art.height > 100 and (
        is_said or (backdrop.indoor and art.category == "vehicle" and art.width > 190)
    )
