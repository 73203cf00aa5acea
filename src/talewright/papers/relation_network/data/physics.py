"""Ten balls in a unit box. They bounce off the walls and each other, and are pushed about at random."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BALLS, FRAMES = 10, 16
RADIUS = 0.03
NONE, SPRING, ROD = range(3)
FIRST, SECOND = np.triu_indices(BALLS, 1)
"""The two balls of each of the 45 pairs."""

_DT, _STEPS_PER_FRAME, _SETTLING_FRAMES = 0.008, 20, 3
# By the kind of link. A rod is a spring so stiff that it gives by about a hundredth of the box.
_STIFFNESS, _DAMPING = np.array([[0, 150, 3000], [0, 0, 12]], np.float32)
_LINK_LENGTHS = (0.12, 0.3)
_CONTACT_STIFFNESS, _FORCE_STD, _DRAG, _VELOCITY_STD = 1500, 1.5, 0.6, 0.6
_BATCH_SIZE = 512


class Scenes(NamedTuple):
    tracks: NDArray[Any]
    """(scenes, balls, frames, 2). A ball's number is its colour."""
    links: NDArray[Any]
    """(scenes, balls, balls) of NONE, SPRING or ROD."""
    systems: NDArray[Any]
    """How many groups of linked balls each has, from 1 to 10 and all as likely. A loose ball is one."""


def simulate(count: int, rng: np.random.Generator) -> Scenes:
    parts = [_simulate_batch(min(_BATCH_SIZE, count - done), rng) for done in range(0, count, _BATCH_SIZE)]
    return Scenes(*map(np.concatenate, zip(*parts, strict=True)))


def _simulate_batch(count: int, rng: np.random.Generator) -> Scenes:
    places, links, systems = _initial_state(count, rng)
    # From here the scenes are the last axis, along which NumPy is quickest.
    places = np.ascontiguousarray(places.transpose(2, 1, 0), dtype=np.float32)
    speeds = _VELOCITY_STD * rng.standard_normal(places.shape, dtype=np.float32)
    ends = (np.eye(BALLS)[SECOND] - np.eye(BALLS)[FIRST]).astype(np.float32)
    kinds = np.ascontiguousarray(links[:, FIRST, SECOND].T)
    stiffness, damping, rest = _STIFFNESS[kinds], _DAMPING[kinds], _norms(ends @ places)
    frames = []
    for _ in range(_SETTLING_FRAMES + FRAMES):
        pushes = _FORCE_STD * rng.standard_normal(places.shape, dtype=np.float32)
        before = _norms(ends @ places)
        for _ in range(_STEPS_PER_FRAME):
            gaps = ends @ places
            lengths = _norms(gaps)
            pulls = stiffness * (lengths - rest) + damping * (lengths - before) / _DT
            pulls += _CONTACT_STIFFNESS * np.minimum(lengths - 2 * RADIUS, 0)
            walls = _CONTACT_STIFFNESS * (places.clip(RADIUS, 1 - RADIUS) - places)
            # The motion is chaotic. Summed in float64, it does not hang on a library's order of adding.
            pulled = (ends.T.astype(float) @ (gaps * (pulls / lengths))).astype(np.float32)
            speeds += _DT * (pushes + walls - _DRAG * speeds - pulled)
            places, before = places + _DT * speeds, lengths
        frames.append(places)
    return Scenes(np.stack(frames[-FRAMES:]).transpose(3, 2, 0, 1), links, systems)


def _norms(gaps: NDArray[Any]) -> NDArray[Any]:
    return np.sqrt(gaps[0] ** 2 + gaps[1] ** 2 + 1e-12)  # type: ignore[no-any-return]


def _initial_state(count: int, rng: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each ball begins a system, or is tied to one that is there already."""
    systems = rng.integers(1, BALLS + 1, count)
    colours = rng.permuted(np.tile(np.arange(BALLS), (count, 1)), axis=1)
    places = np.full((count, BALLS, 2), np.inf)
    links = np.zeros((count, BALLS, BALLS), dtype=np.int8)
    for turn in range(BALLS):
        rows = np.arange(count)
        while len(rows):
            ball, anchor = colours[rows, turn], colours[rows, rng.integers(max(turn, 1), size=len(rows))]
            is_tied = turn >= systems[rows]
            reach = rng.uniform(*_LINK_LENGTHS, len(rows)) * np.exp(2j * np.pi * rng.random(len(rows)))
            near = places[rows, anchor] + np.stack([reach.real, reach.imag], axis=1)
            tried = np.where(is_tied[:, None], near, rng.random((len(rows), 2)))
            is_clear = np.linalg.norm(places[rows] - tried[:, None], axis=2).min(1) > 2 * RADIUS
            fits = is_clear & (abs(tried - 0.5).max(1) < 0.5 - RADIUS)
            places[rows[fits], ball[fits]] = tried[fits]
            kinds = rng.choice([SPRING, ROD], len(rows)) * is_tied
            links[rows[fits], ball[fits], anchor[fits]] = kinds[fits]
            rows = rows[~fits]
    return places, links + links.transpose(0, 2, 1), systems
