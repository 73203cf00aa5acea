"""What a verb declares so that `train` can run it. Each verb keeps a list of these, called LEARNERS."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from talewright.research.training.settings import Settings

if TYPE_CHECKING:
    from talewright.research.training.run import Run

Model = TypeVar("Model")
Chosen = TypeVar("Chosen", bound=Settings)


@dataclass(frozen=True)
class Learner(ABC, Generic[Model, Chosen]):
    """A method that is trained. It imports torch only when it is called."""

    name: str
    job: str
    settings: type[Chosen]
    makes_data: bool = field(default=False, kw_only=True)
    """It generates its examples, so `train` needs no --data, and `fit` has no use for the path."""

    @abstractmethod
    def fit(self, data: Path, settings: Chosen, run: "Run") -> Model:
        """Tell `run.begin` which examples will be used, then learn. Gradient stages call `descend`."""

    @abstractmethod
    def save(self, model: Model, folder: Path) -> None:
        """Write the model into an empty folder, as JSON and safetensors."""

    @abstractmethod
    def load(self, folder: Path) -> Model: ...
