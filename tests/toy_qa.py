"""Small sets in the formats of bAbI, CLEVR and FairytaleQA."""

import csv
import json
import random

from PIL import Image

PEOPLE, ROOMS = ("Mary", "John", "Sandra"), ("kitchen", "garden", "office", "hallway")
SCOPES = {
    "babi": {},
    "clevr": {"split": "published"},
    "sort-of-clevr": {"limit": 20},
    "physics": {"limit": 300},
}
"""The arguments of `evaluate` for each of the Relation Network's jobs."""
COLOURS = {"red": (173, 35, 35), "blue": (42, 75, 215), "green": (29, 105, 20)}


def write_babi(folder):
    rng = random.Random(0)
    (folder / "en-10k").mkdir(parents=True)
    for split, count in (("train", 700), ("test", 40)):
        lines = []
        for _ in range(count):
            (name, other), room = rng.sample(PEOPLE, 2), rng.choice(ROOMS)
            sentences = rng.sample([f"{name} went to the {room}.", f"{other} took the milk."], 2)
            lines += [f"1 {sentences[0]}", f"2 {sentences[1]}", f"3 Where is {name}? \t{room}\t1"]
        (folder / f"en-10k/qa1_where_{split}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder


def clevr_scene(split, number, objects):
    """Each object is its size, colour, material, shape, x and y."""
    directions = {"left": (4, -1), "right": (4, 1), "front": (5, -1), "behind": (5, 1)}
    return {
        "split": split,
        "image_filename": f"CLEVR_{split}_{number:06}.png",
        "objects": [
            dict(zip(("size", "color", "material", "shape"), each, strict=False))
            | {"3d_coords": [*each[4:], 0.7]}
            for each in objects
        ],
        "relationships": {
            direction: [
                [n for n, other in enumerate(objects) if sign * (other[axis] - one[axis]) > 0]
                for one in objects
            ]
            for direction, (axis, sign) in directions.items()
        },
    }


def write_clevr(folder, train_scenes=30):
    """Every picture is the colour of its sphere."""
    rng = random.Random(0)
    for split, count in (("train", train_scenes), ("val", 9)):
        scenes, questions = [], []
        for name in ("scenes", "questions", f"images/{split}"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            colour = list(COLOURS)[number % 3]
            kinds = [("small", colour, "metal", "sphere"), ("large", "gray", "rubber", "cube")]
            objects = [(*each, rng.uniform(-3, 3), rng.uniform(-3, 3)) for each in kinds]
            scenes.append(clevr_scene(split, number, objects))
            file = scenes[-1]["image_filename"]
            Image.new("RGBA", (48, 32), COLOURS[colour]).save(folder / "images" / split / file)
            for question, answer in (("What color is the ball?", colour), ("Is there a cube?", "yes")):
                questions.append({"image_filename": file, "question": question, "answer": answer})
        for name, records in (("scenes", scenes), ("questions", questions)):
            (folder / f"{name}/CLEVR_{split}_{name}.json").write_text(
                json.dumps({name: records}), encoding="utf-8"
            )
    return folder


def write_fairytales(folder, tales):
    """Each tale is its sections, and its questions as section, question and two answers."""
    for name, (sections, questions) in tales.items():
        tables = {
            f"section-stories/val/{name}-story.csv": [("section", "text"), *enumerate(sections, 1)],
            f"questions/val/{name}-questions.csv": [
                ("cor_section", "question", "answer1", "answer4"),
                *questions,
            ],
        }
        for file, rows in tables.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            with (folder / file).open("w", encoding="utf-8", newline="") as output:
                csv.writer(output).writerows(rows)
    return folder
