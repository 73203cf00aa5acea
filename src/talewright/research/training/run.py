"""One run of `train`: its processes, its clock, its log and its folder."""

import ctypes
import json
import os
import platform
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, set_seed
from filelock import FileLock, Timeout

from talewright.errors import StoryError
from talewright.files.atomic import write_bytes, writing_to
from talewright.files.reading import read_json
from talewright.runtime.checkpoints import (
    CARD,
    Checkpoint,
    Recipe,
    StopReason,
    TrainResult,
    has_checkpoint,
    read_checkpoint,
    write_checkpoint,
)
from talewright.story.fingerprints import fingerprint

LOG_FILE, PLOT_FILE = "log.jsonl", "loss.png"
START_AGAIN = "--force in place of --resume to start again"
_UNFINISHED = ".unfinished"
# Without a checkpoint beside them these are not ours to replace, even with --force.
_OTHERS_FILES = (CARD, LOG_FILE, PLOT_FILE, "config.json", "adapter_config.json")

Model = TypeVar("Model")


class _AlreadyOver(Exception):
    """There is nothing left to resume."""


class LogEntry(NamedTuple):
    """A line of the log."""

    stage: str
    step: int
    split: str
    loss: float
    learning_rate: float
    seconds: float


def disable_malloc_trim() -> None:
    """glibc would give a step's activations back to the system, and fault them in again for the next."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 2**20)


class Run:
    def __init__(self, recipe: Recipe, folder: Path, minutes: float | None, started: float) -> None:
        """`started` is when the user began to wait, by `time.monotonic`."""
        self.recipe, self.folder = recipe, folder
        self.budget = float("inf") if minutes is None else 60 * minutes
        self.started = started
        # Told that there is only a CPU, Accelerate joins processes over gloo; otherwise each would run alone.
        self.accelerator = Accelerator(
            cpu=not torch.accelerator.is_available(),
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        if self.accelerator.distributed_type in ("FSDP", "DEEPSPEED", "MEGATRON_LM"):
            raise StoryError(
                "Each process has to hold the whole model. Run `accelerate config` for plain DDP."
            )
        self.state_dir = folder / _UNFINISHED
        self.log: list[LogEntry] = []
        self.num_params = 0
        self.ending: StopReason = "finished"
        self.metrics: dict[str, float] = {}
        self.samples: dict[str, str] = {}
        self._trained_on: tuple[str, ...] = ()
        self._examples = 0
        self._resuming = False
        self._over: Checkpoint | None = None
        self._save: Callable[[Any, Path], None] | None = None
        self._counted: set[torch.Tensor] = set()
        set_seed(recipe.seed)
        disable_malloc_trim()

    @property
    def is_main(self) -> bool:
        """Whether this is the one process that writes and speaks."""
        return bool(self.accelerator.is_main_process)

    def train(
        self, fit: Callable[[], Model], save: Callable[[Model, Path], None], *, resume: bool, force: bool
    ) -> TrainResult:
        self._save = save
        self._check_folder(resume=resume, force=force)
        self.accelerator.wait_for_everyone()
        try:
            with self._holding_folder() if self.is_main else nullcontext():
                return self.save_checkpoint(partial(save, fit()), final=True)
        except _AlreadyOver:
            assert self._over
            self.print(f"The run in {self.folder} is over already. Give {START_AGAIN}.")
            return self._over.result
        except torch.OutOfMemoryError as error:
            raise StoryError(
                "The GPU is out of memory. Start again with --force and a lower batch_size."
            ) from error

    def _check_folder(self, *, resume: bool, force: bool) -> None:
        exists, has_begun = has_checkpoint(self.folder), self._has_state()
        if not exists and (others := [n for n in _OTHERS_FILES if os.path.lexists(self.folder / n)]):
            raise StoryError(f"{self.folder} holds a {others[0]} of its own. Choose an empty or new folder.")
        if resume and has_begun:
            self._resuming = True
        elif resume and exists:
            self._over = read_checkpoint(self.folder)
        elif (exists or has_begun) and not force:
            remedy = "--resume to go on with it, or " if has_begun else ""
            raise StoryError(
                f"{self.folder} already holds a run. Choose another folder, "
                f"or add {remedy}--force to replace it."
            )

    def _has_state(self) -> bool:
        return os.path.isdir(self.state_dir) and any(self.state_dir.glob("*.safetensors"))  # noqa: PTH112

    @contextmanager
    def _holding_folder(self) -> Iterator[None]:
        """Keep other runs out, and leave nothing behind if there is nothing to go on from."""
        lock = FileLock(self.folder / ".lock", timeout=0)
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout as error:
                raise StoryError(f"Another run is training in {self.folder}. Wait, or stop it.") from error
        try:
            yield
        finally:
            if not self._has_state():
                shutil.rmtree(self.state_dir, ignore_errors=True)
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)
            if not any(self.folder.iterdir()):
                self.folder.rmdir()

    def register_data(self, examples: int, fingerprints: Iterable[str], content: str) -> None:
        """Record what will be learnt from or validated on.

        Args:
            fingerprints: Those of the examples that `eval` must leave out.
            content: Any text that changes if the data does, so that a run is not resumed on other data.
        """
        self._examples, self._trained_on = examples, tuple(sorted(set(fingerprints)))
        identity = self.recipe.model_dump() | {"content": fingerprint(content)}
        file = self.state_dir / "run.json"
        if self._over:
            self._check_same(self._over.recipe.model_dump(), self._over.trained_on == self._trained_on)
            raise _AlreadyOver
        if self._resuming:
            saved = read_json(file, f"Give {START_AGAIN}.")
            self._check_same(saved, saved.get("content") == identity["content"])
        elif self.is_main:
            shutil.rmtree(self.state_dir, ignore_errors=True)
            write_bytes(file, json.dumps(identity).encode())
        self.accelerator.wait_for_everyone()

    @contextmanager
    def downloading(self) -> Iterator[None]:
        """Let one process on each machine go first, with the clock stopped."""
        start = self.elapsed()
        with self.accelerator.local_main_process_first():
            yield
        self.started += self.elapsed() - start

    def elapsed(self) -> float:
        """Return the time used, the same in every process so that all decide alike."""
        used = torch.tensor(time.monotonic() - self.started, device=self.accelerator.device)
        return float(self.accelerator.reduce(used, "mean"))

    def print(self, text: str) -> None:
        if self.is_main:
            print(text, file=sys.stderr, flush=True)

    def record(self, entry: LogEntry) -> None:
        self.log.append(entry)
        if self.is_main:
            with writing_to(self.folder), (self.state_dir / LOG_FILE).open("a", encoding="utf-8") as file:
                file.write(json.dumps(entry._asdict()) + "\n")

    def count_params(self, weights: Iterable[torch.Tensor]) -> None:
        """Add to the weights that are trained. One that several stages train counts once."""
        new = set(weights) - self._counted
        self._counted |= new
        self.num_params += sum(weight.numel() for weight in new)

    def checkpointer(self, model: object) -> Callable[[], TrainResult]:
        """Return what `descend` takes as `keep`, for the model that `fit` will return."""
        assert self._save, "only a run that is training has a way to save"
        return partial(self.save_checkpoint, partial(self._save, model))

    def save_checkpoint(self, save: Callable[[Path], None], *, final: bool = False) -> TrainResult:
        """Make the folder's checkpoint of the model as it now stands."""
        result = TrainResult(
            job=self.recipe.job,
            method=self.recipe.method,
            examples=self._examples,
            steps=sum(entry.split == "training" for entry in self.log),
            weights=self.num_params,
            metrics=self.metrics,
            ending=self.ending if final else "unfinished",
            seconds=round(time.monotonic() - self.started, 1),
            samples=self.samples,
        )

        def save_all(folder: Path) -> None:
            save(folder)
            self._write_log(folder)

        if self.is_main:
            checkpoint = Checkpoint(recipe=self.recipe, result=result, trained_on=self._trained_on)
            write_checkpoint(self.folder, checkpoint, save_all)
        self.accelerator.wait_for_everyone()
        if final and self.is_main:
            shutil.rmtree(self.state_dir, ignore_errors=True)
        return result

    def _write_log(self, folder: Path) -> None:
        (folder / LOG_FILE).write_text(
            "".join(json.dumps(e._asdict()) + "\n" for e in self.log), encoding="utf-8"
        )
        panels: dict[str, dict[str, list[tuple[float, float]]]] = {}
        for entry in self.log:
            panels.setdefault(entry.stage, {}).setdefault(entry.split, []).append((entry.step, entry.loss))
        if panels:
            plot_lines(folder / PLOT_FILE, panels, "step", "loss")

    def _check_same(self, saved: dict[str, Any], same_data: bool) -> None:
        def flat(recipe: dict[str, Any]) -> dict[str, Any]:
            return {key: recipe.get(key) for key in ("method", "job", "seed")} | {
                **recipe.get("settings", {})
            }

        before = flat(saved)
        for key, value in flat(self.recipe.model_dump()).items():
            if before.get(key, value) != value:
                raise StoryError(
                    f"The run in {self.folder} began with {key} {before[key]}, not {value}. "
                    f"Give the same, or {START_AGAIN}."
                )
        if not same_data:
            raise StoryError(
                f"The run in {self.folder} began on other data. Give the same, or {START_AGAIN}."
            )


# MERGED Plots, as files.

Lines = Mapping[str, Sequence[tuple[float, float]]]
"""Each line's name and its points."""


def plot_lines(file: Path, panels: Mapping[str, Lines], across: str, up: str) -> None:
    """Draw one titled panel for each set of lines, in the format that the file's name ends in."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.5 * len(panels)), layout="constrained")
    for row, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(len(panels), 1, row, title=title, xlabel=across, ylabel=up)
        for name, points in lines.items():
            axes.plot([x for x, _ in points], [y for _, y in points], marker=".", label=name)
        axes.legend()
    figure.savefig(file)
