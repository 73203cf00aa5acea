"""A learner whose model is a torch module that a description and its weights rebuild."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talewright.runtime.extras import require_models
from talewright.runtime.training.learners import Chosen, Learner
from talewright.runtime.weights import (
    read_description,
    read_weights,
    reading_model,
    write_description,
    write_weights,
)

if TYPE_CHECKING:
    from torch import Tensor

    from talewright.runtime.training.run import Run


@dataclass(frozen=True)
class NetworkLearner(Learner[Any, Chosen]):
    home: str
    """The module that has `fit(data, settings, run)`, `Description` and `build(description)`.

    What `fit` and `build` return has a `description`. Only the weights that it trains are saved.
    """

    def fit(self, data: Path, settings: Chosen, run: "Run") -> Any:
        return import_module(self.home).fit(data, settings, run)

    def save(self, model: Any, folder: Path) -> None:
        write_description(model.description, folder)
        write_weights(_trained(model), folder)

    def load(self, folder: Path) -> Any:
        require_models(f"The method {self.name}")
        from talewright.runtime.pretrained import best_device

        home = import_module(self.home)
        description = read_description(home.Description, folder)
        with reading_model(folder):
            model = home.build(description)
        read_weights(_trained(model), folder)
        return model.to(best_device()).eval()


def _trained(model: Any) -> dict[str, "Tensor"]:
    """Return the weights that take a gradient, and any running statistics."""
    statistics = {name: buffer for name, buffer in model.named_buffers() if ".running_" in name}
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad} | statistics
