"""DialogBERT's encoder and DORN, trained on stories with sentences in place of utterances."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from talewright.papers.dialogbert.dorn import Dorn, ranking_loss
from talewright.papers.dialogbert.hierarchy import Hierarchy
from talewright.papers.dialogbert.order import DornSettings
from talewright.research.datasets.stories import Sentences, prepare_stories
from talewright.research.layers.config import Config
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.vocabulary import Vocabulary
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.runtime.progress import batches

_AT_ONCE = 128


class Orderer(Objective[Sentences]):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.vocabulary = config, Vocabulary(config.words)
        self.encoder = Hierarchy(config.shape, len(self.vocabulary))
        # Here every context is shuffled, so a place tells nothing, and all are given the same vector.
        nn.init.zeros_(self.encoder.utterance_places.requires_grad_(False).weight)
        self.dorn = Dorn(config.shape.width)

    def forward(self, examples: Sequence[Sentences]) -> Tensor:
        """Without places, shuffling would change nothing, so the stories are read as they stand."""
        states, mask = self.encoder.read(examples, self.vocabulary)
        places = pad_batch([range(len(story)) for story in examples], states.device)
        return ranking_loss(self.dorn(states, mask), places, mask).sum()

    @torch.inference_mode()
    def ranks(self, stories: Sequence[Sentences]) -> list[list[float]]:
        read = (self.encoder.read(batch, self.vocabulary) for batch in batches(stories, _AT_ONCE))
        return [scores for states, mask in read for scores in self.dorn.listed(states, mask)]


build = Orderer


def fit(data: Path, settings: DornSettings, run: Run) -> Orderer:
    stories = prepare_stories(data, settings.held_out, run)
    size = settings.utterances
    training, validation = (
        [story[first : first + size] for story in part for first in range(0, len(story) - 1, size)]
        for part in stories
    )
    vocabulary = Vocabulary.from_texts((sentence for story in training for sentence in story), settings.words)
    model = Orderer(Config(shape=settings.shape, words=vocabulary.words))
    train_loop(run, "order", model, training, validation, settings, on_best=run.checkpointer(model))
    return model
