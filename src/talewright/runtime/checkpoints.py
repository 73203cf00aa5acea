"""A trained model's folder: the method's own files, checkpoint.json and a card, all replaced at once."""

import os
import shlex
import shutil
import warnings
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, StringConstraints, ValidationError
from safetensors import SafetensorError

from talewright.errors import StoryError, StoryWarning
from talewright.files.atomic import writing_to
from talewright.files.reading import StrPath, check_format, read_json
from talewright.runtime.migrations import Renames, renames_from

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 2
MANIFEST = "checkpoint.json"
CARD = "README.md"
SHIPPED = Path(__file__).parents[1] / "weights"
"""Holds JOB/METHOD for each model that comes with the package."""

_BEING_WRITTEN, _WRITTEN = ".saving", ".saved"
_RESTORE = "Restore it from a copy, or train again."

StopReason = Literal["finished", "stopped early", "out of time", "unfinished"]


class TrainResult(BaseModel, frozen=True):
    """The result of `train` and `tune`."""

    job: str
    method: str
    examples: int
    steps: int
    weights: int
    """How many were trained."""
    metrics: dict[str, float]
    ending: StopReason
    seconds: float
    samples: dict[str, str] = {}


class Recipe(BaseModel, frozen=True):
    """All that decides a run's result, but for its time budget."""

    job: str
    method: str
    data: str
    """The name of the file or folder, without the path to it. Empty if the data was generated."""
    seed: int
    settings: dict[str, Any]


