"""A picture in words, for those who cannot see it."""

from collections import Counter
from collections.abc import Sequence

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.backgrounds import BACKDROPS
from talewright.drawing.staging.roles import Role
from talewright.drawing.staging.words import listed
from talewright.story import Background
from talewright.story.phrases import counted, joined

_PLACES = {
    "beach": "On a beach", "sea": "By the sea", "river": "By a river", "pond": "By a pond",
    "underwater": "Under the water", "space": "In space", "snow": "In the snow", "savanna": "On the savanna",
    "mountain": "In the mountains", "market": "At a market", "castle": "By a castle", "farm": "On a farm",
}  # fmt: skip
_CONDITIONS = {
    "morning": " in the morning", "evening": " at sunset", "night": " at night", "rain": " in the rain",
    "storm": " in a storm", "snow": " as snow falls", "wind": " in the wind", "fog": " in the fog",
}  # fmt: skip
_DOINGS = {
    "walk": "walking", "run": "running", "sit": "sitting", "sleep": "sleeping", "wave": "waving",
    "reach": "reaching out", "jump": "jumping", "point": "pointing", "talk": "talking", "think": "thinking",
    "cry": "crying", "cheer": "cheering", "dance": "dancing", "kneel": "kneeling", "climb": "climbing",
    "swim": "swimming", "eat": "eating", "fall": "falling over", "hug": "hugging",
}  # fmt: skip
_FACES = {"laughing": "laughing", "crying": "crying"} | {
    feeling: f"looking {feeling}" for feeling in ("sad", "angry", "scared", "surprised")
}
_TIES = {"before": "in front of", "held": "in the arms of", "worn": "on"}


def describe(roles: Sequence[Role], background: Background) -> str:
    """Return one sentence about the roles that are in the picture."""
    told: set[Role] = set()
    doings: dict[str, list[Role]] = {}
    for role in roles:
        if role.character:
            doings.setdefault(_doing(role, roles, told), []).append(role)
    clauses = [f"{_names(who)} {'is' if len(who) == 1 else 'are'} {doing}" for doing, who in doings.items()]
    rest = _with_places([role for role in roles if not role.character and role not in told], roles)
    where = _where(background)
    if background.whole and not (clauses or rest):
        return background.caption or "A photograph."
    where = f"{background.caption} {where}".strip()
    if clauses:
        others = f" while {joined(clauses[1:])}" if clauses[1:] else ""
        return f"{where}, {clauses[0]}{others}{f', with {rest} nearby' if rest else ''}."
    if rest:
        return f"{where}, there {'is' if rest.startswith(('a ', 'an ', 'some ')) else 'are'} {rest}."
    return f"{where}, all is still."


def _doing(role: Role, roles: Sequence[Role], told: set[Role]) -> str:
    doing = _DOINGS.get(role.pose or "", "") if role.is_doll or role.pose == "sleep" else ""
    if not role.tie and role.medium in ("air", "water"):
        doing = "flying" if role.medium == "air" else "swimming"
    if doing == "hugging" and any(
        "hugging" in (r.tie or ()) and role in (r, r.tie and r.tie.host) for r in roles
    ):
        return doing
    if role.tie and role.tie.host in roles:
        relation, host = role.tie
        told.add(host)
        link = "" if doing == "climbing" else _TIES.get(relation, relation)
        doing = " ".join(filter(None, [doing, link, _names([host])]))
        if not host.character and host.tie and host.tie.relation == "on" and host.tie.host in roles:
            told.add(host.tie.host)
            doing += f" on {_names([host.tie.host])}"
    parts = [doing]
    for relation, verb in (("held", "holding"), ("worn", "wearing")):
        if things := [other for other in roles if other.tie == (relation, role) and not other.character]:
            told.update(things)
            if relation == "held" and doing in ("eating", "waving", "hugging"):
                verb, parts = verb if doing == "waving" else doing, []
            parts.append(f"{verb} {_names(things)}")
    parts.append(_FACES.get(role.expression or "", ""))
    idle = "smiling" if role.expression == "happy" else "looking on"
    return joined(list(dict.fromkeys(filter(None, parts)))) or idle


def _with_places(things: Sequence[Role], roles: Sequence[Role]) -> str:
    """Return "five apples on a table and a cat"."""
    tied: dict[tuple[str, Role], list[Role]] = {}
    for thing in things:
        if thing.tie and thing.tie.host in roles:
            tied.setdefault(thing.tie, []).append(thing)
    placed = {role for (_, host), guests in tied.items() for role in (host, *guests)}
    alike: dict[tuple[str, str, str], list[Role]] = {}
    for (how, host), guests in tied.items():
        alike.setdefault((_names(guests), how, _names([host])), []).append(host)
    phrases = [
        f"{_names(hosts)} {'each ' * (len(hosts) > 1)}holding {guests}"
        if how == "held"
        else f"{guests} {_TIES.get(how, how)} {'each of ' * (len(hosts) > 1)}{_names(hosts)}"
        for (guests, how, _), hosts in alike.items()
    ]
    return joined([*phrases, *_phrases([thing for thing in things if thing not in placed])])


def _names(roles: Sequence[Role]) -> str:
    return joined(_phrases(roles))


def _phrases(roles: Sequence[Role]) -> list[str]:
    def noun(role: Role) -> str:
        if role.character:
            return role.character.kind or "" if role.is_one_of_many else ""
        # A sparrow that is drawn as a bird is called a bird.
        is_exact = (
            role.art is None
            or role.label.rpartition(" ")[2] in role.art.words
            or role.label in role.art.words
        )
        name = role.label if is_exact or role.art is None else role.art.words[0]
        return f"{role.colour} {name}" if role.colour else name

    names = [role.label for role in roles if not noun(role)]
    counts = Counter(filter(None, map(noun, roles)))
    return names + [counted(words, count, listed("things", "uncountable")) for words, count in counts.items()]


def _where(background: Background) -> str:
    place = background.art.removeprefix(BUILTIN_PREFIX)
    if place not in BACKDROPS:
        return "In a photograph"
    where = _PLACES.get(place, f"In a {place.replace('-', ' ')}")
    if BACKDROPS[place].medium != "air":
        return where
    weather = "" if BACKDROPS[place].indoor or place == background.weather else background.weather
    return where + _CONDITIONS.get(background.time, "") + _CONDITIONS.get(weather, "")
