"""From a page's events to poses, and to who holds, rides and faces what."""

from collections.abc import Sequence

from talewright.drawing.acting import FOLDED_WINGS
from talewright.drawing.backgrounds import Backdrop
from talewright.drawing.staging.grammar import happenings
from talewright.drawing.staging.props import art_for, can_be_ridden, is_alive
from talewright.drawing.staging.roles import Relation, Role, Tie
from talewright.drawing.staging.words import is_about, listed, lists, meanings, verb_forms
from talewright.reading.records import Placement, Sentence
from talewright.story import Event

_LARGEST_HELD = 125
_CANNOT_HOLD = ("sleep", "swim", "cry", "fall", "climb")
_HOLDS_AS_IT_IS = ("walk", "run", "ride", "sit", "eat", "kneel", "hug", "dance", "talk")


def act_out(roles: list[Role], sentences: Sequence[Sentence], backdrop: Backdrop) -> list[Role]:
    """Pose the roles and tie them together. Return them with whatever else that calls for, such as a bed."""
    return _Action(roles, sentences, backdrop).play()


def pose_for(event: Event) -> str | None:
    if event.verb == "play":
        art = art_for(event.object or event.modifier or "")
        if art is None or "ball" in art.name or art.name == "kite":
            return "run"
        return "dance" if art.category == "instrument" else "sit"
    if event.verb == "reach" and event.object:
        art = art_for(event.object)
        return "reach" if art and art.holdable else "walk"
    if event.verb == "climb" and event.preposition in ("into", "in", "onto"):
        return "sit"
    poses = meanings("poses")
    return next((poses[form] for form in verb_forms(event) if form in poses), None)


def medium_of(role: Role, backdrop: Backdrop, *, flies: bool = False) -> str:
    """Return the element that a role is in: birds fly, and fish swim if there is water."""
    habitat = role.art.habitat if role.art else "ground"
    if backdrop.medium == "water":
        floats = habitat in ("water", "air") and role.art_name not in listed("things", "rooted")
        return "water" if floats or role.is_doll or role.pose == "swim" else "ground"
    if habitat == "water" or role.pose == "swim":
        return "water" if backdrop.water and role.size > 0.5 else "ground"
    if habitat == "air":
        has_landed = role.pose in ("sit", "sleep", "eat", "walk") or role.art_name in FOLDED_WINGS
        return "air" if flies or not has_landed else "ground"
    return "air" if flies and habitat == "ground" else habitat


