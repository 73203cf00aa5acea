"""What a gradient stage needs to go on after a kill, saved without pickle."""

from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from talewright.errors import StoryError
from talewright.files.atomic import replacing
from talewright.research.training.run import START_AGAIN, Entry
from talewright.runtime.checkpoints import Ending, saving_to


class Standing(BaseModel):
    """How far a stage has come."""

    step: int = 0
    best_step: int = 0
    best_loss: float | None = None
    fruitless: int = 0
    """Validations since the best."""
    ending: Ending = "unfinished"
    began: float = 0
    seconds: float = 0
    log: list[Entry] = []


class StageFiles:
    """The latest state of a stage, and its best weights. The state names the file of those by its step."""

    def __init__(self, folder: Path, stage: str, model: torch.nn.Module) -> None:
        self._folder, self._stage = folder, stage
        self._latest = folder / f"{stage}.safetensors"
        trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        saved = model.state_dict().keys()
        self._weights = trained | {name: buffer for name, buffer in model.named_buffers() if name in saved}

    def save(self, standing: Standing, optimiser: torch.optim.Optimizer) -> None:
        best = self._best(standing)
        if standing.best_step == standing.step:
            self._write(best, self._weights, standing)
        moments = {
            f"optimiser/{index}/{name}": moment
            for index, state in optimiser.state_dict()["state"].items()
            for name, moment in state.items()
        }
        ended = standing.ending != "unfinished"
        self._write(self._latest, {} if ended else self._weights | moments, standing)
        for file in set(self._folder.glob(f"{self._stage}.best-*")) - {best}:
            file.unlink()

    def resume(self, optimiser: torch.optim.Optimizer) -> Standing | None:
        """Restore the weights and the optimiser to where the stage stood, if it had begun."""
        if not self._latest.exists():
            return None
        standing, others = self._read(self._latest)
        state = optimiser.state_dict()
        weights = optimiser.param_groups[0]["params"]
        for key, moment in others.items():
            _, index, name = key.split("/")
            # The fused optimiser takes a moment to lie in memory as its weight does.
            laid_out = torch.empty_like(weights[int(index)]).copy_(moment) if moment.ndim == 4 else moment
            state["state"].setdefault(int(index), {})[name] = laid_out
        optimiser.load_state_dict(state)
        return standing

    def restore_best(self, standing: Standing) -> None:
        self._read(self._best(standing))

    def _best(self, standing: Standing) -> Path:
        return self._folder / f"{self._stage}.best-{standing.best_step}.safetensors"

    def _write(self, file: Path, tensors: dict[str, torch.Tensor], standing: Standing) -> None:
        with saving_to(self._folder.parent), replacing(file) as scratch:
            whole = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
            save_file(whole, scratch, metadata={"standing": standing.model_dump_json()})

    @torch.no_grad()
    def _read(self, file: Path) -> tuple[Standing, dict[str, torch.Tensor]]:
        """Copy a file's weights into the model, and return what else it holds."""
        try:
            with safe_open(file, framework="pt") as saved:
                names = set(saved.keys())
                for name in names & self._weights.keys():
                    self._weights[name].copy_(saved.get_tensor(name))
                others = {name: saved.get_tensor(name).clone() for name in names - self._weights.keys()}
                return Standing.model_validate_json(saved.metadata()["standing"]), others
        except (OSError, RuntimeError, SafetensorError) as error:
            raise StoryError(
                f"{file} is missing, cut off or of another model. Give {START_AGAIN}."
            ) from error
