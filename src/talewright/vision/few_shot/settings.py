"""What --set can change in `eval few-shot` and `eval vqa`."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from talewright.runtime.settings import BaseSettings

DEFAULT_ENCODER = "facebook/dinov2-small"
LIKENESS_METHODS = ("logistic", "prototypes", "nearest")


class EpisodeSettings(BaseSettings, frozen=True):
    task: Literal["open-ended", "real-name", "fast-vqa", "real-fast-vqa"] = "open-ended"
    ways: int = Field(default=5, ge=2)
    """The classes in an episode. Fast-VQA always has two."""
    inner_shots: PositiveInt = 3
    """The different pictures of each."""
    repeats: PositiveInt = 1
    """How many times each of those is shown."""
    induction: bool = True
    episodes: PositiveInt = 600
    seed: int = 0

    @property
    def has_questions(self) -> bool:
        return self.task.endswith("vqa")


class QuestionSettings(BaseSettings, frozen=True):
    shots: NonNegativeInt = 0
    induction: bool = True
    seed: int = 0
