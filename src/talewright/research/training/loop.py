"""The one training loop."""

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
# A forward pass as a share of a forward and a backward one, for the estimate only.
_FORWARD_SHARE = 0.4
# A stage whose best loss is this many times its first has done harm, and is not saved.
_WORSE = 1.02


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
        stage: A name of its own for each call in a run.
        time_share: How much of the run's remaining time this stage may take.
        keep: Called while the model is the best so far, so that a run that breaks off leaves a checkpoint.
    """
    _Descent(run, stage, objective, training, validation, settings, on_best).go(time_share)


def lr_multiplier(step: int, done: float, settings: Settings) -> float:
    """Return the share of the learning rate for a step, counted from 0, with `done` of the run behind it."""
    rising = (step + 1) / (settings.warmup_steps + 1)
    falling = (1 - done) / settings.decay if settings.decay else 1
    return max(0.0, min(rising, falling, 1.0))


class _Descent(Generic[Example]):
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
        self._run, self._stage, self._settings, self._keep = run, stage, settings, on_best
        self._objective, self._training, self._validation = objective, training, validation
        self._accelerator = run.accelerator
        self._steps_an_epoch = math.ceil(len(training) / settings.batch_size)
        self._steps = settings.steps or settings.epochs * self._steps_an_epoch
        objective.to(self._accelerator.device)
        self._weights = [weight for weight in objective.parameters() if weight.requires_grad]
        self._files = StageCheckpointer(run.state_dir, stage, objective)
        self._optimiser = MuonAdamW(
            self._weights,
            objective.muon_params(),
            betas=settings.BETAS,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._order: tuple[int, list[int]] = (-1, [])
        self._validation_seconds = 0.0

    def go(self, time_share: float) -> None:
        run = self._run
        run.count_params(self._weights)
        standing = self._files.resume(self._optimiser)
        if standing:
            run.started = min(run.started, time.monotonic() - standing.seconds)
            run.log += standing.log
        self._standing = standing = standing or TrainerState(began=run.elapsed())
        self._deadline = standing.began + time_share * (run.budget - standing.began)
        if standing.ending == "unfinished":
            self._model, self._stepper = self._accelerator.prepare(self._objective, self._optimiser)
            self._train()
            self._accelerator.free_memory()
        if (standing.best_loss or 0) > _WORSE * self._first_loss():
            raise self._diverged(standing.best_loss or 0)
        self._files.restore_best(standing)
        self._objective.eval()
        self._report()
        if standing.ending != "finished":
            run.ending = standing.ending
        if (standing.best_loss or 0) >= self._first_loss():
            warn("Training did not lower the validation loss. Try more data or minutes, or a lower rate.")

    def _train(self) -> None:
        run, standing, settings = self._run, self._standing, self._settings
        loss = self._validation_loss()
        if not standing.step:
            self._log("validation", loss, 0)
        self._announce()
        done = 0.0
        now = saved = run.elapsed()
        with progress("Training", 1, hidden=not run.is_main) as advance:
            while standing.ending == "unfinished":
                self._step(settings.learning_rate * lr_multiplier(standing.step, self._done(now), settings))
                before, now = now, run.elapsed()
                if standing.step == self._steps:
                    standing.ending = "finished"
                elif now + (now - before) + self._validation_seconds > self._deadline:
                    standing.ending = "out of time"
                due = not standing.step % settings.validate_every or not standing.step % self._steps_an_epoch
                if due or standing.ending != "unfinished":
                    self._validate()
                    now = saved = run.elapsed()
                elif now - saved > _SECONDS_BETWEEN_SAVES:
                    self._save()
                    saved = now
                advance(self._done(now) - done)
                done = self._done(now)

    def _done(self, now: float) -> float:
        """Return the share of the stage that is over, by steps or by the clock. The first step is free."""
        began = self._standing.began
        by_clock = (now - began) / max(self._deadline - began, 1e-9) if self._standing.step else 0
        return max(self._standing.step / self._steps, by_clock)

    def _step(self, learning_rate: float) -> None:
        # Order and chance follow from the step's number alone, so a resumed run needs neither saved.
        standing, accelerator = self._standing, self._accelerator
        name = f"{self._run.recipe.seed} {self._stage}"
        torch.manual_seed(
            random.Random(f"{name} {standing.step} {accelerator.process_index}").getrandbits(63)
        )
        epoch, place = divmod(standing.step, self._steps_an_epoch)
        if self._order[0] != epoch:
            count = len(self._training)
            self._order = (epoch, random.Random(f"{name} {epoch}").sample(range(count), count))
        size = self._settings.batch_size
        batch = [self._training[index] for index in self._order[1][place * size : (place + 1) * size]]
        terms = sum(map(self._objective.num_terms, batch))
        mine = batch[accelerator.process_index :: accelerator.num_processes]
        # A process with no share of a short batch must still take part in the averaging of gradients.
        portions = list(self._objective.micro_batches(mine or batch[:1]))
        total = torch.zeros((), device=accelerator.device)
        self._model.train()
        for number, portion in enumerate(portions, 1):
            with nullcontext() if number == len(portions) else accelerator.no_sync(self._model):
                loss = self._model(portion) * bool(mine) / terms
                accelerator.backward(loss * accelerator.num_processes)
            total += loss.detach()
        mean = float(accelerator.reduce(total, "sum"))
        length = float(accelerator.clip_grad_norm_(self._weights, self._settings.clip))
        # In float16 the scaler expects a gradient to overflow now and then, and skips that step.
        if not math.isfinite(mean) or not (math.isfinite(length) or accelerator.scaler):
            raise self._diverged(mean)
        for group in self._stepper.param_groups:
            group["lr"] = learning_rate
        self._stepper.step()
        self._stepper.zero_grad()
        standing.step += 1
        self._log("training", mean, learning_rate)

    def _validate(self) -> None:
        standing, loss = self._standing, self._validation_loss()
        if not loss < 2 * self._first_loss() + 1:
            raise self._diverged(loss)
        self._log("validation", loss, 0)
        standing.fruitless += 1
        if standing.best_loss is None or loss < standing.best_loss:
            standing.best_step, standing.best_loss, standing.fruitless = standing.step, loss, 0
        if standing.ending == "unfinished" and standing.fruitless >= self._settings.patience:
            standing.ending = "stopped early"
        self._save()
        if standing.ending == "unfinished" and not standing.fruitless and loss < self._first_loss():
            self._report()
            self._keep()

    @torch.no_grad()
    def _validation_loss(self) -> float:
        accelerator, start = self._accelerator, self._run.elapsed()
        mine = self._validation[accelerator.process_index :: accelerator.num_processes]
        total = torch.zeros((), device=accelerator.device)
        self._objective.eval()
        for batch in batches(mine, self._settings.batch_size):
            for portion in self._objective.micro_batches(batch):
                total += self._objective(portion)
        loss = float(accelerator.reduce(total, "sum")) / sum(map(self._objective.num_terms, self._validation))
        self._validation_seconds = self._run.elapsed() - start
        return loss

    def _announce(self) -> None:
        """Say how long the stage will take, from the time that a validation took."""
        run, cost, now = self._run, self._objective.cost, self._run.elapsed()
        left = self._steps - self._standing.step
        epochs = left / self._steps_an_epoch
        epoch_as_validations = (
            sum(map(cost, self._training)) / sum(map(cost, self._validation)) / _FORWARD_SHARE
        )
        validations = math.ceil(max(epochs, left / self._settings.validate_every))
        needed = self._validation_seconds * (epochs * epoch_as_validations + validations)
        if now + needed > self._deadline:
            run.print(
                f"This will take {_spoken(self._deadline - now)}, the time left of your budget. "
                f"All {left:,} steps would take {_spoken(needed)}."
            )
        else:
            run.print(f"This will take {_spoken(needed)}, for {left:,} steps. --minutes sets a limit.")

    def _log(self, split: str, loss: float, learning_rate: float) -> None:
        seconds = round(time.monotonic() - self._run.started, 2)
        self._standing.log.append(
            LogEntry(self._stage, self._standing.step, split, loss, learning_rate, seconds)
        )
        self._run.record(self._standing.log[-1])

    def _first_loss(self) -> float:
        return self._standing.log[0].loss

    def _report(self) -> None:
        self._run.metrics["validation_loss_before"] = round(self._first_loss(), 6)
        self._run.metrics["validation_loss"] = round(self._standing.best_loss or 0, 6)

    def _save(self) -> None:
        self._standing.seconds = self._run.elapsed()
        if self._run.is_main:
            self._files.save(self._standing, self._optimiser)
        self._accelerator.wait_for_everyone()

    def _diverged(self, loss: float) -> StoryError:
        return StoryError(
            f"Training diverged: the loss went from {self._first_loss():.3g} to {loss:.3g} by step "
            f"{self._standing.step}. Any checkpoint in {self._run.folder} is the last good one. Start again "
            f"with --force and a lower rate: --set learning_rate={self._settings.learning_rate / 10:g}."
        )


def _spoken(seconds: float) -> str:
    if seconds < 90:
        return "about a minute" if seconds > 40 else "under a minute"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"


# MERGED What a gradient stage needs to go on after a kill, saved without pickle.


class TrainerState(BaseModel):
    """How far a stage has come."""

    step: int = 0
    best_step: int = 0
    best_loss: float | None = None
    fruitless: int = 0
    """Validations since the best."""
    ending: StopReason = "unfinished"
    began: float = 0
    seconds: float = 0
    log: list[LogEntry] = []


class StageCheckpointer:
    """The latest state of a stage, and its best weights. The state names the file of those by its step."""

    def __init__(self, folder: Path, stage: str, model: torch.nn.Module) -> None:
        self._folder, self._stage = folder, stage
        self._latest = folder / f"{stage}.safetensors"
        trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        saved = model.state_dict().keys()
        self._weights = trained | {name: buffer for name, buffer in model.named_buffers() if name in saved}

    def save(self, standing: TrainerState, optimiser: torch.optim.Optimizer) -> None:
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

    def resume(self, optimiser: torch.optim.Optimizer) -> TrainerState | None:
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

    def restore_best(self, standing: TrainerState) -> None:
        self._read(self._best(standing))

    def _best(self, standing: TrainerState) -> Path:
        return self._folder / f"{self._stage}.best-{standing.best_step}.safetensors"

    def _write(self, file: Path, tensors: dict[str, torch.Tensor], standing: TrainerState) -> None:
        with saving_to(self._folder.parent), replacing(file) as scratch:
            whole = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
            save_file(whole, scratch, metadata={"standing": standing.model_dump_json()})

    @torch.no_grad()
    def _read(self, file: Path) -> tuple[TrainerState, dict[str, torch.Tensor]]:
        """Copy a file's weights into the model, and return what else it holds."""
        try:
            with safe_open(file, framework="pt") as saved:
                names = set(saved.keys())
                for name in names & self._weights.keys():
                    self._weights[name].copy_(saved.get_tensor(name))
                others = {name: saved.get_tensor(name).clone() for name in names - self._weights.keys()}
                return TrainerState.model_validate_json(saved.metadata()["standing"]), others
        except (OSError, RuntimeError, SafetensorError) as error:
            raise StoryError(
                f"{file} is missing, cut off or of another model. Give {START_AGAIN}."
            ) from error
