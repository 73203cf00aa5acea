"""The network for bAbI: each of the last twenty sentences is an object, tagged with how far back it is."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from talewright.papers.relation_network.config import BabiSettings, RelationNetworkConfig
from talewright.papers.relation_network.data.babi import WINDOW, BabiQuestion, load_training_splits
from talewright.papers.relation_network.inputs import Sentences
from talewright.papers.relation_network.reasoner import Reasoner, summed_loss
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.vocabulary import UNK, Vocabulary
from talewright.research.training.run import Run


class BabiReader(Reasoner[BabiQuestion]):
    def __init__(self, config: RelationNetworkConfig) -> None:
        super().__init__(config)
        layers = config.layers
        self.vocabulary = Vocabulary(config.words)
        self._answers = {answer: number for number, answer in enumerate(config.answers)}
        self._encoded: dict[str, list[int]] = {}
        self.sentences = Sentences(len(self.vocabulary), layers.word_width, layers.lstm)
        self.questions = Sentences(len(self.vocabulary), layers.word_width, layers.lstm)
        self.relate = self.relating(
            layers.lstm + WINDOW, layers.lstm, len(self._answers), usual=8, most=WINDOW
        )

    def logits(self, examples: Sequence[BabiQuestion]) -> Tensor:
        # Most sentences come several times in a batch, and are read once.
        known = {"": 0}
        stories = [
            [known.setdefault(s, len(known)) for s in each.story[: -WINDOW - 1 : -1]] for each in examples
        ]
        rows = pad_batch([story or [0] for story in stories], self.device, pad_id=0)
        states = self.sentences(self._words(list(known)))[rows]
        # One more 1 for each step back, so that "later than" is a difference and need not be learnt by heart.
        back = torch.ones(WINDOW, WINDOW, dtype=states.dtype, device=self.device).tril()[: rows.shape[1]]
        objects = torch.cat([states, back.expand(len(rows), -1, -1)], dim=2)
        asked = self.questions(self._words([each.text for each in examples]))
        logits: Tensor = self.relate(objects, rows > 0, asked)
        return logits

    def loss(self, examples: Sequence[BabiQuestion]) -> Tensor:
        return summed_loss(
            self.logits(examples), self.tensor([self._answers[each.answer] for each in examples])
        )

    def _words(self, texts: Sequence[str]) -> Tensor:
        for text in texts:
            if text not in self._encoded:
                self._encoded[text] = self.vocabulary.encode(text) or [UNK]
        return pad_batch([self._encoded[text] for text in texts], self.device)


build = BabiReader


def fit(data: Path, settings: BabiSettings, run: Run) -> BabiReader:
    training, validation, names = load_training_splits(data, settings.held_out)
    both = training + validation
    run.register_data(len(both), names, " ".join(names))
    texts = (text for each in training for text in (*each.story[-WINDOW:], each.text))
    words = Vocabulary.from_texts([*dict.fromkeys(texts)] * 2, 10_000).words
    model = BabiReader(
        settings.describe(run.recipe.method, words, tuple(sorted({each.answer for each in both})))
    )
    model.learn(run, training, validation, settings)
    return model
