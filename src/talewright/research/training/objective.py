"""What the loop asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

import torch

Example = TypeVar("Example")


class Objective(torch.nn.Module, ABC, Generic[Example]):
    """A model with its loss. The weights that require a gradient are the ones that are trained."""

    @abstractmethod
    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        """Return the loss as a sum, so that a batch gives the same however it is shared out."""

    def num_terms(self, example: Example) -> int:
        """Return how many terms an example adds to that sum."""
        return 1

    def cost(self, example: Example) -> float:
        """Return the time that an example takes, in any unit."""
        return 1

    def micro_batches(self, examples: Sequence[Example]) -> Iterable[Sequence[Example]]:
        """Part the examples into the groups that go through the model together."""
        return [examples]

    def muon_params(self) -> Sequence[torch.Tensor]:
        """Return the weights for Muon to train. AdamW trains the rest."""
        return ()
