"""Typed settings. Each method extends those of the loop, and lists its paper's values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.research.splits import HELD_OUT_SHARE
from talewright.runtime.checkpoints import (
    read_config,
    read_weights,
    report_model_errors,
    write_config,
    write_weights,
)
from talewright.runtime.extras import require_models
from talewright.runtime.settings import BaseSettings

if TYPE_CHECKING:
    from torch import Tensor

    from talewright.research.training.run import Run


class Settings(BaseSettings, frozen=True):
    BETAS: ClassVar[tuple[float, float]] = (0.9, 0.999)
    """Adam's."""

    learning_rate: PositiveFloat = 1e-3
    batch_size: PositiveInt = 32
    """Examples in a step, over all processes together."""
    epochs: PositiveInt = 3
    steps: NonNegativeInt = 0
    """If not 0, the length of the run, in place of `epochs`."""
    warmup_steps: NonNegativeInt = 3
    decay: float = Field(default=0.4, ge=0, le=1)
    """The last share of the run, over which the learning rate falls to nothing."""
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat = 1.0
    """The longest that a step's gradient may be."""
    validate_every: PositiveInt = 100
    """Steps between validations. Each epoch ends with one too."""
    patience: PositiveInt = 3
    """Stop after this many validations that bring no new best."""
    held_out: float = Field(default=HELD_OUT_SHARE, ge=0, lt=1)
    """The share of unsplit data that is kept for `eval`."""


# MERGED What a verb declares so that `train` can run it. Each verb keeps a list of these, called LEARNERS.

Model = TypeVar("Model")
SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class Learner(ABC, Generic[Model, SettingsT]):
    """A method that is trained. It imports torch only when it is called."""

    name: str
    job: str
    settings: type[SettingsT]
    generates_data: bool = field(default=False, kw_only=True)
    """It generates its examples, so `train` needs no --data, and `fit` has no use for the path."""

    @abstractmethod
    def fit(self, data: Path, settings: SettingsT, run: "Run") -> Model:
        """Tell `run.register_data` which examples will be used, then learn. Gradient stages call `descend`."""

    @abstractmethod
    def save(self, model: Model, folder: Path) -> None:
        """Write the model into an empty folder, as JSON and safetensors."""

    @abstractmethod
    def load(self, folder: Path) -> Model: ...


# MERGED A learner whose model is a torch module that a description and its weights rebuild.


@dataclass(frozen=True)
class NetworkLearner(Learner[Any, SettingsT]):
    module: str
    """The module that has `fit(data, settings, run)`, `Config` and `build(description)`.

    What `fit` and `build` return has a `config`. Only the weights that it trains are saved.
    """
    config: type[BaseModel] | None = None  # TRANSITIONAL: required once no module's `Config` is relied on.
    """What model.json holds."""

    def fit(self, data: Path, settings: SettingsT, run: "Run") -> Any:
        return import_module(self.module).fit(data, settings, run)

    def save(self, model: Any, folder: Path) -> None:
        write_config(model.config, folder)
        write_weights(_trained(model), folder)

    def load(self, folder: Path) -> Any:
        require_models(f"The method {self.name}")
        from talewright.runtime.hardware import best_device

        module = import_module(self.module)
        config = read_config(self.config or module.Config, folder)
        with report_model_errors(folder):
            model = module.build(config)
        read_weights(_trained(model), folder)
        return model.to(best_device()).eval()


def _trained(model: Any) -> dict[str, "Tensor"]:
    """Return the weights that take a gradient, and any running statistics."""
    statistics = {name: buffer for name, buffer in model.named_buffers() if ".running_" in name}
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad} | statistics
