"""DialogBERT's encoder and DORN, trained on stories with sentences in place of utterances."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from talewright.judge.order import DornSettings
from talewright.judge.stories import Sentences, begin_on_stories
from talewright.nn.dorn import Dorn, ranking_loss
from talewright.nn.hierarchy import Hierarchy
from talewright.nn.padding import padded
from talewright.nn.shape import Description
from talewright.nn.vocabulary import Vocabulary
from talewright.runtime.batches import batches
from talewright.runtime.training.loop import descend
from talewright.runtime.training.objective import Objective
from talewright.runtime.training.run import Run

_AT_ONCE = 128


class Orderer(Objective[Sentences]):
    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description, self.vocabulary = description, Vocabulary(description.words)
        self.encoder = Hierarchy(description.shape, len(self.vocabulary))
        # Here every context is shuffled, so a place tells nothing, and all are given the same vector.
        nn.init.zeros_(self.encoder.utterance_places.requires_grad_(False).weight)
        self.dorn = Dorn(description.shape.width)

    def forward(self, examples: Sequence[Sentences]) -> Tensor:
        """Without places, shuffling would change nothing, so the stories are read as they stand."""
        states, mask = self.encoder.read(examples, self.vocabulary)
        places = padded([range(len(story)) for story in examples], states.device)
        return ranking_loss(self.dorn(states, mask), places, mask).sum()

    @torch.inference_mode()
    def ranks(self, stories: Sequence[Sentences]) -> list[list[float]]:
        read = (self.encoder.read(batch, self.vocabulary) for batch in batches(stories, _AT_ONCE))
        return [scores for states, mask in read for scores in self.dorn.listed(states, mask)]


build = Orderer


def fit(data: Path, settings: DornSettings, run: Run) -> Orderer:
    stories = begin_on_stories(data, settings.held_out, run)
    size = settings.utterances
    training, validation = (
        [story[first : first + size] for story in part for first in range(0, len(story) - 1, size)]
        for part in stories
    )
    vocabulary = Vocabulary.count((sentence for story in training for sentence in story), settings.words)
    model = Orderer(Description(shape=settings.shape, words=vocabulary.words))
    descend(run, "order", model, training, validation, settings, keep=run.keeping(model))
    return model
