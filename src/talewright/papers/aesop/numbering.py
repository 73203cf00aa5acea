"""A window as numbers. Its cast take numbered places, so that a model knows any book's characters."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from talewright.papers.aesop.panels import FARTHEST, PANELS, Item, Picture, Window, Word
from talewright.papers.aesop.settings import Config
from talewright.research.layers.vocabulary import EOS, MASK, PAD, UNK, Vocabulary

SLOTS = tuple(f"@{number}" for number in range(16))
NAME, PLURAL = "<name>", "<plural>"
"""The word for any character's name, and the one that follows an object of which there are several."""

VALUES = 4
"""x, y, depth and flip, each from 0 to 1."""


class Placed(NamedTuple):
    id: int
    noun: int = PAD
    values: tuple[float, ...] = (0.0,) * VALUES
    pose: int = PAD
    expression: int = PAD


class Visible(NamedTuple):
    distance: int
    """From the gap, counted from the furthest that a panel can be before it."""
    pictured: int
    """The page that the picture is from."""
    words: Sequence[Word] | None
    picture: Picture | None


class Seen(NamedTuple):
    """What a model is given of a window."""

    objects: list[Placed]
    object_panels: list[int]
    """For each, its panel's distance."""
    words: list[int]
    word_panels: list[int]
    meanings: list[tuple[int, int]]
    """The place of a word, and an object that it could mean."""
    slots: dict[str, str]
    """By a character's id."""


class Numbering:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.words, self.objects = Vocabulary(config.words), Vocabulary(tuple(config.objects))
        self.poses, self.expressions = Vocabulary(config.poses), Vocabulary(config.expressions)

    def seen(self, window: Window, page_words: int | None = None) -> Seen:
        """The gap's own text is whole, unless `page_words` cuts it."""
        panels = self.visible(window, page_words)
        slots = _slots(window, panels, sees_objects=self.config.design != "pixel")
        seen = Seen([], [], [], [], [], slots)
        for distance, _, words, picture in panels:
            placed = [Placed(MASK)] if picture is None else self.placed(picture, slots)
            seen.objects.extend([*placed, Placed(EOS)])
            for place, word in enumerate(words or (), len(seen.words)):
                meant = (number for number in self.ids(word.means, slots) if number != UNK)
                seen.meanings.extend((place, number) for number in meant)
            spellings = (NAME if word.part == "name" else word.text for word in words or ())
            seen.words.extend([*([MASK] if words is None else self.words.to_ids(spellings)), EOS])
            seen.object_panels.extend([distance] * (len(seen.objects) - len(seen.object_panels)))
            seen.word_panels.extend([distance] * (len(seen.words) - len(seen.word_panels)))
        return seen

    def visible(self, window: Window, page_words: int | None = None) -> list[Visible]:
        """Return what this design may see of each page."""
        design, most = self.config.design, self.config.shape.context_words
        draws, panels = self.config.makes == "picture", window.board.panels
        shown = []
        for step, page in enumerate(window.pages, -window.pages.index(window.gap)):
            words = (
                panels[page].words[-most:] if step < 0 else panels[page].words[: most if step else page_words]
            )
            has_words, has_picture = design != "unimodal" and (draws or step), step or not draws
            picture = panels[window.pictured(page)].picture if has_picture else None
            if design != "one-to-one" or not step:
                shown.append(
                    Visible(step + PANELS - 1, window.pictured(page), words if has_words else None, picture)
                )
        return shown

    def ids(self, ids: Iterable[str], slots: dict[str, str]) -> list[int]:
        return self.objects.to_ids(slots.get(id, "") if id.startswith("@") else id for id in ids)

    def placed(self, picture: Picture, slots: dict[str, str]) -> list[Placed]:
        items = (picture.background, *picture.items)
        return [
            Placed(
                number,
                _number(item.noun.rpartition(" ")[2] or self.config.objects.get(item.id), self.words),
                (item.x, item.y, item.depth / FARTHEST, float(item.flip)),
                _number(item.pose, self.poses),
                _number(item.expression, self.expressions),
            )
            for item, number in zip(items, self.ids((item.id for item in items), slots), strict=True)
        ]

    def item(self, placed: Placed, slots: dict[str, str]) -> Item:
        [id] = self.objects.decode([placed.id])
        x, y, depth, flip = placed.values
        return Item(
            next((own for own, slot in slots.items() if slot == id), id),
            self.config.objects[id],
            x,
            y,
            depth * FARTHEST,
            flip > 0.5,
            None if placed.pose == PAD else self.poses.decode([placed.pose])[0],
            None if placed.expression == PAD else self.expressions.decode([placed.expression])[0],
        )

    def written(self, window: Window, slots: dict[str, str]) -> list[int]:
        """Return the gap's text, with whoever is named and whatever is in the picture given as objects.

        Objects are numbered after the words.
        """
        shown, tokens = window.wanted.picture.ids, []
        lead_in: list[str] = []
        for word in window.wanted.words:
            lead_in.append(word.text)
            if word.part == "lead-in":
                continue
            meant = [id for id in word.means if word.part and (id in shown or id in slots)]
            [number] = self.ids(meant[:1] or [""], slots)
            if number == UNK:
                tokens += self.words.to_ids(lead_in)
            else:
                tokens += [len(self.words) + number, *self.words.to_ids([PLURAL] * (word.part == "plural"))]
            lead_in = []
        return tokens


def _number(name: str | None, vocabulary: Vocabulary) -> int:
    return vocabulary.to_ids([name])[0] if name else PAD


def _slots(window: Window, panels: Sequence[Visible], *, sees_objects: bool) -> dict[str, str]:
    """Number the hero and whoever can be seen or read of, by their importance in the whole story."""
    met = {id for panel in panels for word in panel.words or () for id in word.means}
    met.update(*(panel.picture.ids for panel in panels if panel.picture and sees_objects))
    cast = [id for id in window.board.cast if id.startswith("@")]
    return dict(zip(cast[:1] + [id for id in cast[1:] if id in met], SLOTS, strict=False))
