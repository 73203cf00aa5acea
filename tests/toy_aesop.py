"""Made-up stories in AESOP's published format. The real ones may not be shipped."""

import gzip
import json
import random
from pathlib import Path

PEOPLE = {"Doll01": "Steve", "Doll06": "Jenny", "Doll11": "Harry", "Doll15": "Bobby", "Doll18": "Carol"}
ANIMALS = {"Cat01": "cat", "Dog02": "dog", "Duck01": "duck", "Rabbit": "rabbit", "Turtle": "turtle"}
# For each background: where it is, its large objects and its small ones.
PLACES = {
    1: (
        "in the kitchen",
        {"Fridge": "fridge", "Table": "table"},
        {"apple": "apple", "pie": "pie", "cup": "cup"},
    ),
    2: ("in the living room", {"Couch": "couch", "TV": "television"}, {"Book": "book", "Yarn": "yarn"}),
    3: (
        "at the park",
        {"tree": "tree", "slide": "slide", "bench": "bench"},
        {"soccer": "ball", "pail": "pail"},
    ),
    4: (
        "at the beach",
        {"PalmTree": "palm tree", "Boat": "boat"},
        {"SeaShells": "shell", "shovel": "shovel"},
    ),
}
# What someone does: the angles of the thighs, shins, upper arms and forearms, as they face left.
DOINGS = {"stood": (0, 0, 0, 0), "sat": (1.5, 0, 0.3, 1.2), "cheered": (0, 0, 2.4, 2.8)}
FEELINGS = {"happy": 6, "sad": 7, "amazed": 8, "calm": 5}
THEMES = ("happy", "drama", "moral", "comedy", "fantasy")

_IDENTITIES = [
    *PEOPLE,
    *ANIMALS,
    *(f"{name}--{n}" for _, *things in PLACES.values() for some in things for name in some for n in (0, 1)),
]


def clip(name: str, objclass: str = "smallObject", variant: int = 0, **changes) -> dict:
    """Return one placed object."""
    typed = {"type_name": f"{name}--{variant}"} if objclass.endswith("Object") else {}
    identity = typed.get("type_name", name)
    return {
        "name": name,
        "objclass": objclass,
        **typed,
        "idx": _IDENTITIES.index(identity) if identity in _IDENTITIES else len(_IDENTITIES),
        "expression": 5 if objclass == "human" else None,
        "x": 350,
        "y": 250,
        "depth": 2,
        "flip": 0,
        "pose": {"human": [0.0] * 15, "animal": 0}.get(objclass),
        "depth0": 0,
        "depth1": 5,
        **changes,
    }


def angles(thigh: float, shin: float, upper_arm: float, forearm: float, torso: float = 0) -> list[float]:
    """Return the pose of someone whose two sides do the same."""
    return [torso] * 3 + [thigh, shin, shin] * 2 + [upper_arm, forearm, forearm] * 2


def made_up_stories(count: int = 12, seed: int = 0) -> list[dict]:
    rng = random.Random(seed)
    return [_story(f"{number:04}", rng) for number in range(count)]


def write_stories(path: Path, stories: object) -> Path:
    content = json.dumps(stories).encode("utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def write_aesop(path: Path, count: int = 12, seed: int = 0) -> Path:
    """Write a file of stories, with ids from "0000", gzipped if its name says so."""
    return write_stories(path, made_up_stories(count, seed))


def _story(story_id: str, rng: random.Random) -> dict:
    background = rng.choice([*PLACES])
    place, large, small = PLACES[background]
    hero, friend = rng.sample([*PEOPLE], 2)
    animal, fixture, thing = (rng.choice([*names]) for names in (ANIMALS, large, small))
    doing, feeling = rng.choice([*DOINGS]), rng.choice([*FEELINGS])

    def placed(name: str, objclass: str, y: int, **changes) -> dict:
        spot = {"x": rng.randint(70, 630), "y": y + rng.randint(-20, 20), "depth": rng.randint(1, 4)}
        return clip(name, objclass, rng.randint(0, 1), **{**spot, "flip": rng.randint(0, 1), **changes})

    def person(name: str, doing: str, feeling: str) -> dict:
        flip = rng.randint(0, 1)
        pose = [(-angle if flip else angle) + rng.gauss(0, 0.05) for angle in angles(*DOINGS[doing])]
        return placed(name, "human", 230, flip=flip, pose=pose, expression=FEELINGS[feeling])

    scenery, prop = placed(fixture, "largeObject", 220), placed(thing, "smallObject", 350)
    pet, arriving = placed(animal, "animal", 330, pose=rng.randint(0, 1)), person(hero, "stood", "calm")
    panels = [
        [scenery, arriving, prop],
        [scenery, arriving, pet, {**prop, "x": pet["x"] + 40}],
        [scenery, person(friend, "stood", "calm"), person(hero, doing, feeling), pet],
    ]
    return {
        "storyid": story_id,
        "theme": rng.sample(THEMES, rng.randint(1, 2)),
        "title": f"{PEOPLE[hero]} and the {ANIMALS[animal]}",
        "image_data": panels,
        "text": [
            f"{PEOPLE[hero]} found the {small[thing]} near the {large[fixture]}, {place}.",
            f"A {ANIMALS[animal]} came and took the {small[thing]}.",
            f"{PEOPLE[friend]} came too. {PEOPLE[hero]} {doing} by the {ANIMALS[animal]} and was {feeling}.",
        ],
        "bg": [background] * 3,
        "image_path": [f"./data/images/{story_id}/panel_{index}.png" for index in range(3)],
        "scenetype": ["Extended-All"] * 3,
    }
