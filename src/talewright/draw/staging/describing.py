"""A picture in words, for those who cannot see it."""

from collections import Counter
from collections.abc import Sequence

from talewright.draw.backgrounds import BACKDROPS
from talewright.draw.staging.roles import Role
from talewright.story import Background

_PLACES = {
    "beach": "On a beach", "sea": "By the sea", "river": "By a river", "pond": "By a pond", "farm": "On a farm",
    "underwater": "Under the water", "space": "In space", "snow": "In the snow", "savanna": "On the savanna",
    "mountain": "In the mountains", "market": "At a market", "castle": "Outside a castle",
}  # fmt: skip
_TIMES = {"morning": " in the morning", "evening": " at sunset", "night": " at night"}
_WEATHERS = {
    "rain": " in the rain",
    "storm": " in a storm",
    "snow": " as snow falls",
    "wind": " in the wind",
    "fog": " in fog",
}
_DOINGS = {
    "walk": "walking", "run": "running", "sit": "sitting", "sleep": "sleeping", "wave": "waving", "hug": "hugging",
    "reach": "reaching out", "jump": "jumping", "point": "pointing", "talk": "talking", "think": "thinking",
    "cry": "crying", "cheer": "cheering", "dance": "dancing", "kneel": "kneeling", "climb": "climbing",
    "swim": "swimming", "eat": "eating", "fall": "falling over",
}  # fmt: skip
_FACES = {"happy": "smiling", "laughing": "laughing", "crying": "crying"} | {
    feeling: f"looking {feeling}" for feeling in ("sad", "angry", "scared", "surprised")
}
_PREPOSITIONS = {"before": "in front of", "riding": "riding"}
_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()
_UNCOUNTABLE = frozenset(
    "bread rice milk juice honey soup cheese meat corn maize money wheat popcorn spaghetti medicine soap ice water "
    "food tea chocolate yarn thread grass hay".split()
)
_PLURALS = {"mouse": "mice", "goose": "geese", "tooth": "teeth", "leaf": "leaves", "knife": "knives", "wolf": "wolves",
            "sheep": "sheep", "fish": "fish", "deer": "deer", "mango": "mangoes", "potato": "potatoes",
            "tomato": "tomatoes"}  # fmt: skip


def describe(roles: Sequence[Role], background: Background) -> str:
    """Return one sentence about the roles that are in the picture."""
    doings: dict[str, list[str]] = {}
    told: set[Role] = set()
    for role in roles:
        if role.character:
            doings.setdefault(_doing(role, roles, told), []).append(role.label)
    clauses = [
        f"{_listed(names)} {'is' if len(names) == 1 else 'are'} {doing}" for doing, names in doings.items()
    ]
    rest = [role for role in roles if not role.character and role not in told]
    where = _where(background)
    if clauses:
        return f"{where}, {_listed(clauses, ', while ')}{f', with {_things(rest)} nearby' if rest else ''}."
    if rest:
        is_one = Counter((role.label, role.colour) for role in rest).most_common()[0][1] == 1 == len(rest)
        return f"{where}, there {'is' if is_one else 'are'} {_things(rest)}."
    return f"{where}, with nobody in sight."


def _doing(role: Role, roles: Sequence[Role], told: set[Role]) -> str:
    doing = _DOINGS.get(role.pose or "", "") if role.is_doll or role.pose == "sleep" else ""
    if not role.tie and role.medium in ("air", "water"):
        doing = "flying" if role.medium == "air" else "swimming"
    if role.tie and role.tie.host in roles:
        relation, host = role.tie
        told.add(host)
        doing = f"{doing} {_PREPOSITIONS.get(relation, relation)} {host.label if host.character else _things([host])}"
    parts = [doing.strip()]
    for relation, verb in (("held", "holding"), ("worn", "wearing")):
        if things := [other for other in roles if other.tie == (relation, role)]:
            told.update(things)
            parts.append(f"{verb} {_things(things)}")
    parts.append(_FACES.get(role.expression or "", ""))
    return _listed(list(dict.fromkeys(filter(None, parts)))) or ("standing" if role.is_doll else "resting")


def _things(roles: Sequence[Role]) -> str:
    phrases = []
    for (label, colour), count in Counter((role.label, role.colour) for role in roles).items():
        words = f"{colour} {label}" if colour else label
        if (
            label.rpartition(" ")[2] in _UNCOUNTABLE
            or label.endswith("s")
            and not label.endswith(("ss", "us"))
        ):
            phrases.append(f"some {words}")
        elif count == 1:
            phrases.append(f"{'an' if words[:1] in 'aeiou' else 'a'} {words}")
        else:
            phrases.append(f"{_NUMBERS[count - 2] if count - 2 < len(_NUMBERS) else 'many'} {_plural(words)}")
    return _listed(phrases)


def _plural(words: str) -> str:
    start, space, last = words.rpartition(" ")
    if last in _PLURALS:
        return start + space + _PLURALS[last]
    if last.endswith("y") and last[-2:-1] not in "aeiou":
        return words[:-1] + "ies"
    return words + ("es" if last.endswith(("s", "x", "ch", "sh")) else "s")


def _where(background: Background) -> str:
    place = background.art.removeprefix("builtin:")
    if place not in BACKDROPS:
        return "In a photograph"
    where = _PLACES.get(place, f"In a {place.replace('-', ' ')}")
    if BACKDROPS[place].medium != "air":
        return where
    weather = (
        ""
        if BACKDROPS[place].indoor or place == background.weather
        else _WEATHERS.get(background.weather, "")
    )
    return where + _TIMES.get(background.time, "") + weather


def _listed(phrases: Sequence[str], last: str = " and ") -> str:
    return last.join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
