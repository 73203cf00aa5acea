"""What `eval` needs in order to score a job. A module lists its jobs in `JOBS`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from talewright.errors import StoryError
from talewright.research.metrics.scores import Scores
from talewright.research.splits import HELD_OUT_SHARE, Example, is_held_out
from talewright.story.fingerprints import fingerprint


@dataclass(frozen=True)
class EvalRequest:
    """One run of `eval`. The method is one of the job's, by its real name."""

    job: str
    method: str
    data: Path | None = None
    split: str | None = None
    limit: int | None = None
    """Score no more examples than this."""
    model: str | None = None
    """The model to score, in place of the method's own."""
    trained_on: frozenset[str] = frozenset()
    """Fingerprints of the examples that the model has seen, which may not be scored."""
    settings: Mapping[str, object] = field(default_factory=dict)
    plots: Path | None = None
    """The folder to write plots to."""

    def require_data(self, what: str) -> Path:
        """Return the data's path. `what` completes "Give --data ..."."""
        if self.data is None:
            raise StoryError(f"The {self.job} job has no data of its own. Give --data {what}.")
        return self.data

    def select(
        self, examples: Sequence[Example], name: Callable[[Example], str]
    ) -> tuple[list[Example], int]:
        """Return the examples to score, and how many were left out because the model has seen them."""
        if self.split == "held-out":
            examples = [each for each in examples if is_held_out(name(each), HELD_OUT_SHARE)]
        unseen = [each for each in examples if fingerprint(name(each)) not in self.trained_on]
        return unseen[: self.limit], len(examples) - len(unseen)


@dataclass(frozen=True)
class Job:
    """A task, the methods that can do it, and the one function that scores them all."""

    name: str
    methods: tuple[str, ...]
    """The first is the one that "default" stands for."""
    score: Callable[[EvalRequest], Scores]
    splits: tuple[str, ...] = ()
    """What --split may name."""
    takes_model: tuple[str, ...] = ()
    """The methods that take --model though they are not trained."""
    model_optional: tuple[str, ...] = ()
    """The trained methods that need no --model: they come pretrained, or are fitted to --data on the spot."""
    models_of: str | None = None
    """Another job whose trained models this one can score."""
    infer_method: Callable[[str], str | None] = lambda model: None
    """Returns the method of a model that was trained by another library, or for another job."""
    takes_settings: bool = False
    has_plots: bool = False
