"""KPRN as it is saved, and its training."""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from talewright.errors import StoryError
from talewright.papers.kprn.config import KprnSettings
from talewright.papers.kprn.data import read_data, read_key, split_reads
from talewright.papers.kprn.network import PathNetwork
from talewright.papers.kprn.reasoning import Pairs, Reasoner, entity_key
from talewright.recommending.graph import ITEM, Graph, IntArray, Read
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.story.fingerprints import fingerprint

_MOST_AT_ONCE = 10
_LARGEST_SHARE = 0.2
_FEWEST_READS = 20


class Config(BaseModel, frozen=True):
    settings: KprnSettings
    entities: tuple[str, ...]
    types: tuple[str, ...]
    relations: tuple[str, ...]


class Kprn(PathNetwork):
    def __init__(self, config: Config) -> None:
        entities, types, relations = config.entities, config.types, config.relations
        super().__init__(len(entities) + 1, len(types) + 1, 2 * len(relations) + 2, config.settings)
        self.config = config

    def on(self, graph: Graph, walks: int, draws: int) -> Reasoner:
        return Reasoner(self, graph, walks, draws)


build = Kprn


class Lesson(NamedTuple):
    """Some of a reader's items, which are hidden together so that they can share the reader's walks."""

    reader: int | None
    items: IntArray


class Ranking(Objective[Lesson]):
    def __init__(self, model: Kprn, graph: Graph) -> None:
        super().__init__()
        self.model, self._graph = model, graph
        self._reasoner = model.on(graph, model.settings.walks, model.settings.paths)

    def forward(self, examples: Sequence[Lesson]) -> Tensor:
        return self.loss(examples, [self.sample(lesson) for lesson in examples])

    def sample(self, lesson: Lesson) -> Pairs:
        """Return the lesson's items and then their negatives, afresh in training and alike in validation."""
        random = np.random.default_rng(int(torch.randint(2**62, ())) if self.training else lesson.items)
        read = np.union1d(self._graph.read_by(lesson.reader), lesson.items)
        count = self.model.settings.negatives * len(lesson.items) * (len(read) < self._graph.items)
        # The nth unread item, found without listing them all.
        places = random.integers(max(self._graph.items - len(read), 1), size=count)
        negatives = places + np.searchsorted(read - np.arange(len(read)), places, side="right")
        items, effort = np.concatenate([lesson.items, negatives]), len(lesson.items) / _MOST_AT_ONCE
        return self._reasoner.sample(lesson.reader, items, random, effort)

    def loss(self, lessons: Sequence[Lesson], batch: Sequence[Pairs]) -> Tensor:
        logits, _ = self._reasoner.judge(batch)
        labels = [np.arange(len(p.items)) < len(e.items) for e, p in zip(lessons, batch, strict=True)]
        wanted = torch.from_numpy(np.concatenate(labels)).to(logits)
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")

    def num_terms(self, example: Lesson) -> int:
        return len(example.items) * (1 + self.model.settings.negatives)

    def cost(self, example: Lesson) -> float:
        return len(example.items)

    def muon_params(self) -> Sequence[Tensor]:
        matrices = [weight for weight in self.model.lstm.parameters() if weight.ndim == 2]
        return [*matrices, self.model.hidden.weight] if self.model.settings.muon else ()


def untrained(graph: Graph, settings: KprnSettings) -> Kprn:
    common = np.flatnonzero(graph.degrees >= max(settings.fewest_edges, 1))
    return Kprn(
        Config(
            settings=settings.model_copy(update={"library": ""}),
            entities=tuple(entity_key(graph.entities[number]) for number in common),
            types=tuple(sorted({kind for kind, _ in graph.entities})),
            relations=tuple(graph.relation_names),
        )
    )


def lessons(graph: Graph, reads: Sequence[Read]) -> list[Lesson]:
    """Part each reader's items into groups small enough that most of what they read stays in sight."""
    made = []
    for name, group in groupby(sorted(reads), lambda read: read[0]):
        shuffled = sorted(group, key=lambda read: fingerprint(f"lesson\t{read_key(read)}"))
        items, reader = np.array([graph.ids[ITEM, item] for _, item in shuffled]), graph.reader(name)
        size = min(_MOST_AT_ONCE, max(1, int(_LARGEST_SHARE * len(graph.read_by(reader)))))
        made += [Lesson(reader, part) for part in np.array_split(items, math.ceil(len(items) / size))]
    return made


def fit(path: Path, settings: KprnSettings, run: Run) -> Kprn:
    data = read_data(path, settings.library)
    training, validation, _ = split_reads(data, settings.held_out)
    used = [read_key(read) for read in training + validation]
    if len(used) < _FEWEST_READS:
        raise StoryError(
            f"Training needs at least {_FEWEST_READS} reads besides those held out, and {path} has "
            f"{len(used)}. Give a longer history; `recommend --history` uses a short one without training."
        )
    run.register_data(len(used), map(fingerprint, used), repr((used, sorted(data.facts))))
    if not validation:
        validation = [training.pop()]
    graph = Graph(data.items, training, data.facts)
    model = untrained(graph, settings)
    examples = lessons(graph, training), lessons(graph, validation)
    train_loop(run, "paths", Ranking(model, graph), *examples, settings, on_best=run.checkpointer(model))
    return model