class Checkpoint(BaseModel, frozen=True):
    format: int = FORMAT
    recipe: Recipe
    result: TrainResult
    trained_on: tuple[str, ...]
    """A fingerprint of each example that was learnt from or validated on."""
    files: tuple[Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$")], ...] = ()


def shipped_folder(job: str, method: str) -> Path:
    if not (folder := SHIPPED / job / method).is_dir():
        raise StoryError(
            f"Talewright ships no weights for {method}. Make some with `talewright train "
            f"{method} --data PATH -o DIR --job {job}`, and give --model DIR."
        )
    return folder


def has_checkpoint(folder: Path) -> bool:
    with writing_to(folder):
        _move_in(folder)
    return os.path.exists(folder / MANIFEST)  # noqa: PTH110 (never raises)


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """Return what a folder says of its training, or None if Talewright did not train what is in it."""
    if not has_checkpoint(folder):
        return None
    file = folder / MANIFEST
    data = read_json(file, _RESTORE)
    check_format(data, file, FORMAT)
    try:
        checkpoint = Checkpoint.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise StoryError(f"{file} is damaged: at {place}, {fault['msg']}. {_RESTORE}") from error
    if checkpoint.result.ending == "unfinished":
        message = f"{folder} is from a run that has not finished. If it was stopped, go on with --resume."
        warnings.warn(message, StoryWarning, stacklevel=1)
    return checkpoint


def require_checkpoint(
    folder: Path, jobs: Container[str], refusal: str, methods: Container[str] | None = None
) -> Checkpoint:
    """Return the folder's checkpoint if it is for one of the jobs, and by one of any methods given."""
    found = read_checkpoint(folder)
    if found and found.recipe.job in jobs and (methods is None or found.recipe.method in methods):
        return found
    raise StoryError(refusal)


def check_trained_by(model: StrPath, method: str, asked: str) -> None:
    """Refuse a --method that is not the one that trained the --model."""
    if asked not in ("default", method):
        raise StoryError(f"{model} was trained by {method}, not {asked}. Leave --method out.")


def write_checkpoint(folder: Path, checkpoint: Checkpoint, save: Callable[[Path], None]) -> None:
    """Replace the folder's checkpoint with the files that `save` writes into the folder that it is given."""
    scratch = folder / _BEING_WRITTEN
    try:
        with saving_to(folder):
            _move_in(folder)
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
            save(scratch)
            (scratch / CARD).write_text(_card(checkpoint), encoding="utf-8")
            listed = checkpoint.model_copy(update={"files": tuple(sorted(f.name for f in scratch.iterdir()))})
            (scratch / MANIFEST).write_text(listed.model_dump_json(indent=1), encoding="utf-8")
            for file in scratch.iterdir():
                shutil.copymode(scratch / CARD, file)  # safetensors lets only the owner read.
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            # The one step that commits. If a kill follows it, the next reader finishes the move.
            scratch.rename(folder / _WRITTEN)
            _move_in(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def saving_to(folder: Path) -> Iterator[None]:
    """As `writing_to`, for safetensors too, which reports a full disk by an error of its own."""
    with writing_to(folder):
        try:
            yield
        except SafetensorError as error:
            raise OSError(str(error)) from error


def _move_in(folder: Path) -> None:
    written = folder / _WRITTEN
    if not os.path.isdir(written):  # noqa: PTH112 (never raises)
        return
    with suppress(FileNotFoundError):  # A reader and the writer may both be at it.
        for name in _files_of(folder) - _files_of(written) if _files_of(written) else ():
            (folder / name).unlink(missing_ok=True)
        for file in sorted(written.iterdir(), key=lambda file: file.name == MANIFEST):
            file.replace(folder / file.name)
        written.rmdir()


def _files_of(folder: Path) -> set[str]:
    try:
        return set(Checkpoint.model_validate_json((folder / MANIFEST).read_bytes()).files)
    except (OSError, ValidationError):
        return set()


def _card(checkpoint: Checkpoint) -> str:
    recipe, result = checkpoint.recipe, checkpoint.result
    command = ["talewright", "train", recipe.method, "--job", recipe.job]
    command += ["--data", recipe.data] if recipe.data else []
    command += ["-o", "DIR", "--seed", str(recipe.seed)]
    for key, value in recipe.settings.items():
        command += ["--set", f"{key}={value}"]
    scores = "".join(f"- {name}: {value:.4g}\n" for name, value in result.metrics.items())
    steps = f" for {result.steps:,} steps" if result.steps else ""
    return (
        f"# {recipe.method}, for the {recipe.job} job\n\n"
        f"{result.weights:,} weights, trained on {result.examples:,} examples{steps} "
        f"in {result.seconds / 60:.1f} minutes ({result.ending}).\n\n"
        f"## Data and command\n\n    {' '.join(shlex.join(command).split())}\n\n"
        f"## Scores\n\n{scores}\n"
        "## Licence\n\nThat of the data and of any model that it started from. Check both before sharing.\n"
    )


# MERGED The files of a model of our own: model.json and model.safetensors, read strictly.

CONFIG_FILE, WEIGHTS_FILE = "model.json", "model.safetensors"

_RETRAIN = "Give a folder that `talewright train` made for this method, or train it again."

Config = TypeVar("Config", bound=BaseModel)


@contextmanager
def report_model_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:160]
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            reason = f"at {'.'.join(map(str, fault['loc'])) or 'the top'} of {CONFIG_FILE}, {fault['msg']}"
        raise StoryError(
            f"{folder} is damaged or holds another kind of model: {reason}. {_RETRAIN}"
        ) from error


def _renames(folder: Path) -> Renames:
    if (checkpoint := read_checkpoint(folder)) is None:
        return Renames()
    return renames_from(checkpoint.format, checkpoint.recipe.job, checkpoint.recipe.method)


def write_config(config: BaseModel, folder: Path) -> None:
    (folder / CONFIG_FILE).write_text(config.model_dump_json(), encoding="utf-8")


def read_config(kind: type[Config], folder: Path) -> Config:
    data = read_json(folder / CONFIG_FILE, _RETRAIN)
    with report_model_errors(folder):
        return kind.model_validate(_renames(folder).of_config(data))


def write_weights(weights: Mapping[str, "Tensor"], folder: Path) -> None:
    from safetensors.torch import save_file

    save_file({name: weight.detach().contiguous() for name, weight in weights.items()}, folder / WEIGHTS_FILE)


def read_weights(weights: Mapping[str, "Tensor"], folder: Path) -> None:
    """Fill the weights from a file that holds just those, in just their shapes."""
    from safetensors.torch import load_file

    with report_model_errors(folder):
        saved = _renames(folder).of_weights(load_file(folder / WEIGHTS_FILE))
        shapes = [{(name, each.shape) for name, each in side.items()} for side in (saved, weights)]
        if odd := shapes[0] ^ shapes[1]:
            raise ValueError(f"the weight {min(odd)[0]} is missing, spare or of another size")
        for name, weight in weights.items():
            if not saved[name].isfinite().all():
                raise ValueError(f"the weight {name} is not finite")
            weight.detach().copy_(saved[name])
