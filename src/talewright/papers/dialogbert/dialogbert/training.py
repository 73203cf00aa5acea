"""The three losses: next-utterance generation (NUG), masked utterance regression (MUR) and order (DUOR)."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from talewright.papers.dialogbert.data import as_reply, read_lessons
from talewright.papers.dialogbert.dialogbert.model import DialogBert
from talewright.papers.dialogbert.dorn import ranking_loss
from talewright.papers.dialogbert.hierarchy import Tokens
from talewright.papers.dialogbert.settings import DialogBertSettings
from talewright.research.layers.config import Config
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.vocabulary import MASK
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run

Encoded = Sequence[Tokens]
"""A dialogue."""

_MASKED, _REPLACED = 0.8, 0.1


@dataclass
class Task:
    """One context and its reply, by the indices of utterances in a batch."""

    context: list[int]
    reply: int
    true_places: list[int] = field(default_factory=list)
    """If the context was shuffled, where each of its utterances belongs."""
    hidden: tuple[int, int] | None = None
    """The place that was picked for regression, and the utterance that stood there."""


def corrupt(task: Task, utterances: int, settings: DialogBertSettings, chance: random.Random) -> None:
    """Shuffle the context or mask a part. The index `utterances` stands for [CLS] [MASK] [SEP]."""
    count = len(task.context)
    if count < 2:  # It has no order, and nothing to tell a masked utterance by.
        return
    if settings.duor and chance.random() < settings.shuffled:
        task.true_places = chance.sample(range(count), count)
        task.context = [task.context[place] for place in task.true_places]
    elif settings.mur:
        place, draw = chance.randrange(count), chance.random()
        task.hidden = (place, task.context[place])
        if draw < _MASKED + _REPLACED:
            task.context[place] = utterances if draw < _MASKED else chance.randrange(utterances)


class DialogueLoss(Objective[Encoded]):
    """An example is a whole dialogue, so each utterance is encoded once for all the contexts that hold it."""

    def __init__(self, model: DialogBert, settings: DialogBertSettings) -> None:
        super().__init__()
        self.model, self.settings = model, settings

    def num_terms(self, example: Encoded) -> int:
        return sum(len(as_reply(reply)) for reply in example[1:])

    def cost(self, example: Encoded) -> float:
        return self.num_terms(example)

    def forward(self, examples: Sequence[Encoded]) -> Tensor:
        """In validation nothing is corrupted, so the loss is the log of perplexity."""
        utterances: list[Tokens] = []
        tasks = []
        for dialogue in examples:
            first = len(utterances)
            utterances += dialogue
            for reply in range(first + 1, len(utterances)):
                tasks.append(Task(list(range(max(first, reply - self.settings.utterances), reply)), reply))
        if self.training:
            chance = random.Random(int(torch.randint(2**62, ())))
            for task in tasks:
                corrupt(task, len(utterances), self.settings, chance)
        return sum(self.means(utterances, tasks).values(), torch.zeros(())) * sum(
            map(self.num_terms, examples)
        )

    def means(self, utterances: Sequence[Tokens], tasks: Sequence[Task]) -> dict[str, Tensor]:
        """Return each loss that has any task, averaged and weighted."""
        model, means = self.model, {}
        vectors = model.encoder.utterances([*utterances, [MASK]])
        states, mask = model.encoder.contexts(vectors, [task.context for task in tasks])
        if rows := [row for row, task in enumerate(tasks) if not task.true_places]:
            replies = [as_reply(utterances[tasks[row].reply]) for row in rows]
            means["nug"] = model.reply_losses(states[rows], mask[rows], replies).sum() / sum(
                map(len, replies)
            )
        if hidden := [(row, *task.hidden) for row, task in enumerate(tasks) if task.hidden]:
            rows, places, originals = map(list, zip(*hidden, strict=True))
            errors = model.regress(states[rows, places]) - vectors[originals].detach()
            means["mur"] = self.settings.mur * errors.square().mean()
        if rows := [row for row, task in enumerate(tasks) if task.true_places]:
            true_places = pad_batch([tasks[row].true_places for row in rows], states.device)
            states, mask = (each[rows, : true_places.shape[1]] for each in (states, mask))
            means["duor"] = (
                self.settings.duor * ranking_loss(model.dorn(states, mask), true_places, mask).mean()
            )
        return means


def fit(data: Path, settings: DialogBertSettings, run: Run) -> DialogBert:
    lessons = read_lessons(data, settings)
    lessons.announce(run)
    model = DialogBert(Config(shape=settings.shape, words=lessons.vocabulary.words))
    training, validation = (
        [[lessons.vocabulary.encode(line) for line in dialogue] for dialogue in dialogues]
        for dialogues in (lessons.training, lessons.validation)
    )
    train_loop(
        run,
        "replies",
        DialogueLoss(model, settings),
        training,
        validation,
        settings,
        on_best=run.checkpointer(model),
    )
    return model
