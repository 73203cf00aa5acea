"""A book whose figures were placed one by one, so that what is where is known."""

from talewright.files.books import Book
from talewright.story import Background, Character, Figure, Page, Scene, Story

CAST = (Character(id="zoe", name="Zoë", kind="girl"), Character(id="tom", name="Tom", kind="boy"))


def thing(id, x, y, **more):
    return Figure(id=id, art=f"builtin:{id.rstrip('123')}", label=id.rstrip("123"), x=x, y=y, **more)


FIRST = (
    thing("tree", 350, 340),
    thing("bird1", 60, 90),
    thing("bird2", 150, 70),
    thing("bird3", 640, 380, colour="yellow"),
    Figure(id="z", cast="zoe", x=120, y=380, expression="sad"),
    Figure(id="t", cast="tom", x=540, y=380),
    thing("kite", 600, 130, colour="red"),
    thing("ball", 170, 320, held_by="z", colour="blue"),
)
SECOND = (
    thing("tree1", 100, 340),
    thing("tree2", 600, 340),
    Figure(id="z", cast="zoe", x=350, y=380),
    thing("kite", 420, 130, colour="red"),
)
TEXTS = ("Zoë and Tom went to the park. Zoë was sad.", "Zoë found the kite. The box held a frog.")


def park_book(scenes=(FIRST, SECOND), texts=TEXTS, **background):
    pages = [
        Page(id=f"p{n}", text=text, scene=Scene(figures=figures, background=Background(**background)))
        for n, (text, figures) in enumerate(zip(texts, scenes, strict=False))
    ]
    return Book(Story(title="The Park", cast=CAST, pages=pages, cover=Scene(figures=SECOND[2:])))