class _Action:
    def __init__(self, roles: list[Role], sentences: Sequence[Sentence], backdrop: Backdrop) -> None:
        self.roles, self.sentences, self.backdrop = roles, sentences, backdrop
        self.events = happenings(sentences)
        self.out_of_reach: set[Role] = set()
        self.hugged: set[Role] = set()

    def play(self) -> list[Role]:
        for role in self.roles:
            self._pose(role)
        # The picture shows how things end up, so later words come first.
        for sentence in reversed(self.sentences):
            events = [event for event in reversed(sentence.events) if event in self.events]
            for event in events:
                self._mount(event)
            for placement in reversed(sentence.placements):
                self._place(placement, sentence)
            for event in events:
                self._attend(event)
                self._handle(event)
        for role in list(self.roles):
            self._keep_close(role)
        for role in list(self.roles):
            self._settle(role)
        return self.roles

    def _named(self, reference: str | None) -> list[Role]:
        return [role for role in self.roles if reference in role.also]

    def _done_by(self, role: Role) -> list[Event]:
        return [event for event in self.events if event.subject in role.also]

    def _held_by(self, holder: Role) -> list[Role]:
        return [role for role in self.roles if role.tie == ("held", holder)]

    def _pose(self, role: Role) -> None:
        if not (role.character or (role.art and is_alive(role.art))):
            return
        done = self._done_by(role)
        speaks = any(f"@{who}" in role.also for sentence in self.sentences for who in sentence.speakers)
        woke = max((index for index, event in enumerate(done) if event.verb in ("wake", "awake")), default=0)
        poses = {pose_for(event) for event in done[woke:] if not (speaks and event.verb == "cry")}
        if speaks:
            poses = poses - {"walk", "think", "carry"} | {"talk"}
        role.pose = next(
            (pose for pose in lists("poses") if pose in poses), "stand" if role.is_doll else None
        )

    def _mount(self, event: Event) -> None:
        pose = pose_for(event)
        if pose not in ("ride", "climb") and not (event.preposition == "by" and pose == "walk"):
            return
        unnamed = [
            role
            for role in self.roles
            if pose == "ride" and not event.object and role.art and _way_to_ride(role)
        ]
        for mount in (self._named(event.object) or self._named(event.modifier) or unnamed)[:1]:
            for rider in self._named(event.subject)[:2]:
                if pose == "climb" and mount.art and event.preposition not in ("into", "out of", "down"):
                    rider.tie_to("on", mount)
                elif pose != "climb" and (relation := _way_to_ride(mount)):
                    rider.tie_to(relation, mount)

    def _place(self, placement: Placement, sentence: Sentence) -> None:
        relation: Relation = placement.relation
        if any(
            e.subject == placement.subject and not e.object and is_about("peering", e)
            for e in sentence.events
        ):
            return  # To look under the bed is not to be there.
        if relation == "in" and placement.landmark in listed("things", "grips"):
            owners = [thing.owner for thing in sentence.things if thing.name == placement.landmark]
            for holder, thing in zip(
                self._named(next(iter(owners), None)), self._named(placement.subject), strict=False
            ):
                self._hold(holder, thing)
        for host in self._named(placement.landmark)[:1]:
            is_travelling = relation in ("on", "in") or f"by {host.label}" in sentence.text.lower()
            for role in self._named(placement.subject):
                if role in self.hugged:
                    continue  # They have got down since.
                if is_travelling and role.character and (way := _way_to_ride(host)):
                    role.tie_to(way, host)
                elif _can_be(role, relation, host):
                    role.tie_to(relation, host)
                else:
                    role.towards = role.towards or host

    def _attend(self, event: Event) -> None:
        targets = self._named(event.object) + self._named(event.modifier)
        for doer in self._named(event.subject):
            target = next((each for each in targets if each.key != doer.key), None)
            if target is None and event.verb == "hug":
                target = next((each for each in self.roles if each is not doer and each.pose == "hug"), None)
            if target and (doer.towards is None or (target.character and not doer.towards.character)):
                doer.towards, doer.chasing = target, is_about("chasing", event)
            if target and doer.is_doll and doer.pose == pose_for(event) == "hug":
                self._hug(doer, target)
            if target and doer.chasing and target.pose in ("stand", "walk"):
                target.pose = doer.pose

    def _hug(self, doer: Role, target: Role) -> None:
        if target.art and is_alive(target.art) and target.art.height * target.size <= _LARGEST_HELD:
            if not self._held_by(doer) and target.tie_to("held", doer):
                target.pose = None
        elif target.character or (target.art and is_alive(target.art)):
            # The shorter one stands in front, so that they can be close and both be seen.
            shorter, taller = (doer, target) if _is_a_child(doer) or not target.is_doll else (target, doer)
            if target.pose != "sleep" and not taller.tie and shorter.tie_to("hugging", taller):
                target.pose = "hug" if target.is_doll else None
                self.hugged.add(taller)

    def _handle(self, event: Event) -> None:
        if is_about("leaving", event):
            self.out_of_reach.update(self._named(event.subject))
        things = self._named(event.object) + (
            self._named(event.modifier) if event.preposition == "with" else []
        )
        holders = [
            role for role in self._named(event.subject) if role.character or (role.art and role.art.face)
        ]
        if is_about("losing", event) or (
            pose_for(event) == "run" and any("ball" in t.label.split() for t in things)
        ):
            self.out_of_reach.update(things)
        if not holders:
            return
        for number, thing in enumerate(things):
            holder = holders[number % len(holders)]
            if is_about("wearing", event) and thing.art_name in listed("things", "hats"):
                thing.tie_to("worn", holder)
            elif is_about("holding", event) or (event.preposition == "with" and not thing.character):
                self._hold(holder, thing)

    def _keep_close(self, thing: Role) -> None:
        """Put somebody's own thing on their head or in their hand, if the text has not put it elsewhere."""
        if any(place.landmark in thing.also for each in self.sentences for place in each.placements):
            return
        for owner in self._named(thing.owner)[:1]:
            if thing.art_name in listed("things", "hats") and thing not in self.out_of_reach:
                thing.tie_to("worn", owner)
            elif owner.is_doll and not thing.character:
                self._hold(owner, thing)

    def _hold(self, holder: Role, thing: Role) -> None:
        if thing.art is None or not thing.art.holdable or thing.art.height * thing.size > _LARGEST_HELD:
            return
        held = self._held_by(holder)
        is_a_bunch = (
            thing.art_name == "balloon" and len(held) < 5 and all(each.art is thing.art for each in held)
        )
        if thing in self.out_of_reach or (held and not is_a_bunch) or holder.pose in _CANNOT_HOLD:
            return
        if thing.tie_to("held", holder) and holder.is_doll:
            if thing.art_name in listed("things", "aloft"):
                holder.pose = holder.pose if holder.pose in ("run", "ride", "sit") else "wave"
            elif holder.pose not in _HOLDS_AS_IT_IS:
                holder.pose = "carry"

    def _settle(self, role: Role) -> None:
        """Put a role in its element, in a pose that suits what it rests on."""
        if role.pose == "sleep" and role.character and role.tie is None and "bed" in self.backdrop.cues:
            self._put_to_bed(role)
        boat = next((each for each in self.roles if each.art_name in listed("things", "boats")), None)
        if boat and role.character and role.pose not in ("swim", "run", "fall") and self.backdrop.water:
            aboard = sum(each.tie == ("in", boat) for each in self.roles)
            # A boat that the page does not name is there because they are still in it.
            if (aboard or not boat.also) and aboard < 4:
                role.tie_to("in", boat)
        if _is_a_pet_fish(role) and role.tie is None and self.backdrop.water is None:
            self.roles.append(bowl := Role("fishbowl", "fishbowl", art=art_for("fishbowl")))
            role.tie_to("in", bowl)
        if role.tie and role.pose != "sleep" and _stays_in_a_wheelchair(role, role.tie):
            role.tie = Tie("beside", role.tie.host)
        if role.is_doll and role.pose != "sleep":
            role.pose = self._pose_as_tied(role)
        flies = any(is_about("flying", event) and not event.object for event in self._done_by(role))
        role.medium = medium_of(role, self.backdrop, flies=flies and role.tie is None)
        if role.is_doll and role.medium != "ground" and role.tie is None:
            role.pose = "jump" if role.medium == "air" else "swim"
        elif role.pose == "swim" and role.medium != "water":
            role.pose = "stand"
        elif role.medium == "air" and role.art_name in FOLDED_WINGS:
            role.pose = "fly"

    def _pose_as_tied(self, role: Role) -> str | None:
        if role.tie is None:
            has_nothing_to_carry = role.pose == "carry" and not self._held_by(role) and role.towards is None
            return (
                "walk" if role.pose in ("ride", "climb") else "stand" if has_nothing_to_carry else role.pose
            )
        relation, host = role.tie
        if relation == "riding":
            return "ride"
        if relation in ("on", "in"):
            stays = role.pose in ("climb", "jump", "dance", "fall") or host.art_name in listed(
                "things", "stood_on"
            )
            return role.pose if stays and role.pose != "ride" else "sit"
        if relation == "under":
            is_a_tree = host.art is not None and host.art.category == "plant"
            return (
                role.pose
                if is_a_tree
                else "sit"
                if host.art_name in listed("things", "sheltering")
                else "kneel"
            )
        return (
            "stand"
            if role.pose in ("ride", "climb") or (relation, role.pose) == ("behind", "kneel")
            else role.pose
        )

    def _put_to_bed(self, sleeper: Role) -> None:
        """Find a free bed. There is room for two; anyone else sleeps on the floor."""
        beds = [role for role in self.roles if role.art_name == "bed"]
        taken = [role.tie.host for role in self.roles if role.tie and role.character]
        if len(beds) < 2 and all(bed in taken for bed in beds):
            beds.append(Role("bed", "bed", art=art_for("bed")))
            self.roles.append(beds[-1])
        if free := next((bed for bed in beds if bed not in taken), None):
            sleeper.tie_to("on", free)


