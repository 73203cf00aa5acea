"""The network, from rows of state or from pixels."""

import random
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from talewright.errors import StoryError
from talewright.files.photos import read_photo
from talewright.papers.relation_network.config import ClevrSettings, RelationNetworkConfig
from talewright.papers.relation_network.data.clevr import ATTRIBUTES, MAX_OBJECTS, Clevr, read_clevr
from talewright.papers.relation_network.data.clevr_questions import (
    ANSWERS,
    ClevrQuestion,
    generate_questions,
    published_questions,
)
from talewright.papers.relation_network.inputs import Cells, Sentences
from talewright.papers.relation_network.reasoner import Reasoner, summed_loss
from talewright.research.layers.vocabulary import PAD, Vocabulary
from talewright.research.splits import split_for_training
from talewright.research.training.run import Run
from talewright.runtime.pixels import resize_square
from talewright.story.fingerprints import fingerprint

_SIDE, _SHIFT, _TURN = 128, 4, 0.05
_TRAITS = {value: number for number, value in enumerate(v for each in ATTRIBUTES.values() for v in each)}
_FOR_VALIDATION = 4000
_FOR_WORDS = 20_000
_WARM_UPS = {
    "no relations": (0.1, 3, ("zero_hop",)),
    "small sets": (
        0.9,
        3,
        ("zero_hop", "one_hop", "same_relate", "single_or", "comparison", "compare_integer"),
    ),
}
"""Each stage's share of `small_steps`, the most things in a scene, and the kinds of question."""


class Example(NamedTuple):
    """A question in few bytes, as there may be millions."""

    places: NDArray[Any]
    traits: bytes
    words: bytes
    answer: int
    image: Path


