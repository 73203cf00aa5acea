"""A learner whose model is a torch module that a description and its weights rebuild."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from talewright.research.training.learners import Chosen, Learner
from talewright.runtime.extras import require_models
from talewright.runtime.weights import (
    read_config,
    read_weights,
    reading_model,
    write_config,
    write_weights,
)

if TYPE_CHECKING:
    from torch import Tensor

    from talewright.research.training.run import Run


@dataclass(frozen=True)
class NetworkLearner(Learner[Any, Chosen]):
    home: str
    """The module that has `fit(data, settings, run)`, `Config` and `build(description)`.

    What `fit` and `build` return has a `config`. Only the weights that it trains are saved.
    """
    config: type[BaseModel] | None = None  # TRANSITIONAL: required once no module's `Config` is relied on.
    """What model.json holds."""

    def fit(self, data: Path, settings: Chosen, run: "Run") -> Any:
        return import_module(self.home).fit(data, settings, run)

    def save(self, model: Any, folder: Path) -> None:
        write_config(model.config, folder)
        write_weights(_trained(model), folder)

    def load(self, folder: Path) -> Any:
        require_models(f"The method {self.name}")
        from talewright.runtime.pretrained import best_device

        home = import_module(self.home)
        config = read_config(self.config or home.Config, folder)
        with reading_model(folder):
            model = home.build(config)
        read_weights(_trained(model), folder)
        return model.to(best_device()).eval()


def _trained(model: Any) -> dict[str, "Tensor"]:
    """Return the weights that take a gradient, and any running statistics."""
    statistics = {name: buffer for name, buffer in model.named_buffers() if ".running_" in name}
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad} | statistics
