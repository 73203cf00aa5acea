"""Turns a page's events into poses and links: who holds, rides, hugs and faces what."""

from collections.abc import Sequence

from talewright.drawing.backgrounds.backdrop import Backdrop
from talewright.drawing.expressions import PERCHED_BIRDS
from talewright.drawing.staging.grammar import visible_events
from talewright.drawing.staging.specs import FigureSpec, Link, Relation
from talewright.drawing.staging.vocabulary import (
    art_for_noun,
    can_be_ridden,
    has_verb_class,
    verb_forms,
    word_index,
    word_lists,
    word_set,
)
from talewright.reading.records import Placement, Sentence
from talewright.story import Event

_MAX_HELD_HEIGHT = 125
_CANNOT_HOLD = ("sleep", "swim", "cry", "fall", "climb")
_CAN_HOLD = ("walk", "run", "ride", "sit", "eat", "kneel", "hug", "dance", "talk")


def apply_actions(
    specs: list[FigureSpec], sentences: Sequence[Sentence], backdrop: Backdrop
) -> list[FigureSpec]:
    """Set the specs' poses and links. Return them with any that the action needs, such as a bed."""
    return _ActionResolver(specs, sentences, backdrop).resolve()


def pose_for(event: Event) -> str | None:
    if event.verb == "play":
        art = art_for_noun(event.object or event.modifier or "")
        if art is None or "ball" in art.name or art.name == "kite":
            return "run"
        return "dance" if art.category == "instrument" else "sit"
    if event.verb == "reach" and event.object:
        art = art_for_noun(event.object)
        return "reach" if art and art.holdable else "walk"
    if event.verb == "climb" and event.preposition in ("into", "in", "onto"):
        return "sit"
    poses = word_index("poses")
    return next((poses[form] for form in verb_forms(event) if form in poses), None)


def medium_of(spec: FigureSpec, backdrop: Backdrop, *, flies: bool = False) -> str:
    """Return where a figure is: "ground", "air", "water", "sky" or "wall"."""
    habitat = spec.art.habitat if spec.art else "ground"
    if backdrop.medium == "water":
        floats = habitat in ("water", "air") and not spec.art_in("rooted")
        return "water" if floats or spec.is_doll or spec.pose == "swim" else "ground"
    if habitat == "water" or spec.pose == "swim":
        return "water" if backdrop.water and spec.size > 0.5 else "ground"
    if habitat == "air":
        has_landed = spec.pose in ("sit", "sleep", "eat", "walk") or spec.art_name in PERCHED_BIRDS
        return "air" if flies or not has_landed else "ground"
    return "air" if flies and habitat == "ground" else habitat


