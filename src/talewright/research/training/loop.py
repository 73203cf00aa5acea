"""The training loop that every method uses, with validation, early stopping, a time budget and resuming.

It runs on Accelerate, so the same code serves one process or several.
"""

import math
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Generic

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from talewright.errors import StoryError, warn
from talewright.files.atomic import replacing
from talewright.research.training.learners import Settings
from talewright.research.training.muon import MuonAdamW
from talewright.research.training.objective import Example, Objective
from talewright.research.training.run import START_AGAIN, LogEntry, Run
from talewright.runtime.checkpoints import StopReason, saving_to
from talewright.runtime.progress import batches, progress

_SECONDS_BETWEEN_SAVES = 120
# A forward pass's share of the time of a training step. It is used only to estimate the duration.
_FORWARD_SHARE = 0.4
# A stage whose best validation loss is this many times its initial one has diverged, and is not saved.
_DIVERGENCE_RATIO = 1.02


def train_loop(
    run: Run,
    stage: str,
    objective: Objective[Example],
    training: Sequence[Example],
    validation: Sequence[Example],
    settings: Settings,
    *,
    time_share: float = 1.0,
    on_best: Callable[[], object] = lambda: None,
) -> None:
    """Train the objective's weights, and leave them as they were at the best validation.

    Args:
        stage: A name that is unique within the run. It also seeds the stage's shuffling and dropout.
        time_share: How much of the run's remaining time this stage may take.
        on_best: Called at each new best validation loss, so that an interrupted run leaves a checkpoint.
    """
    _Trainer(run, stage, objective, training, validation, settings, on_best).run_stage(time_share)


def lr_multiplier(step: int, done: float, settings: Settings) -> float:
    """The warm-up, stable, decay schedule. `step` counts from 0; `done` is the fraction of the run so far."""
    warmup = (step + 1) / (settings.warmup_steps + 1)
    cooldown = (1 - done) / settings.decay if settings.decay else 1
    return max(0.0, min(warmup, cooldown, 1.0))


class TrainerState(BaseModel):
    """A stage's progress: with the weights and the optimiser's state, all that resuming needs."""

    step: int = 0
    best_step: int = 0
    best_loss: float | None = None
    validations_since_best: int = 0
    ending: StopReason = "unfinished"
    began: float = 0
    seconds: float = 0
    """The run's elapsed time when the stage began, and when this was saved."""
    log: list[LogEntry] = []


class StageCheckpointer:
    """Saves and restores a stage's latest state and its best weights, as safetensors."""

    def __init__(self, folder: Path, stage: str, model: torch.nn.Module) -> None:
        self._folder, self._stage = folder, stage
        self._latest_file = folder / f"{stage}.safetensors"
        trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        saved = model.state_dict().keys()
        self._weights = trained | {name: buffer for name, buffer in model.named_buffers() if name in saved}

    def save(self, state: TrainerState, optimiser: torch.optim.Optimizer) -> None:
        best = self._best_file(state)
        if state.best_step == state.step:
            self._write(best, self._weights, state)
        moments = {
            f"optimiser/{index}/{name}": moment
            for index, buffers in optimiser.state_dict()["state"].items()
            for name, moment in buffers.items()
        }
        ended = state.ending != "unfinished"
        self._write(self._latest_file, {} if ended else self._weights | moments, state)
        for file in set(self._folder.glob(f"{self._stage}.best-*")) - {best}:
            file.unlink()

    def resume(self, optimiser: torch.optim.Optimizer) -> TrainerState | None:
        """Restore the weights and the optimiser and return the state, or None if the stage has not begun."""
        if not self._latest_file.exists():
            return None
        state, others = self._read(self._latest_file)
        state_dict = optimiser.state_dict()
        weights = optimiser.param_groups[0]["params"]
        for key, moment in others.items():
            _, index, name = key.split("/")
            # The fused optimiser assumes that a moment has its weight's memory format, such as channels-last.
            restored = torch.empty_like(weights[int(index)]).copy_(moment) if moment.ndim == 4 else moment
            state_dict["state"].setdefault(int(index), {})[name] = restored
        optimiser.load_state_dict(state_dict)
        return state

    def restore_best(self, state: TrainerState) -> None:
        self._read(self._best_file(state))

    def _best_file(self, state: TrainerState) -> Path:
        return self._folder / f"{self._stage}.best-{state.best_step}.safetensors"

    def _write(self, file: Path, tensors: dict[str, torch.Tensor], state: TrainerState) -> None:
        with saving_to(self._folder.parent), replacing(file) as scratch:
            contiguous = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
            save_file(contiguous, scratch, metadata={"state": state.model_dump_json()})

    @torch.no_grad()
    def _read(self, file: Path) -> tuple[TrainerState, dict[str, torch.Tensor]]:
        """Copy a file's weights into the model, and return its state and its other tensors."""
        try:
            with safe_open(file, framework="pt") as saved:
                names = set(saved.keys())
                for name in names & self._weights.keys():
                    self._weights[name].copy_(saved.get_tensor(name))
                others = {name: saved.get_tensor(name).clone() for name in names - self._weights.keys()}
                return TrainerState.model_validate_json(saved.metadata()["state"]), others
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise StoryError(
                f"{file} is missing, cut off or of another model. Give {START_AGAIN}."
            ) from error


