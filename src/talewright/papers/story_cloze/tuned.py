"""A pretrained encoder trained to pick the right ending: after its story or, as a control, without it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from talewright.papers.story_cloze.examples import Marks, context_of, name_of, paired, with_endings
from talewright.papers.story_cloze.settings import TunedSettings
from talewright.reading.corpus.formats import ClozeStory
from talewright.research.datasets.stories import find_cloze_table, read_cloze
from talewright.research.splits import split_for_training
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.runtime.model_files import canonical_name
from talewright.runtime.pretrained import Text, TextEncoder, encode_batched
from talewright.runtime.progress import batches
from talewright.story.fingerprints import fingerprint

_STORIES_AT_ONCE = 8
_MOST_FOR_VALIDATION = 64


class Config(BaseModel, frozen=True, extra="forbid"):
    encoder: str
    layers: int
    reads_context: bool


class EndingPicker(Objective[ClozeStory]):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.encoder = TextEncoder.load(config.encoder, head=True)
        # A head that knows entailment is a good start. Any other gives its first label less its last.
        follows, contradicts = map(self.encoder.label_index, ("entail", "contradict"))
        self._for, self._against = follows or 0, -1 if contradicts is None else contradicts
        if config.layers:
            self._freeze_all_but_top(config.layers)

    def _freeze_all_but_top(self, count: int) -> None:
        network = self.encoder.network
        network.base_model.requires_grad_(False)
        stacks = [each for each in network.base_model.modules() if isinstance(each, nn.ModuleList)]
        max(reversed(stacks), key=len)[-count:].requires_grad_(True)
        for name, weight in network.named_parameters():
            weight.requires_grad |= name in self.encoder.missing_keys

    def forward(self, examples: Sequence[ClozeStory]) -> Tensor:
        self.encoder.eval()  # Dropout takes a third of a step on a processor, and one epoch needs none.
        marks = self._mark(self._texts(examples)).view(-1, 2)
        right = torch.tensor([story.right for story in examples], device=marks.device)
        return nn.functional.cross_entropy(marks, right, reduction="sum")

    def micro_batches(self, examples: Sequence[ClozeStory]) -> Iterable[Sequence[ClozeStory]]:
        return batches(sorted(examples, key=lambda story: len(context_of(story))), _STORIES_AT_ONCE)

    def marks(self, stories: Sequence[ClozeStory]) -> Marks:
        return paired(encode_batched(self._mark, self._texts(stories)).tolist())

    def _texts(self, stories: Sequence[ClozeStory]) -> list[Text]:
        return [pair if self.config.reads_context else pair[1] for pair in with_endings(stories)]

    def _mark(self, texts: Sequence[Text]) -> Tensor:
        logits: Tensor = self.encoder(texts)
        return logits[:, self._for] - (logits[:, self._against] if logits.shape[1] > 1 else 0)


build = EndingPicker


def fit(data: Path, settings: TunedSettings, run: Run) -> EndingPicker:
    # The corpus of stories has no wrong endings, so only the published validation set can teach.
    stories = read_cloze(find_cloze_table(data, ("validation", "test")))
    training, validation = split_for_training(stories, name_of, settings.held_out, _MOST_FOR_VALIDATION)
    used = training + validation
    content = repr([(story.context, story.endings, story.right) for story in used])
    run.register_data(len(training), (fingerprint(name_of(story)) for story in used), content)
    config = Config(
        encoder=canonical_name(settings.encoder),
        layers=settings.layers,
        reads_context=run.recipe.method == "tuned",
    )
    with run.downloading():
        model = EndingPicker(config)
    train_loop(run, "endings", model, training, validation, settings, on_best=run.checkpointer(model))
    return model