class _ActionResolver:
    def __init__(self, specs: list[FigureSpec], sentences: Sequence[Sentence], backdrop: Backdrop) -> None:
        self.specs, self.sentences, self.backdrop = specs, sentences, backdrop
        self.events = visible_events(sentences)
        self.out_of_reach: set[FigureSpec] = set()
        self.hugged: set[FigureSpec] = set()

    def resolve(self) -> list[FigureSpec]:
        for spec in self.specs:
            self._set_pose(spec)
        # The picture shows how things end up, so later words come first.
        for sentence in reversed(self.sentences):
            events = [event for event in reversed(sentence.events) if event in self.events]
            for event in events:
                self._link_rider(event)
            for placement in reversed(sentence.placements):
                self._link_placement(placement, sentence)
            for event in events:
                self._set_facing(event)
                self._link_objects(event)
        for spec in list(self.specs):
            self._link_to_owner(spec)
        for spec in list(self.specs):
            self._finalise(spec)
        return self.specs

    def _specs_named(self, reference: str | None) -> list[FigureSpec]:
        return [spec for spec in self.specs if reference in spec.references]

    def _events_of(self, spec: FigureSpec) -> list[Event]:
        return [event for event in self.events if event.subject in spec.references]

    def _held_by(self, holder: FigureSpec) -> list[FigureSpec]:
        return [spec for spec in self.specs if spec.link == ("held", holder)]

    def _set_pose(self, spec: FigureSpec) -> None:
        if not (spec.character or spec.is_creature):
            return
        done = self._events_of(spec)
        speaks = any(f"@{who}" in spec.references for sentence in self.sentences for who in sentence.speakers)
        woke = max((index for index, event in enumerate(done) if event.verb in ("wake", "awake")), default=0)
        poses = {pose_for(event) for event in done[woke:] if not (speaks and event.verb == "cry")}
        if speaks:
            poses = poses - {"walk", "think", "carry"} | {"talk"}
        default = "stand" if spec.is_doll else None
        spec.pose = next((pose for pose in word_lists("poses") if pose in poses), default)

    def _link_rider(self, event: Event) -> None:
        pose = pose_for(event)
        if pose not in ("ride", "climb") and not (event.preposition == "by" and pose == "walk"):
            return
        is_implied = pose == "ride" and not event.object
        unnamed = [spec for spec in self.specs if is_implied and spec.art and _riding_relation(spec)]
        for mount in (self._specs_named(event.object) or self._specs_named(event.modifier) or unnamed)[:1]:
            for rider in self._specs_named(event.subject)[:2]:
                if pose == "climb" and mount.art and event.preposition not in ("into", "out of", "down"):
                    rider.link_to("on", mount)
                elif pose != "climb" and (relation := _riding_relation(mount)):
                    rider.link_to(relation, mount)

    def _link_placement(self, placement: Placement, sentence: Sentence) -> None:
        relation: Relation = placement.relation
        own_events = [event for event in sentence.events if event.subject == placement.subject]
        if any(not event.object and has_verb_class("peering", event) for event in own_events):
            return  # To look under the bed is not to be there.
        if relation == "in" and placement.landmark in word_set("things", "grips"):
            owners = [thing.owner for thing in sentence.things if thing.name == placement.landmark]
            holders = self._specs_named(next(iter(owners), None))
            for holder, thing in zip(holders, self._specs_named(placement.subject), strict=False):
                self._hold(holder, thing)
        for anchor in self._specs_named(placement.landmark)[:1]:
            is_travelling = relation in ("on", "in") or f"by {anchor.label}" in sentence.text.lower()
            for spec in self._specs_named(placement.subject):
                if spec in self.hugged:
                    continue  # They have got down since.
                if is_travelling and spec.character and (riding := _riding_relation(anchor)):
                    spec.link_to(riding, anchor)
                elif _is_plausible(spec, relation, anchor):
                    spec.link_to(relation, anchor)
                else:
                    spec.facing = spec.facing or anchor

    def _set_facing(self, event: Event) -> None:
        targets = self._specs_named(event.object) + self._specs_named(event.modifier)
        for agent in self._specs_named(event.subject):
            target = next((each for each in targets if each.key != agent.key), None)
            if target is None and event.verb == "hug":
                target = next((each for each in self.specs if each is not agent and each.pose == "hug"), None)
            if target and (agent.facing is None or (target.character and not agent.facing.character)):
                agent.facing, agent.chasing = target, has_verb_class("chasing", event)
            if target and agent.is_doll and agent.pose == pose_for(event) == "hug":
                self._hug(agent, target)
            if target and agent.chasing and target.pose in ("stand", "walk"):
                target.pose = agent.pose

    def _hug(self, agent: FigureSpec, target: FigureSpec) -> None:
        if target.art and target.is_creature and target.art.height * target.size <= _MAX_HELD_HEIGHT:
            if not self._held_by(agent) and target.link_to("held", agent):
                target.pose = None
        elif target.character or target.is_creature:
            # The shorter one stands in front, so that they can be close and both be seen.
            shorter, taller = (agent, target) if _is_child(agent) or not target.is_doll else (target, agent)
            if target.pose != "sleep" and not taller.link and shorter.link_to("hugging", taller):
                target.pose = "hug" if target.is_doll else None
                self.hugged.add(taller)

    def _link_objects(self, event: Event) -> None:
        if has_verb_class("leaving", event):
            self.out_of_reach.update(self._specs_named(event.subject))
        things = self._specs_named(event.object)
        if event.preposition == "with":
            things += self._specs_named(event.modifier)
        holders = [s for s in self._specs_named(event.subject) if s.character or (s.art and s.art.face)]
        is_kicked = pose_for(event) == "run" and any("ball" in thing.label.split() for thing in things)
        if has_verb_class("losing", event) or is_kicked:
            self.out_of_reach.update(things)
        if not holders:
            return
        for number, thing in enumerate(things):
            holder = holders[number % len(holders)]
            if has_verb_class("wearing", event) and thing.art_in("hats"):
                thing.link_to("worn", holder)
            elif has_verb_class("holding", event) or (event.preposition == "with" and not thing.character):
                self._hold(holder, thing)

    def _link_to_owner(self, thing: FigureSpec) -> None:
        """Put somebody's own thing on their head or in their hand, if the text has not put it elsewhere."""
        if any(place.landmark in thing.references for each in self.sentences for place in each.placements):
            return
        for owner in self._specs_named(thing.owner)[:1]:
            if thing.art_in("hats") and thing not in self.out_of_reach:
                thing.link_to("worn", owner)
            elif owner.is_doll and not thing.character:
                self._hold(owner, thing)

    def _hold(self, holder: FigureSpec, thing: FigureSpec) -> None:
        if thing.art is None or not thing.art.holdable or thing.art.height * thing.size > _MAX_HELD_HEIGHT:
            return
        held = self._held_by(holder)
        is_bunch = thing.art_name == "balloon" and len(held) < 5 and all(s.art is thing.art for s in held)
        if thing in self.out_of_reach or (held and not is_bunch) or holder.pose in _CANNOT_HOLD:
            return
        if thing.link_to("held", holder) and holder.is_doll:
            if thing.art_in("aloft"):
                holder.pose = holder.pose if holder.pose in ("run", "ride", "sit") else "wave"
            elif holder.pose not in _CAN_HOLD:
                holder.pose = "carry"

    def _finalise(self, spec: FigureSpec) -> None:
        """Add any bed, boat or bowl that a figure needs, and fit its pose and medium to its link."""
        if spec.pose == "sleep" and spec.character and spec.link is None and "bed" in self.backdrop.cues:
            self._put_to_bed(spec)
        boat = next((each for each in self.specs if each.art_in("boats")), None)
        if boat and spec.character and spec.pose not in ("swim", "run", "fall") and self.backdrop.water:
            aboard = sum(each.link == ("in", boat) for each in self.specs)
            # A boat that the page does not name is there because they are still in it.
            if (aboard or not boat.references) and aboard < 4:
                spec.link_to("in", boat)
        if _is_pet_fish(spec) and spec.link is None and self.backdrop.water is None:
            self.specs.append(bowl := FigureSpec("fishbowl", "fishbowl", art=art_for_noun("fishbowl")))
            spec.link_to("in", bowl)
        if spec.link and spec.pose != "sleep" and _needs_wheelchair(spec, spec.link):
            spec.link = Link("beside", spec.link.anchor)
        if spec.is_doll and spec.pose != "sleep":
            spec.pose = self._pose_for_link(spec)
        flies = any(has_verb_class("flying", event) and not event.object for event in self._events_of(spec))
        spec.medium = medium_of(spec, self.backdrop, flies=flies and spec.link is None)
        if spec.is_doll and spec.medium != "ground" and spec.link is None:
            spec.pose = "jump" if spec.medium == "air" else "swim"
        elif spec.pose == "swim" and spec.medium != "water":
            spec.pose = "stand"
        elif spec.medium == "air" and spec.art_name in PERCHED_BIRDS:
            spec.pose = "fly"

    def _pose_for_link(self, spec: FigureSpec) -> str | None:
        if spec.link is None:
            if spec.pose == "carry" and not self._held_by(spec) and spec.facing is None:
                return "stand"
            return "walk" if spec.pose in ("ride", "climb") else spec.pose
        relation, anchor = spec.link
        if relation == "riding":
            return "ride"
        if relation in ("on", "in"):
            keeps_pose = spec.pose in ("climb", "jump", "dance", "fall") or anchor.art_in("stood_on")
            return spec.pose if keeps_pose and spec.pose != "ride" else "sit"
        if relation == "under":
            if anchor.art and anchor.art.category == "plant":
                return spec.pose
            return "sit" if anchor.art_in("sheltering") else "kneel"
        must_stand = spec.pose in ("ride", "climb") or (relation, spec.pose) == ("behind", "kneel")
        return "stand" if must_stand else spec.pose

    def _put_to_bed(self, sleeper: FigureSpec) -> None:
        """Find a free bed. There is room for two; anyone else sleeps on the floor."""
        beds = [spec for spec in self.specs if spec.art_name == "bed"]
        taken = [spec.link.anchor for spec in self.specs if spec.link and spec.character]
        if len(beds) < 2 and all(bed in taken for bed in beds):
            beds.append(FigureSpec("bed", "bed", art=art_for_noun("bed")))
            self.specs.append(beds[-1])
        if free := next((bed for bed in beds if bed not in taken), None):
            sleeper.link_to("on", free)