class ClevrReader(Reasoner[Example]):
    def __init__(self, config: RelationNetworkConfig) -> None:
        super().__init__(config)
        layers = config.layers
        self.vocabulary = Vocabulary(config.words)
        self.questions = Sentences(len(self.vocabulary), layers.word_width, layers.lstm)
        self.cells = Cells(layers.kernel_counts, _SIDE) if config.method == "rn-pixels" else None
        width, usual, most = 2 + len(_TRAITS), 6, MAX_OBJECTS
        if self.cells:
            width, usual, most = self.cells.width, self.cells.count, self.cells.count
        self._is_blind = config.method == "question-only"
        self.relate = self.relating(
            width, layers.lstm, len(ANSWERS), usual=usual, most=0 if self._is_blind else most
        )
        self._pictures: dict[Path, NDArray[Any]] = {}

    def examples(self, clevr: Clevr, questions: Any) -> list[Example]:
        scenes = {
            scene.image_filename: (
                np.array([thing.position[:2] for thing in scene.objects], np.float32),
                clevr.image(scene),
            )
            for scene in clevr.scenes
        }

        def example(asked: ClevrQuestion) -> Example:
            places, image = scenes[asked.scene.image_filename]
            traits = bytes([_TRAITS[value] for thing in asked.graph.objects for value in thing.values()])
            return Example(
                places, traits, bytes(self.vocabulary.encode(asked.text)), ANSWERS.index(asked.answer), image
            )

        return list(map(example, questions))

    def logits(self, examples: Sequence[Example]) -> Tensor:
        asked = 3 * self.questions(self._table([each.words for each in examples]).long())
        objects, mask = (self._seen(self.cells, examples), None) if self.cells else self._states(examples)
        logits: Tensor = (
            self.relate(objects[:, :0], None, asked) if self._is_blind else self.relate(objects, mask, asked)
        )
        return logits

    def loss(self, examples: Sequence[Example]) -> Tensor:
        return summed_loss(self.logits(examples), self.tensor([each.answer for each in examples]))

    def _table(self, rows: Sequence[bytes]) -> Tensor:
        width = max(*map(len, rows), 1)
        filled = bytearray().join(row.ljust(width, bytes([PAD])) for row in rows)
        return self.tensor(np.frombuffer(filled, np.uint8).reshape(len(rows), width))

    def _states(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        traits = self._table([each.traits for each in examples]).view(len(examples), -1, len(ATTRIBUTES))
        mask = (traits > 0).any(2)
        states = torch.zeros(*mask.shape, len(_TRAITS) + 2, device=self.device).scatter_(2, traits.long(), 1)
        places = [each.places[: len(each.traits) // len(ATTRIBUTES)] for each in examples]
        states[mask, -2:] = self.tensor(np.concatenate(places)) / 2
        return 3 * states, mask

    def _seen(self, cells: Cells, examples: Sequence[Example]) -> Tensor:
        files = list(dict.fromkeys(each.image for each in examples))
        for file in files:
            if file not in self._pictures:
                self._pictures[file] = np.asarray(
                    resize_square(Image.fromarray(read_photo(file).pixels[..., :3]), _SIDE)
                )
        pictures = self.tensor([self._pictures[file] for file in files])
        objects: Tensor = cells(_jittered(pictures) if self.training else pictures)
        return objects[[files.index(each.image) for each in examples]]


def _jittered(pictures: Tensor) -> Tensor:
    """Shift each by up to 4 pixels and turn it by up to 0.05 radians, as the paper does."""
    turn, across, down = torch.rand(3, len(pictures), device=pictures.device) * 2 - 1
    cos, sin, step = (turn * _TURN).cos(), (turn * _TURN).sin(), 2 * _SHIFT / _SIDE
    moves = torch.stack([cos, -sin, across * step, sin, cos, down * step], dim=1).view(-1, 2, 3)
    planes = pictures.permute(0, 3, 1, 2).float()
    with torch.autocast(pictures.device.type, enabled=False):
        grid = nn.functional.affine_grid(moves, list(planes.shape), align_corners=False)
        moved = nn.functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    return moved.permute(0, 2, 3, 1)


build = ClevrReader


def fit(data: Path, settings: ClevrSettings, run: Run) -> ClevrReader:
    clevr, sees = read_clevr(data), run.recipe.method == "rn-pixels"
    scenes = [
        scene
        for scene in clevr.scenes
        if (settings.only_fit or scene.split.startswith("train"))
        and (not sees or clevr.image(scene).exists())
    ]
    if not (published_questions(clevr, scenes) or (scenes and settings.generated)):
        raise StoryError(
            f"{data} has no training scenes with questions{' and images' * sees}. Get the set again."
        )
    parts = (
        (scenes, scenes)
        if settings.only_fit
        else split_for_training(scenes, lambda s: s.image_filename, 0, 200)
    )
    names = [scene.image_filename for scene in scenes]
    rng = random.Random(run.recipe.seed)
    made_up = [generate_questions(part, rng, resample=not sees) for part in parts]
    counts = settings.generated, min(settings.generated // 10, _FOR_VALIDATION)
    given = [published_questions(clevr, part) for part in parts]
    run.register_data(counts[0] + len(given[0]), map(fingerprint, names), " ".join(names))
    sample = [*given[0][:_FOR_WORDS], *islice(made_up[0], min(counts[0], _FOR_WORDS))]
    # A word's number has to fit in a byte. CLEVR has about 90.
    words = Vocabulary.from_texts((each.text for each in sample), 250).words
    model = ClevrReader(settings.describe(run.recipe.method, words, ANSWERS))
    training, validation = (
        model.examples(clevr, own) + model.examples(clevr, islice(more, count))
        for own, more, count in zip(given, made_up, counts, strict=True)
    )
    if not validation:
        raise StoryError(f"{data} has too few questions to validate on. Add --set generated=100000.")
    for stage, (share, most, kinds) in () if sees else _WARM_UPS.items():
        few = generate_questions(parts[0], rng, resample=True, most=most, kinds=kinds)
        count = min(round(share * settings.small_steps * settings.batch_size), settings.generated // 4)
        model.warm_up(run, stage, model.examples(clevr, islice(few, count)), settings, share)
    model.learn(run, training, validation[: 2 * _FOR_VALIDATION], settings)
    if settings.only_fit:
        right = model.predict(training).argmax(1) == torch.tensor([each.answer for each in training])
        run.metrics["training_accuracy"] = round(float(right.float().mean()), 4)
    return model