def _way_to_ride(mount: Role) -> Relation | None:
    art = mount.art
    if art is None:
        return None if mount.is_doll else "riding"
    if not can_be_ridden(art) or mount.size < 0.6:
        return None
    if art.opening:
        return "in"
    return "riding" if art.surface or art.category != "vehicle" else "beside"


def _can_be(guest: Role, relation: Relation, host: Role) -> bool:
    """Whether a placement can be taken at its word: to try on a shirt is not to stand on it."""
    habitat = guest.art.habitat if guest.art else "ground"
    if guest.art and guest.art.height > 150 and not guest.character and relation != "behind":
        return False  # A house on a hill, or a tree in a pot, would fill the page.
    if relation == "above":
        return habitat in ("air", "sky") or guest.pose == "jump"
    if relation in ("beside", "before"):
        is_in_another_element = habitat != (host.art.habitat if host.art else "ground")
        return not (guest.character and host.character) and not is_in_another_element
    art = host.art
    if art is None or art.habitat == "sky":
        return relation == "behind" and art is None
    # Nor is a character put on a bubble, to be a speck in the sky.
    is_light = not guest.is_doll and not (guest.character and art.habitat == "air" and relation == "on")
    return is_light or bool(art.surface or art.opening) or not art.holdable or art.name == "umbrella"


def _is_a_pet_fish(role: Role) -> bool:
    return role.art_name == "fish" and (role.character is not None or role.label == "goldfish")


def _stays_in_a_wheelchair(role: Role, tie: Tie) -> bool:
    """Whether they would otherwise be drawn, wheels and all, on top of a seat."""
    art = tie.host.art
    if not (role.character and role.character.look.get("wheelchair")):
        return False
    if tie.relation == "in":
        return art is not None and art.category == "furniture"
    return tie.relation in ("on", "riding") and tie.host.art_name not in listed("things", "stood_on")


def _is_a_child(role: Role) -> bool:
    return role.character is not None and role.character.look.get("age") in ("baby", "child")
