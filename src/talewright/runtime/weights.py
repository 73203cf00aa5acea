"""The files of a model of our own: model.json and model.safetensors, read strictly."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from talewright.errors import StoryError
from talewright.files.reading import read_json
from talewright.runtime.checkpoints import read_checkpoint
from talewright.runtime.migrations import Renames, renames_from

if TYPE_CHECKING:
    from torch import Tensor

CONFIG_FILE, WEIGHTS_FILE = "model.json", "model.safetensors"

_REMEDY = "Give a folder that `talewright train` made for this method, or train it again."

Config = TypeVar("Config", bound=BaseModel)


@contextmanager
def reading_model(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:160]
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            reason = f"at {'.'.join(map(str, fault['loc'])) or 'the top'} of {CONFIG_FILE}, {fault['msg']}"
        raise StoryError(
            f"{folder} is damaged or holds another kind of model: {reason}. {_REMEDY}"
        ) from error


def _renames(folder: Path) -> Renames:
    if (checkpoint := read_checkpoint(folder)) is None:
        return Renames()
    return renames_from(checkpoint.format, checkpoint.recipe.job, checkpoint.recipe.method)


def write_config(config: BaseModel, folder: Path) -> None:
    (folder / CONFIG_FILE).write_text(config.model_dump_json(), encoding="utf-8")


def read_config(kind: type[Config], folder: Path) -> Config:
    data = read_json(folder / CONFIG_FILE, _REMEDY)
    with reading_model(folder):
        return kind.model_validate(_renames(folder).of_config(data))


def write_weights(weights: Mapping[str, "Tensor"], folder: Path) -> None:
    from safetensors.torch import save_file

    save_file({name: weight.detach().contiguous() for name, weight in weights.items()}, folder / WEIGHTS_FILE)


def read_weights(weights: Mapping[str, "Tensor"], folder: Path) -> None:
    """Fill the weights from a file that holds just those, in just their shapes."""
    from safetensors.torch import load_file

    with reading_model(folder):
        saved = _renames(folder).of_weights(load_file(folder / WEIGHTS_FILE))
        shapes = [{(name, each.shape) for name, each in side.items()} for side in (saved, weights)]
        if odd := shapes[0] ^ shapes[1]:
            raise ValueError(f"the weight {min(odd)[0]} is missing, spare or of another size")
        for name, weight in weights.items():
            if not saved[name].isfinite().all():
                raise ValueError(f"the weight {name} is not finite")
            weight.detach().copy_(saved[name])
