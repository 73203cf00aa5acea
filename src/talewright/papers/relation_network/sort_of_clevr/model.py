"""The network, from pixels or from states. An example is a scene with all its questions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from talewright.papers.relation_network.config import RelationNetworkConfig, SortOfClevrSettings
from talewright.papers.relation_network.data import sort_of_clevr as world
from talewright.papers.relation_network.inputs import Cells
from talewright.papers.relation_network.reasoner import Reasoner, summed_loss
from talewright.research.training.run import Run

_FOR_VALIDATION = 500


class Sorter(Reasoner[int]):
    scenes: world.Scenes
    """Those that the examples number."""

    def __init__(self, config: RelationNetworkConfig) -> None:
        super().__init__(config)
        has_states = config.method.endswith("states")
        self.cells = None if has_states else Cells(config.layers.kernel_counts, world.IMAGE_SIZE)
        width, count = (
            (self.cells.width, self.cells.count) if self.cells else (4 + world.OBJECTS, world.OBJECTS)
        )
        self.relate = self.relating(width, world.QUESTION_BITS, len(world.ANSWERS), usual=count, most=count)

    def logits(self, examples: Sequence[int]) -> Tensor:
        scenes = self.scenes.some(examples)
        objects = (
            self.cells(self.tensor(world.render(scenes, only_asked=self.is_warming_up)))
            if self.cells
            else self.tensor(world.states(scenes))
        )
        questions = 3 * self.tensor(world.question_bits(scenes))
        logits: Tensor = self.relate(
            objects.repeat_interleave(questions.shape[1], 0), None, questions.flatten(0, 1)
        )
        return logits

    def loss(self, examples: Sequence[int]) -> Tensor:
        answers = self.tensor(self.scenes.answers[examples])
        return summed_loss(self.logits(examples), answers.flatten()) / answers.shape[1]


build = Sorter


def fit(data: Path, settings: SortOfClevrSettings, run: Run) -> Sorter:
    run.register_data(settings.scenes, (), "")
    model = Sorter(settings.describe(run.recipe.method))
    numbers = range(settings.scenes + min(_FOR_VALIDATION, settings.scenes))
    rng = np.random.default_rng(run.recipe.seed)
    if small := settings.small_steps * settings.batch_size:
        model.scenes = world.generate(small + 1, rng, plain=3, relational=0)
        model.warm_up(run, "small sets", range(small + 1), settings)
    model.scenes = world.generate(len(numbers), rng, settings.plain, settings.relational)
    model.learn(run, numbers[: settings.scenes], numbers[settings.scenes :], settings)
    return model
