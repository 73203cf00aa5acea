"""The generator. A scene has a square or a circle in each of six colours, so a colour names an object."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

IMAGE_SIZE, RADIUS = 75, 5
COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "orange": (255, 156, 0),
    "grey": (128, 128, 128),
    "yellow": (255, 255, 0),
}
OBJECTS = len(COLOURS)
NON_RELATIONAL, RELATIONAL = ("shape", "left", "top"), ("nearest", "farthest", "alike")
KINDS = NON_RELATIONAL + RELATIONAL
ANSWERS = ("square", "circle", "no", "yes", *map(str, range(1, OBJECTS + 1)))
QUESTION_BITS = OBJECTS + 2 + len(NON_RELATIONAL)


class Scenes(NamedTuple):
    """Each array has a row for each scene. Objects are in the order of COLOURS."""

    centres: NDArray[Any]
    """x and y in pixels."""
    is_circle: NDArray[Any]
    about: NDArray[Any]
    """For each question, the object."""
    kinds: NDArray[Any]
    answers: NDArray[Any]

    def some(self, rows: Any) -> "Scenes":
        return Scenes(*(each[rows] for each in self))


def generate(count: int, rng: np.random.Generator, plain: int = 10, relational: int = 10) -> Scenes:
    centres, is_circle = _sample_centres(count, rng), rng.integers(2, size=(count, OBJECTS), dtype=np.int8)
    about = rng.integers(OBJECTS, size=(count, plain + relational))
    kinds = rng.integers(len(NON_RELATIONAL), size=about.shape) + len(NON_RELATIONAL) * (
        np.arange(about.shape[1]) >= plain
    )
    rows = np.arange(count)[:, None]
    distances = ((centres[rows, about, None] - centres[:, None]) ** 2).sum(-1)
    shape, is_before_middle = is_circle[rows, about], centres[rows, about] < IMAGE_SIZE / 2
    choices = [
        shape,
        ANSWERS.index("no") + is_before_middle[..., 0],
        ANSWERS.index("no") + is_before_middle[..., 1],
        is_circle[rows, np.where(distances, distances, np.inf).argmin(-1)],
        is_circle[rows, distances.argmax(-1)],
        ANSWERS.index("1") - 1 + (is_circle[:, None] == shape[..., None]).sum(-1),
    ]
    return Scenes(centres, is_circle, about, kinds, np.choose(kinds, choices))


def _sample_centres(count: int, rng: np.random.Generator) -> NDArray[Any]:
    centres = np.zeros((count, OBJECTS, 2), dtype=np.int16)
    for place in range(OBJECTS):
        rows = np.arange(count)
        while len(rows):
            centres[rows, place] = rng.integers(RADIUS, IMAGE_SIZE - RADIUS, size=(len(rows), 2))
            gaps = ((centres[rows, :place] - centres[rows, place, None]) ** 2).sum(-1)
            rows = rows[(gaps < (2 * RADIUS) ** 2).any(1)]
    return centres


def question_bits(scenes: Scenes) -> NDArray[Any]:
    """Return (scenes, questions, 11): the colour, whether it is relational, and which of three."""
    parts = zip(
        (OBJECTS, 2, len(NON_RELATIONAL)),
        (scenes.about, *divmod(scenes.kinds, len(NON_RELATIONAL))),
        strict=True,
    )
    return np.concatenate([np.eye(size, dtype=np.float32)[each] for size, each in parts], axis=-1)


def states(scenes: Scenes) -> NDArray[Any]:
    """Return (scenes, objects, 10): place, shape and colour. The rows are in no order, as in a set."""
    colours = np.broadcast_to(np.eye(OBJECTS), (len(scenes.centres), OBJECTS, OBJECTS))
    parts = [(scenes.centres - IMAGE_SIZE / 2) / (IMAGE_SIZE / 4), np.eye(2)[scenes.is_circle], colours]
    shuffle = (scenes.centres @ (31, 17) % 101).argsort(axis=1)
    return np.take_along_axis(np.concatenate(parts, axis=-1, dtype=np.float32), shuffle[..., None], axis=1)


def render(scenes: Scenes, *, only_asked: bool = False) -> NDArray[Any]:
    """Return (scenes, 75, 75, 3) bytes. `only_asked` leaves out the objects that no question names."""
    canvas = np.full((len(scenes.centres), IMAGE_SIZE, IMAGE_SIZE, 3), 255, dtype=np.uint8)
    down, across = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1)
    is_in_circle = down**2 + across**2 <= RADIUS**2
    for place, colour in enumerate(COLOURS.values()):
        is_shown = (scenes.about == place).any(1, keepdims=True) | (not only_asked)
        rows, dots = np.nonzero(is_shown & (is_in_circle | (scenes.is_circle[:, place, None] == 0)))
        x, y = scenes.centres[rows, place].T
        canvas[rows, y + down[dots], x + across[dots]] = colour
    return canvas