class _Trainer(Generic[Example]):
    """One call of `train_loop`."""

    def __init__(
        self,
        run: Run,
        stage: str,
        objective: Objective[Example],
        training: Sequence[Example],
        validation: Sequence[Example],
        settings: Settings,
        on_best: Callable[[], object],
    ) -> None:
        self._run, self._stage, self._settings, self._on_best = run, stage, settings, on_best
        self._objective, self._training, self._validation = objective, training, validation
        self._accelerator = run.accelerator
        self._steps_per_epoch = math.ceil(len(training) / settings.batch_size)
        self._steps = settings.steps or settings.epochs * self._steps_per_epoch
        objective.to(self._accelerator.device)
        self._weights = [weight for weight in objective.parameters() if weight.requires_grad]
        self._checkpointer = StageCheckpointer(run.state_dir, stage, objective)
        self._optimiser = MuonAdamW(
            self._weights,
            objective.muon_params(),
            betas=settings.BETAS,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._shuffle: tuple[int, list[int]] = (-1, [])
        self._validation_seconds = 0.0

    def run_stage(self, time_share: float) -> None:
        run = self._run
        run.count_params(self._weights)
        state = self._checkpointer.resume(self._optimiser)
        if state:
            run.started = min(run.started, time.monotonic() - state.seconds)
            run.log += state.log
        self._state = state = state or TrainerState(began=run.elapsed())
        self._deadline = state.began + time_share * (run.budget - state.began)
        if state.ending == "unfinished":
            self._model, self._wrapped_optimiser = self._accelerator.prepare(self._objective, self._optimiser)
            self._train()
            self._accelerator.free_memory()
        if (state.best_loss or 0) > _DIVERGENCE_RATIO * self._initial_loss():
            raise self._divergence_error(state.best_loss or 0)
        self._checkpointer.restore_best(state)
        self._objective.eval()
        self._set_run_metrics()
        if state.ending != "finished":
            run.ending = state.ending
        if (state.best_loss or 0) >= self._initial_loss():
            warn("Training did not lower the validation loss. Try more data or minutes, or a lower rate.")

    def _train(self) -> None:
        run, state, settings = self._run, self._state, self._settings
        loss = self._validation_loss()
        if not state.step:
            self._log("validation", loss, 0)
        self._print_estimate()
        done = 0.0
        now = saved = run.elapsed()
        with progress("Training", 1, hidden=not run.is_main) as advance:
            while state.ending == "unfinished":
                self._step(settings.learning_rate * lr_multiplier(state.step, self._progress(now), settings))
                before, now = now, run.elapsed()
                if state.step == self._steps:
                    state.ending = "finished"
                elif now + (now - before) + self._validation_seconds > self._deadline:
                    state.ending = "out of time"
                due = not state.step % settings.validate_every or not state.step % self._steps_per_epoch
                if due or state.ending != "unfinished":
                    self._validate()
                    now = saved = run.elapsed()
                elif now - saved > _SECONDS_BETWEEN_SAVES:
                    self._save()
                    saved = now
                advance(self._progress(now) - done)
                done = self._progress(now)

    def _progress(self, now: float) -> float:
        """Return the fraction done, by steps or by the clock, whichever is further on. It is 0 at step 0."""
        began = self._state.began
        by_clock = (now - began) / max(self._deadline - began, 1e-9) if self._state.step else 0
        return max(self._state.step / self._steps, by_clock)

    def _step(self, learning_rate: float) -> None:
        # The shuffle and the RNG are seeded from the step's number, so resuming needs no saved RNG state.
        state, accelerator = self._state, self._accelerator
        name = f"{self._run.recipe.seed} {self._stage}"
        torch.manual_seed(random.Random(f"{name} {state.step} {accelerator.process_index}").getrandbits(63))
        epoch, batch_index = divmod(state.step, self._steps_per_epoch)
        if self._shuffle[0] != epoch:
            count = len(self._training)
            self._shuffle = (epoch, random.Random(f"{name} {epoch}").sample(range(count), count))
        start = batch_index * self._settings.batch_size
        batch = [self._training[i] for i in self._shuffle[1][start : start + self._settings.batch_size]]
        terms = sum(map(self._objective.num_terms, batch))
        shard = batch[accelerator.process_index :: accelerator.num_processes]
        # A process with no share of a short batch must still take part in the averaging of gradients.
        micro_batches = list(self._objective.micro_batches(shard or batch[:1]))
        total = torch.zeros((), device=accelerator.device)
        self._model.train()
        for number, micro_batch in enumerate(micro_batches, 1):
            with nullcontext() if number == len(micro_batches) else accelerator.no_sync(self._model):
                loss = self._model(micro_batch) * bool(shard) / terms
                accelerator.backward(loss * accelerator.num_processes)
            total += loss.detach()
        mean_loss = float(accelerator.reduce(total, "sum"))
        grad_norm = float(accelerator.clip_grad_norm_(self._weights, self._settings.clip))
        # In float16 the scaler expects a gradient to overflow now and then, and skips that step.
        if not math.isfinite(mean_loss) or not (math.isfinite(grad_norm) or accelerator.scaler):
            raise self._divergence_error(mean_loss)
        for group in self._wrapped_optimiser.param_groups:
            group["lr"] = learning_rate
        self._wrapped_optimiser.step()
        self._wrapped_optimiser.zero_grad()
        state.step += 1
        self._log("training", mean_loss, learning_rate)

    def _validate(self) -> None:
        state, loss = self._state, self._validation_loss()
        if not loss < 2 * self._initial_loss() + 1:
            raise self._divergence_error(loss)
        self._log("validation", loss, 0)
        state.validations_since_best += 1
        if state.best_loss is None or loss < state.best_loss:
            state.best_step, state.best_loss, state.validations_since_best = state.step, loss, 0
        if state.ending == "unfinished" and state.validations_since_best >= self._settings.patience:
            state.ending = "stopped early"
        self._save()
        if state.ending == "unfinished" and not state.validations_since_best and loss < self._initial_loss():
            self._set_run_metrics()
            self._on_best()

    @torch.no_grad()
    def _validation_loss(self) -> float:
        accelerator, start = self._accelerator, self._run.elapsed()
        shard = self._validation[accelerator.process_index :: accelerator.num_processes]
        total = torch.zeros((), device=accelerator.device)
        self._objective.eval()
        for batch in batches(shard, self._settings.batch_size):
            for micro_batch in self._objective.micro_batches(batch):
                total += self._objective(micro_batch)
        loss = float(accelerator.reduce(total, "sum")) / sum(map(self._objective.num_terms, self._validation))
        self._validation_seconds = self._run.elapsed() - start
        return loss

    def _print_estimate(self) -> None:
        """Print how long the stage will take, extrapolated from the time of one validation."""
        run, cost, now = self._run, self._objective.cost, self._run.elapsed()
        steps = self._steps - self._state.step
        epochs = steps / self._steps_per_epoch
        # In units of one validation's time.
        epoch_cost = sum(map(cost, self._training)) / sum(map(cost, self._validation)) / _FORWARD_SHARE
        validations = math.ceil(max(epochs, steps / self._settings.validate_every))
        needed = self._validation_seconds * (epochs * epoch_cost + validations)
        if now + needed > self._deadline:
            run.print(
                f"This will take {_format_duration(self._deadline - now)}, the time left of your budget. "
                f"All {steps:,} steps would take {_format_duration(needed)}."
            )
        else:
            run.print(
                f"This will take {_format_duration(needed)}, for {steps:,} steps. --minutes sets a limit."
            )

    def _log(self, split: str, loss: float, learning_rate: float) -> None:
        seconds = round(time.monotonic() - self._run.started, 2)
        self._state.log.append(LogEntry(self._stage, self._state.step, split, loss, learning_rate, seconds))
        self._run.append_log(self._state.log[-1])

    def _initial_loss(self) -> float:
        return self._state.log[0].loss

    def _set_run_metrics(self) -> None:
        self._run.metrics["validation_loss_before"] = round(self._initial_loss(), 6)
        self._run.metrics["validation_loss"] = round(self._state.best_loss or 0, 6)

    def _save(self) -> None:
        self._state.seconds = self._run.elapsed()
        if self._run.is_main:
            self._checkpointer.save(self._state, self._optimiser)
        self._accelerator.wait_for_everyone()

    def _divergence_error(self, loss: float) -> StoryError:
        return StoryError(
            f"Training diverged: the loss went from {self._initial_loss():.3g} to {loss:.3g} by step "
            f"{self._state.step}. Any checkpoint in {self._run.folder} is the last good one. Start again "
            f"with --force and a lower rate: --set learning_rate={self._settings.learning_rate / 10:g}."
        )


def _format_duration(seconds: float) -> str:
    if seconds < 90:
        return "about a minute" if seconds > 40 else "under a minute"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"
