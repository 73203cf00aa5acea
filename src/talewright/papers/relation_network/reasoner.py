"""What the networks of the four tasks share."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from talewright.papers.relation_network.config import RelationNetworkConfig, RelationSettings
from talewright.papers.relation_network.model import FlatMlp, RelationModule
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Example, Objective
from talewright.research.training.run import Run
from talewright.runtime.hardware import has_bfloat16
from talewright.runtime.progress import batches

_AT_ONCE = 256


class Reasoner(Objective[Example]):
    """A task's inputs, and over them the relation module or the MLP."""

    def __init__(self, config: RelationNetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.is_warming_up = False
        self._settings: RelationSettings | None = None

    def relating(self, width: int, question: int, outputs: int, *, usual: int, most: int) -> nn.Module:
        if self.config.is_flat:
            return FlatMlp(self.config.layers, width, question, outputs, most)
        return RelationModule(self.config.layers, width, question, outputs, usual)

    @abstractmethod
    def logits(self, examples: Sequence[Example]) -> Tensor:
        """Return a row for each question."""

    @abstractmethod
    def loss(self, examples: Sequence[Example]) -> Tensor: ...

    def forward(self, examples: Sequence[Example]) -> Tensor:
        halved = bool(self._settings and self._settings.bfloat16) and has_bfloat16(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=halved):
            return self.loss(examples)

    @torch.inference_mode()
    def predict(self, examples: Sequence[Example]) -> Tensor:
        """Return the logits, worked in float32 so that a score is the same on any machine."""
        self.eval()
        return torch.cat([self.logits(batch).cpu() for batch in batches(examples, _AT_ONCE)])

    def warm_up(
        self, run: Run, stage: str, examples: Sequence[Example], settings: RelationSettings, share: float = 1
    ) -> None:
        """Learn from small sets first. In a large one, the pair that matters is lost among the rest."""
        if settings.small_steps and len(examples) > 1:
            self._settings, self.is_warming_up = settings, True
            brief = settings.model_copy(
                update={"steps": math.ceil(share * settings.small_steps), "decay": 0.2}
            )
            apart = min(len(examples) // 10 + 1, _AT_ONCE)
            train_loop(run, stage, self, examples[apart:], examples[:apart], brief, time_share=0.4)
            self.is_warming_up = False

    def learn(
        self, run: Run, training: Sequence[Example], validation: Sequence[Example], settings: RelationSettings
    ) -> None:
        self._settings = settings
        train_loop(run, "relations", self, training, validation, settings, on_best=run.checkpointer(self))

    def muon_params(self) -> Sequence[Tensor]:
        if not (self._settings and self._settings.muon):
            return ()
        *hidden, _ = (
            weight for name, weight in self.named_parameters() if weight.ndim > 1 and "embedding" not in name
        )
        return hidden

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, rows: Any) -> Tensor:
        return torch.as_tensor(np.asarray(rows), device=self.device)


def summed_loss(logits: Tensor, answers: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits.float(), answers.long(), reduction="sum")
