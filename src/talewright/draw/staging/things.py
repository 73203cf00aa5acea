"""Which things a page shows. A thing keeps its colour, and a lost one is unseen until it turns up."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from talewright.draw.art import Art
from talewright.draw.backgrounds import Backdrop
from talewright.draw.staging.action import pose_for
from talewright.draw.staging.casting import Company
from talewright.draw.staging.grammar import is_denied, is_unreal, words_in
from talewright.draw.staging.props import art_for, can_be_ridden, colour_in, is_alive, size_in
from talewright.draw.staging.roles import Role
from talewright.draw.staging.words import is_about, listed
from talewright.read.records import Reading, Sentence, Thing
from talewright.story import Event

_MOST_KINDS, _MOST_OF_A_KIND = 7, 12
_TOY_HEIGHT = 60
_POINTING = frozenset(["this", "these", "that", "those"])


class PropTable:
    def __init__(self, company: Company, reading: Reading, title: Container[str]) -> None:
        self.company = company
        self.lost: set[str] = set()
        self.seen: set[str] = set()
        self.last_page: list[Role] = []
        self.mount: Role | None = None
        self.colours: dict[str, str] = {}
        pages = set()
        # A kite that is called red on page three was red on page one.
        for sentence in reversed(reading.sentences):
            for thing in sentence.things:
                if art := art_for(thing.name):
                    pages.add((art.name, sentence.page))
                    if thing.noun in title:
                        pages.add((art.name, -1))
                    if colour := colour_in(thing.adjectives):
                        self.colours[art.name] = colour
        length = 1 + max((sentence.page for sentence in reading.sentences), default=0)
        self.central = {
            name
            for name, times in Counter(name for name, _ in pages).items()
            if times > 2 and ((name, -1) in pages or times > length * 0.4)
        }

    def things_on(
        self, sentences: Sequence[Sentence], backdrop: Backdrop, people: Sequence[Role], *, moved: bool
    ) -> list[Role]:
        events = [event for sentence in sentences for event in sentence.events]
        used = {placement.landmark for sentence in sentences for placement in sentence.placements}
        used |= {
            event.object
            for event in events
            if event.object and event.verb not in ("be", "love", "like", "hate", "start", "miss")
        }
        doers = {event.subject for event in events} | {event.object for event in events}
        unseen = self._follow_losses(sentences)
        found: dict[tuple[str, str | None], list[Role]] = {}
        named = [each for sentence in sentences for each in self._named_in(sentence)]
        for key, thing, art in named:
            if art.name in unseen or _is_shown_already(art, thing, people, events):
                continue
            if not _belongs(art, thing, backdrop, is_used=key in used or (not people and key in doers)):
                continue
            if colour := colour_in(thing.adjectives):
                self.colours[art.name] = colour
            colour = self.colours.get(art.name)
            size = _TOY_HEIGHT / art.height if _is_a_toy(art, thing, backdrop) else size_in(thing.adjectives)
            roles = found.setdefault((art.name, colour), [])
            count = _how_many(art, thing, is_busy=len(named) + len(people) > 4)
            roles += [
                Role(key, thing.name, art=art, colour=colour, size=size) for _ in range(count - len(roles))
            ]
            for role in roles:
                role.also |= {key}
                role.owner = role.owner or thing.owner
        kinds = sorted(found.values(), key=lambda roles: used.isdisjoint(roles[0].also))
        things = [role for roles in kinds[:_MOST_KINDS] for role in roles]
        self.seen.update(role.art_name for role in things)
        things += self._mounts(things, events)
        kept = [] if moved else list(self._kept(things, people, unseen))
        gone = {art.name for e in events if is_about("using_up", e) and (art := art_for(e.object or ""))}
        self.last_page = [role for role in things if role.art_name not in gone]
        self.last_page += [role for role in kept if role.art_name in listed("things", "boats")]
        return things + kept

    def _kept(self, things: Sequence[Role], people: Sequence[Role], unseen: set[str]) -> Iterator[Role]:
        """Yield the thing that the story is about, for one page after the text last names it."""
        for role in self.last_page if people and len(things) < 2 else ():
            is_wanted = role.art_name in self.central or role.art_name in listed("things", "boats")
            if is_wanted and role.art_name not in unseen and all(t.art is not role.art for t in things):
                holder = role.tie.host.key if role.tie and role.tie.relation in ("held", "worn") else None
                yield Role(
                    role.key, role.label, art=role.art, colour=role.colour, size=role.size, owner=holder
                )
                return

    def _mounts(self, things: Sequence[Role], events: Sequence[Event]) -> Iterator[Role]:
        """Yield what "he pedalled faster" is riding, or else note what could be ridden later."""
        if mount := next((role for role in things if role.art and can_be_ridden(role.art)), None):
            self.mount = mount
        elif (mount := self.mount) and any(pose_for(e) == "ride" and e.mode == "happens" for e in events):
            yield Role(mount.key, mount.label, art=mount.art, colour=mount.colour, size=mount.size)

    def _follow_losses(self, sentences: Sequence[Sentence]) -> set[str]:
        """Note what is lost and found, and return what cannot be seen on this page."""
        flying_off = set()
        for sentence in sentences:
            words = {word.lower for word in words_in(sentence)}
            is_a_loss = not words.isdisjoint(listed("things", "loss")) or any(
                is_about("seeking", event) or (event.negated and event.verb == "find")
                for event in sentence.events
            )
            is_hearsay = not words.isdisjoint(("if", "whether", "where", "said"))
            for thing in sentence.things:
                word, art = words_in(sentence)[thing.token], art_for(thing.name)
                if art is None or (word.dep == "pobj" and word.head.lower != "for"):
                    continue
                if is_a_loss and (thing.owner or art.name in self.seen or not thing.present):
                    self.lost.add(art.name)
                    if art.habitat == "air" and words & {"lost", "loses"}:
                        flying_off.add(art.name)
                elif thing.present and not is_hearsay:
                    self.lost.discard(art.name)
            self.lost -= {art.name for place in sentence.placements if (art := art_for(place.landmark))}
        return self.lost - flying_off

    def _named_in(self, sentence: Sentence) -> Iterator[tuple[str, Thing, Art]]:
        for thing in sentence.things:
            art = art_for(thing.name)
            if art and (thing.present or (thing.in_speech and self._is_at_hand(thing, art, sentence))):
                yield thing.name, thing, art
        for mention in sentence.mentions:
            extra = self.company.extras.get(f"@{mention.character}")
            if extra and extra.kind and mention.present and (art := art_for(extra.kind)):
                thing = Thing(
                    noun=extra.kind, name=extra.kind, count=extra.count, adjectives=extra.profile.described
                )
                yield f"@{extra.id}", thing, art

    def _is_at_hand(self, thing: Thing, art: Art, sentence: Sentence) -> bool:
        """Whether something that is only spoken of is there to be seen: "Look at this shell!"."""
        word = words_in(sentence)[thing.token]
        if is_denied(word) or any(above.lower in ("like", "as", "where") for above in word.ancestors()):
            return False
        article = word.child("det", "poss")
        if article and (
            article.lower in _POINTING or (art.name in self.seen and article.lower not in ("a", "an"))
        ):
            return True
        verb = next((above for above in word.ancestors() if above.is_verb), None)
        if verb is None:  # "A shell!"
            return True
        is_shown = verb.lemma in listed("verbs", "showing") or "here" in (verb.beside(-1), verb.beside(1))
        return is_shown and verb.tag != "VBD" and not is_unreal(word) and word.head.lower != "for"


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
    return art.holdable or (art.habitat != "wall" and art.name != "door") or art.name == "web"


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
