"""One run of `train`: its processes, its clock, its log and its folder."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from filelock import FileLock, Timeout

from talewright.errors import StoryError
from talewright.files.atomic import write_bytes, writing_to
from talewright.files.reading import read_json
from talewright.metrics.plots import plot_lines
from talewright.metrics.splits import fingerprint
from talewright.runtime.checkpoints import (
    CARD,
    MANIFEST,
    Checkpoint,
    Ending,
    Recipe,
    Training,
    read_checkpoint,
    write_checkpoint,
)

LOG, PLOT = "log.jsonl", "loss.png"
START_AGAIN = "--force in place of --resume to start again"
_UNFINISHED = "unfinished"
_SIGNS_OF_A_MODEL = (MANIFEST, CARD, LOG, PLOT, _UNFINISHED, "config.json", "adapter_config.json")


class Entry(NamedTuple):
    """A line of the log."""

    stage: str
    step: int
    split: str
    loss: float
    learning_rate: float
    seconds: float


class Run:
    def __init__(self, recipe: Recipe, folder: Path, minutes: float | None, started: float) -> None:
        """`started` is when the user began to wait, by `time.monotonic`."""
        self.recipe, self.folder = recipe, folder
        self.budget = float("inf") if minutes is None else 60 * minutes
        self.started = started
        # Told that there is only a CPU, Accelerate joins processes over gloo; otherwise each would run alone.
        self.accelerator = Accelerator(cpu=not torch.accelerator.is_available())
        self.states = folder / _UNFINISHED
        self.log: list[Entry] = []
        self.weights = 0
        self.ending: Ending = "finished"
        self.metrics: dict[str, float] = {}
        self.samples: dict[str, str] = {}
        self._trained_on: tuple[str, ...] = ()
        self._examples = 0
        self._resuming = False
        set_seed(recipe.seed)

    @property
    def is_main(self) -> bool:
        """Whether this is the one process that writes and speaks."""
        return bool(self.accelerator.is_main_process)

    @contextmanager
    def holding_folder(self, *, resume: bool, force: bool) -> Iterator[Training | None]:
        """Keep other runs out of the folder. Yield the result if there is nothing left to resume."""
        there = [name for name in _SIGNS_OF_A_MODEL if os.path.lexists(self.folder / name)]
        self._resuming = resume and _UNFINISHED in there
        done = read_checkpoint(self.folder) if resume and not self._resuming else None
        if done:
            self._check_same(done.recipe.model_dump())
        elif there and not force and not self._resuming:
            remedy = "--resume to go on with its run, or " if _UNFINISHED in there else ""
            raise StoryError(
                f"{self.folder} already holds {there[0]}. Choose another folder, or add {remedy}--force to "
                "replace it."
            )
        self.accelerator.wait_for_everyone()
        if done or not self.is_main:
            yield done.result if done else None
            return
        lock = FileLock(self.folder / ".lock", timeout=0)
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout as error:
                raise StoryError(f"Another run is training in {self.folder}. Wait, or stop it.") from error
        try:
            yield None
        finally:
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)
            if not any(self.folder.iterdir()):
                self.folder.rmdir()

    def begin(self, examples: int, fingerprints: Iterable[str]) -> None:
        """Record what will be learnt from or validated on, which `eval` then leaves out."""
        self._examples, self._trained_on = examples, tuple(sorted(set(fingerprints)))
        identity = self.recipe.model_dump() | {"examples": fingerprint(" ".join(self._trained_on))}
        file = self.states / "run.json"
        if self._resuming and file.exists():
            self._check_same(saved := read_json(file, f"Give {START_AGAIN}."))
            if saved.get("examples") != identity["examples"]:
                raise StoryError(
                    f"The run in {self.folder} began on other data. Give the same, or {START_AGAIN}."
                )
        elif self.is_main:
            shutil.rmtree(self.states, ignore_errors=True)
            write_bytes(file, json.dumps(identity).encode())
        self.accelerator.wait_for_everyone()

    def seconds(self) -> float:
        """Return the time used, the same in every process so that all decide alike."""
        used = torch.tensor(time.monotonic() - self.started, device=self.accelerator.device)
        return float(self.accelerator.reduce(used, "mean"))

    def say(self, text: str) -> None:
        if self.is_main:
            print(text, file=sys.stderr, flush=True)

    def record(self, entry: Entry) -> None:
        self.log.append(entry)
        if self.is_main:
            with writing_to(self.folder), (self.states / LOG).open("a", encoding="utf-8") as file:
                file.write(json.dumps(entry._asdict()) + "\n")

    def keep(self, save: Callable[[Path], None], *, final: bool = False) -> Training:
        """Make the folder's checkpoint of the model as it now stands."""
        result = Training(
            job=self.recipe.job,
            method=self.recipe.method,
            examples=self._examples,
            steps=sum(entry.split == "training" for entry in self.log),
            weights=self.weights,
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
            shutil.rmtree(self.states, ignore_errors=True)
        return result

    def _write_log(self, folder: Path) -> None:
        (folder / LOG).write_text("".join(json.dumps(e._asdict()) + "\n" for e in self.log), encoding="utf-8")
        panels: dict[str, dict[str, list[tuple[float, float]]]] = {}
        for entry in self.log:
            panels.setdefault(entry.stage, {}).setdefault(entry.split, []).append((entry.step, entry.loss))
        if panels:
            plot_lines(folder / PLOT, panels, "step", "loss")

    def _check_same(self, saved: dict[str, Any]) -> None:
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
