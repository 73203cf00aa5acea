"""From a page's events to poses, and to who holds, rides and faces what."""

from collections.abc import Sequence

from talewright.draw.backgrounds import Backdrop
from talewright.draw.staging.props import art_for, is_alive
from talewright.draw.staging.roles import Role
from talewright.draw.staging.words import is_about, listed, lists, meanings, verb_forms
from talewright.read.records import Placement, Sentence
from talewright.story import Event

# Poses in which the hands are not free to hold anything.
_HANDS_BUSY = ("sleep", "swim", "cry", "fall", "climb", "think", "cheer", "point")


def act_out(roles: list[Role], sentences: Sequence[Sentence], backdrop: Backdrop) -> list[Role]:
    """Pose the roles and tie them together. Return them with whatever else that calls for, such as a bed."""
    return _Action(roles, sentences, backdrop).play()


def pose_for(event: Event) -> str | None:
    poses = meanings("poses")
    return next((poses[form] for form in verb_forms(event) if form in poses), None)


class _Action:
    def __init__(self, roles: list[Role], sentences: Sequence[Sentence], backdrop: Backdrop) -> None:
        self.roles, self.sentences, self.backdrop = roles, sentences, backdrop
        self.events = [
            event
            for each in sentences
            for event in each.events
            if event.mode == "happens" and not event.negated
        ]

    def play(self) -> list[Role]:
        for role in self.roles:
            self._pose(role)
        # The picture shows how things end up, so later words come first.
        for sentence in reversed(self.sentences):
            for event in reversed(sentence.events):
                if event in self.events:
                    self._mount(event)
            for placement in reversed(sentence.placements):
                self._place(placement)
        out_of_reach: set[Role] = set()
        for event in reversed(self.events):
            self._attend(event)
            self._handle(event, out_of_reach)
        for role in list(self.roles):
            self._settle(role)
        return self.roles

    def _named(self, reference: str | None) -> list[Role]:
        return [role for role in self.roles if reference in role.also]

    def _done_by(self, role: Role) -> list[Event]:
        return [event for event in self.events if event.subject in role.also]

    def _pose(self, role: Role) -> None:
        if not (role.character or (role.art and is_alive(role.art))):
            return
        speaks = any(f"@{who}" in role.also for sentence in self.sentences for who in sentence.speakers)
        poses = {pose for event in self._done_by(role) if (pose := self._pose_in(event, speaks))}
        if speaks:
            poses.add("talk")
            poses.discard("walk")
        if any(event.verb.startswith("wake") for event in self._done_by(role)):
            poses.discard("sleep")
        role.pose = next(
            (pose for pose in lists("poses") if pose in poses), "stand" if role.is_doll else None
        )

    def _pose_in(self, event: Event, speaks: bool) -> str | None:
        verb = event.verb
        if verb == "cry" and speaks:
            return "talk"
        if verb == "play":
            art = art_for(event.object or event.modifier or "")
            return (
                "run"
                if art is None or "ball" in art.name
                else "dance"
                if art.category == "instrument"
                else "sit"
            )
        if verb == "fly" and event.object:
            return "run"
        return pose_for(event)

    def _mount(self, event: Event) -> None:
        if pose_for(event) not in ("ride", "climb"):
            return
        for mount in (self._named(event.object) or self._named(event.modifier))[:1]:
            for rider in self._named(event.subject)[:2]:
                if mount.art and pose_for(event) == "climb":
                    rider.tie_to("on", mount)
                elif mount.art:
                    rider.tie_to("in" if mount.art.opening else "riding", mount)

    def _place(self, placement: Placement) -> None:
        for host in self._named(placement.landmark)[:1]:
            for role in self._named(placement.subject):
                relation = placement.relation
                is_ridden = host.art and (
                    host.art.category == "vehicle" or host.art_name in listed("things", "mounts")
                )
                if relation in ("on", "in") and role.character and host.art and is_ridden:
                    role.tie_to("in" if host.art.opening else "riding", host)
                elif relation not in ("on", "in") or (host.art and not host.character) or not role.is_doll:
                    role.tie_to(relation, host)

    def _attend(self, event: Event) -> None:
        targets = self._named(event.object) + self._named(event.modifier)
        for doer in self._named(event.subject):
            target = next((each for each in targets if each.key != doer.key), None)
            if target and (doer.towards is None or (target.character and not doer.towards.character)):
                doer.towards, doer.chasing = target, is_about("chasing", event)

    def _handle(self, event: Event, out_of_reach: set[Role]) -> None:
        if is_about("leaving", event):
            out_of_reach.update(self._named(event.subject))
        is_played_with = event.verb == "play" and event.preposition == "with"
        things = [
            role
            for role in self._named(event.modifier if is_played_with else event.object)
            if not role.is_doll
        ]
        holders = [
            role for role in self._named(event.subject) if role.character or (role.art and role.art.face)
        ]
        if is_about("losing", event) or event.verb == "kick":
            out_of_reach.update(things)
        if event.verb == "give":
            holders = holders or self._named(event.modifier)
        for number, thing in enumerate(each for each in things if each not in out_of_reach and each.art):
            if not holders or thing.art is None or not thing.art.holdable:
                return
            holder = holders[number % len(holders)]
            if is_about("wearing", event) and thing.art_name in listed("things", "hats"):
                thing.tie_to("worn", holder)
            elif is_about("holding", event) or (event.verb == "fly" and thing.art_name == "kite"):
                if not (event.verb == "play" and "ball" in thing.art_name):
                    self._hold(holder, thing)

    def _hold(self, holder: Role, thing: Role) -> None:
        held = [role for role in self.roles if role.tie == ("held", holder)]
        is_aloft = thing.art_name in listed("things", "aloft")
        is_a_bunch = thing.art_name == "balloon" and all(each.art is thing.art for each in held)
        if (held and not is_a_bunch) or holder.pose in ("sleep", "swim", "cry", "fall", "climb"):
            return
        if thing.tie_to("held", holder) and holder.is_doll:
            if is_aloft and holder.pose not in ("run", "walk", "ride", "sit"):
                holder.pose = "wave"
            elif holder.pose in (*_HANDS_BUSY, "stand", "jump"):
                holder.pose = "carry"

    def _settle(self, role: Role) -> None:
        """Put a role in its element, in a pose that suits what it rests on."""
        relation = role.tie.relation if role.tie else None
        if role.pose == "sleep" and role.character and relation is None and "bed" in self.backdrop.cues:
            role.tie_to("on", self._bed())
        elif role.is_doll and role.tie and role.pose != "sleep":
            host = role.tie.host
            if relation == "riding":
                role.pose = "ride"
            elif relation in ("on", "in") and role.pose != "climb" and role.pose != "jump":
                role.pose = "sit"
            elif relation == "under" and host.art and host.art.height < 200:
                role.pose = "sit"
        elif role.is_doll and role.pose in ("ride", "climb"):
            role.pose = "walk"
        role.medium = self._medium(role)
        if role.is_doll and role.medium == "air":
            role.pose = "jump"
        elif role.is_doll and role.medium == "water":
            role.pose = "swim"
        elif role.pose == "swim" and role.medium != "water":
            role.pose = "stand"

    def _bed(self) -> Role:
        taken = [role.tie.host for role in self.roles if role.tie and role.character]
        beds = [role for role in self.roles if role.art_name == "bed" and role not in taken]
        if not beds:
            beds = [Role("bed", "bed", art=art_for("bed"))]
            self.roles += beds
        return beds[0]

    def _medium(self, role: Role) -> str:
        done = self._done_by(role)
        habitat = role.art.habitat if role.art else "ground"
        flies = any(is_about("flying", event) and not event.object for event in done)
        if self.backdrop.medium == "water":
            return "water" if habitat == "water" or role.is_doll or role.pose == "swim" else "ground"
        if habitat == "water" or role.pose == "swim":
            return "water" if self.backdrop.water and role.size > 0.5 else "ground"
        if habitat == "air":
            has_landed = role.pose in ("sit", "sleep", "eat", "walk") or role.art_name in listed(
                "things", "perching"
            )
            return "air" if flies or not has_landed else "ground"
        return "air" if flies and habitat == "ground" else habitat
