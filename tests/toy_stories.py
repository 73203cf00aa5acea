"""Made-up stories and dialogues with one plain pattern, in the layouts of the public data sets."""

import csv
import itertools
import re

NAMES = {"Anna": "she", "Tom": "he", "Lucy": "she", "Ben": "he", "Emma": "she", "Paul": "he"}
THINGS = ("drum", "hat", "boat", "kite", "lamp")
PLACES = ("market", "river")
HEADER = [
    "InputStoryid",
    *(f"InputSentence{number}" for number in range(1, 5)),
    *("RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2", "AnswerRightEnding"),
]


def story(name, thing, place):
    pronoun = NAMES[name]
    return [
        f"Once {name} wanted a {thing}.",
        f"First {pronoun} walked to the {place}.",
        f"Then {name} found the {thing}, and {pronoun} smiled.",
        f"Later {pronoun} carried the {thing} home.",
        f"At last {name} loved the {thing}.",
    ]


STORIES = list(itertools.starmap(story, itertools.product(NAMES, THINGS, PLACES)))
WORDS = sorted({*re.findall(r"\w+|[.,]", " ".join(itertools.chain(*STORIES)).lower()), "hated"})


def cloze_rows():
    for number, (name, thing, place) in enumerate(itertools.product(NAMES, THINGS, PLACES)):
        *context, right = story(name, thing, place)
        wrong = f"At last {name} hated the {THINGS[THINGS.index(thing) - 1]}."
        answer = 1 if number % 3 else 2
        yield [f"id{number}", *context, *((right, wrong) if answer == 1 else (wrong, right)), answer]


def write_table(path, rows, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def write_cloze(path):
    return write_table(path, [HEADER, *cloze_rows()])


def write_draft(path, pages, title="A Story"):
    path.write_text(f"# {title}\n\n" + "".join(f"##\n{page}\n\n" for page in pages), encoding="utf-8")
    return path


def write_books(folder):
    """Every third has a second character, so that sound books have suspects too."""
    folder.mkdir()
    for number, pages in enumerate(STORIES[::3]):
        extra = [] if number % 3 else ["A friend called Omar came to look."]
        write_draft(folder / f"{number}.md", [*pages, *extra], f"Book {number}")
    return folder


def dialogues():
    """Each reply can be told from what came before, and not from its own first words."""
    for name, thing, place in itertools.product(NAMES, THINGS, PLACES):
        yield [
            f"I am {name} . I want a {thing} from the {place} .",
            f"Here is a {thing} .",
            "Where is it from ?",
            f"It is from the {place} .",
        ]


def write_dialogues(path):
    path.write_text("".join(" __eou__ ".join(each) + " __eou__\n" for each in dialogues()), encoding="utf-8")
    return path
