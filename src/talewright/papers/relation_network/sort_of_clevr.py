"""The Sort-of-CLEVR generator. A scene has a square or circle in each of six colours, which name them."""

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
NUM_OBJECTS = len(COLOURS)
NON_RELATIONAL, RELATIONAL = ("shape", "left", "top"), ("nearest", "farthest", "alike")
KINDS = NON_RELATIONAL + RELATIONAL
ANSWERS = ("square", "circle", "no", "yes", *map(str, range(1, NUM_OBJECTS + 1)))
QUESTION_BITS = NUM_OBJECTS + 2 + len(NON_RELATIONAL)
STATE_DIM = 4 + NUM_OBJECTS


class Scenes(NamedTuple):
    """Each array has a row for each scene. Objects are in the order of COLOURS."""

    centres: NDArray[Any]
    """x and y in pixels."""
    is_circle: NDArray[Any]
    subjects: NDArray[Any]
    """For each question, the object that it is about."""
    kinds: NDArray[Any]
    answers: NDArray[Any]
    """For each question, its index in KINDS and that of its answer in ANSWERS."""

    def select(self, rows: Any) -> "Scenes":
        return Scenes(*(each[rows] for each in self))


def generate(count: int, rng: np.random.Generator, non_relational: int = 10, relational: int = 10) -> Scenes:
    """Return `count` scenes, each with that many questions of the two types."""
    centres, is_circle = (
        _sample_centres(count, rng),
        rng.integers(2, size=(count, NUM_OBJECTS), dtype=np.int8),
    )
    subjects = rng.integers(NUM_OBJECTS, size=(count, non_relational + relational))
    kinds = rng.integers(len(NON_RELATIONAL), size=subjects.shape) + len(NON_RELATIONAL) * (
        np.arange(subjects.shape[1]) >= non_relational
    )
    rows = np.arange(count)[:, None]
    distances = ((centres[rows, subjects, None] - centres[:, None]) ** 2).sum(-1)
    shape, is_before_middle = is_circle[rows, subjects], centres[rows, subjects] < IMAGE_SIZE / 2
    answers_by_kind = [
        shape,
        ANSWERS.index("no") + is_before_middle[..., 0],
        ANSWERS.index("no") + is_before_middle[..., 1],
        is_circle[rows, np.where(distances, distances, np.inf).argmin(-1)],
        is_circle[rows, distances.argmax(-1)],
        ANSWERS.index("1") - 1 + (is_circle[:, None] == shape[..., None]).sum(-1),
    ]
    return Scenes(centres, is_circle, subjects, kinds, np.choose(kinds, answers_by_kind))


def _sample_centres(count: int, rng: np.random.Generator) -> NDArray[Any]:
    """Place the objects one by one, resampling any that is too close to an earlier one."""
    centres = np.zeros((count, NUM_OBJECTS, 2), dtype=np.int16)
    for index in range(NUM_OBJECTS):
        rows = np.arange(count)
        while len(rows):
            centres[rows, index] = rng.integers(RADIUS, IMAGE_SIZE - RADIUS, size=(len(rows), 2))
            squared_distances = ((centres[rows, :index] - centres[rows, index, None]) ** 2).sum(-1)
            rows = rows[(squared_distances < (2 * RADIUS) ** 2).any(1)]
    return centres


def question_bits(scenes: Scenes) -> NDArray[Any]:
    """Return (scenes, questions, 11): the colour, whether it is relational, and which of three."""
    parts = zip(
        (NUM_OBJECTS, 2, len(NON_RELATIONAL)),
        (scenes.subjects, *divmod(scenes.kinds, len(NON_RELATIONAL))),
        strict=True,
    )
    return np.concatenate([np.eye(size, dtype=np.float32)[each] for size, each in parts], axis=-1)


def states(scenes: Scenes) -> NDArray[Any]:
    """Return (scenes, objects, 10): position, shape and colour. The rows are shuffled, as they are a set."""
    colours = np.broadcast_to(np.eye(NUM_OBJECTS), (len(scenes.centres), NUM_OBJECTS, NUM_OBJECTS))
    parts = [(scenes.centres - IMAGE_SIZE / 2) / (IMAGE_SIZE / 4), np.eye(2)[scenes.is_circle], colours]
    shuffle = (scenes.centres @ (31, 17) % 101).argsort(axis=1)
    return np.take_along_axis(np.concatenate(parts, axis=-1, dtype=np.float32), shuffle[..., None], axis=1)


def render(scenes: Scenes, *, only_subjects: bool = False) -> NDArray[Any]:
    """Return (scenes, 75, 75, 3) bytes. `only_subjects` leaves out the objects that no question names."""
    canvas = np.full((len(scenes.centres), IMAGE_SIZE, IMAGE_SIZE, 3), 255, dtype=np.uint8)
    dy, dx = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1)
    is_in_circle = dy**2 + dx**2 <= RADIUS**2
    for index, colour in enumerate(COLOURS.values()):
        is_shown = (scenes.subjects == index).any(1, keepdims=True) | (not only_subjects)
        rows, pixels = np.nonzero(is_shown & (is_in_circle | (scenes.is_circle[:, index, None] == 0)))
        x, y = scenes.centres[rows, index].T
        canvas[rows, y + dy[pixels], x + dx[pixels]] = colour
    return canvas
