"""The files of a model of our own: model.json and model.safetensors, read strictly."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from talewright.errors import StoryError
from talewright.files.reading import read_json

if TYPE_CHECKING:
    from torch import Tensor

DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"

_REMEDY = "Give a folder that `talewright train` made for this method, or train it again."

Description = TypeVar("Description", bound=BaseModel)


@contextmanager
def reading_model(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:160]
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            reason = f"at {'.'.join(map(str, fault['loc'])) or 'the top'} of {DESCRIPTION}, {fault['msg']}"
        raise StoryError(
            f"{folder} is damaged or holds another kind of model: {reason}. {_REMEDY}"
        ) from error


def write_description(description: BaseModel, folder: Path) -> None:
    (folder / DESCRIPTION).write_text(description.model_dump_json(), encoding="utf-8")


def read_description(kind: type[Description], folder: Path) -> Description:
    data = read_json(folder / DESCRIPTION, _REMEDY)
    with reading_model(folder):
        return kind.model_validate(data)


def write_weights(weights: Mapping[str, "Tensor"], folder: Path) -> None:
    from safetensors.torch import save_file

    save_file({name: weight.detach().contiguous() for name, weight in weights.items()}, folder / WEIGHTS)


def read_weights(weights: Mapping[str, "Tensor"], folder: Path) -> None:
    """Fill the weights from a file that holds just those, in just their shapes."""
    from safetensors.torch import load_file

    with reading_model(folder):
        saved = load_file(folder / WEIGHTS)
        shapes = [{(name, each.shape) for name, each in side.items()} for side in (saved, weights)]
        if odd := shapes[0] ^ shapes[1]:
            raise ValueError(f"the weight {min(odd)[0]} is missing, spare or of another size")
        for name, weight in weights.items():
            if not saved[name].isfinite().all():
                raise ValueError(f"the weight {name} is not finite")
            weight.detach().copy_(saved[name])