def _riding_relation(mount: FigureSpec) -> Relation | None:
    """Return how a rider relates to this mount, or None if it cannot be ridden."""
    art = mount.art
    if art is None:
        return None if mount.is_doll else "riding"
    if not can_be_ridden(art) or mount.size < 0.6:
        return None
    if art.opening:
        return "in"
    return "riding" if art.surface or art.category != "vehicle" else "beside"


def _is_plausible(item: FigureSpec, relation: Relation, anchor: FigureSpec) -> bool:
    """Whether a placement can be drawn literally: to try on a shirt is not to stand on it."""
    habitat = item.art.habitat if item.art else "ground"
    if item.art and item.art.height > 150 and not item.character and relation != "behind":
        return False  # A house on a hill, or a tree in a pot, would fill the page.
    if relation == "above":
        return habitat in ("air", "sky") or item.pose == "jump"
    if relation in ("beside", "before"):
        is_in_another_element = habitat != (anchor.art.habitat if anchor.art else "ground")
        return not (item.character and anchor.character) and not is_in_another_element
    art = anchor.art
    if art is None or art.habitat == "sky":
        return relation == "behind" and art is None
    # A character on a bubble would be drawn too small to see.
    is_light = not item.is_doll and not (item.character and art.habitat == "air" and relation == "on")
    return is_light or bool(art.surface or art.opening) or not art.holdable or art.name == "umbrella"


def _is_pet_fish(spec: FigureSpec) -> bool:
    return spec.art_name == "fish" and (spec.character is not None or spec.label == "goldfish")


def _needs_wheelchair(spec: FigureSpec, link: Link) -> bool:
    """Whether the link would draw a wheelchair user, chair and all, on top of a seat."""
    art = link.anchor.art
    if not (spec.character and spec.character.look.get("wheelchair")):
        return False
    if link.relation == "in":
        return art is not None and art.category == "furniture"
    return link.relation in ("on", "riding") and not link.anchor.art_in("stood_on")


def _is_child(spec: FigureSpec) -> bool:
    return spec.character is not None and spec.character.look.get("age") in ("baby", "child")
