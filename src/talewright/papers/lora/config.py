"""Each way of tuning, with its laptop settings and those of its paper."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from talewright.papers.lora.data import read_stories, split_stories
from talewright.research.training.learners import Learner, Settings
from talewright.runtime.model_files import DEFAULT_WRITER, canonical_name

if TYPE_CHECKING:
    from talewright.research.training.run import Run
    from talewright.runtime.language_model import LanguageModel

PASSAGE_TOKENS = 448

_GPT2_MEDIUM = {"writer": "openai-community/gpt2-medium", "decay": 1, "validate_every": 500}


class TuningSettings(Settings, frozen=True):
    writer: str = DEFAULT_WRITER
    batch_size: PositiveInt = 2
    passage_tokens: int = Field(default=PASSAGE_TOKENS, ge=16)
    """A longer story is learnt in passages of this length."""
    sample_tokens: NonNegativeInt = 0
    """The length of the sample that is written before and after."""

    @field_validator("writer")
    @classmethod
    def _as_found_from_anywhere(cls, writer: str) -> str:
        return canonical_name(writer)


class LoraSettings(TuningSettings, frozen=True):
    PAPER = _GPT2_MEDIUM | {
        "rank": 4,
        "alpha": 32,
        "dropout": 0.1,
        "targets": "query-value",
        "learning_rate": 2e-4,
        "batch_size": 8,
        "epochs": 5,
        "warmup_steps": 500,
        "weight_decay": 0.01,
    }

    rank: int = Field(default=4, ge=1, le=1024)
    alpha: PositiveFloat = 8
    dropout: float = Field(default=0, ge=0, lt=1)
    targets: str = "all"
    """all, query-value, or the endings of layers' names, with commas between."""
    untuned: float = Field(default=0, ge=0, le=0.7)
    """The share of the blocks, from the input up, that take no LoRA, and so no backward pass."""
    learning_rate: PositiveFloat = 1.5e-3


class PrefixSettings(TuningSettings, frozen=True):
    PAPER = _GPT2_MEDIUM | {
        "tokens": 10,
        "hidden": 512,
        "encoder_prefix": True,
        "learning_rate": 5e-5,
        "batch_size": 5,
        "epochs": 10,
    }

    tokens: int = Field(default=16, ge=1, le=512)
    hidden: int = Field(default=128, ge=0, le=8192)
    """The width of the MLP that makes the prefix during training; 0 for none."""
    encoder_prefix: bool = False
    """Give an encoder-decoder's encoder a prefix too. PEFT has no place for it, and would pass it over."""
    learning_rate: PositiveFloat = 1e-3


class PromptSettings(TuningSettings, frozen=True):
    PAPER = _GPT2_MEDIUM | {"tokens": 100, "learning_rate": 0.3, "batch_size": 32, "decay": 0}

    tokens: int = Field(default=16, ge=1, le=512)
    learning_rate: PositiveFloat = 2e-2


class FullSettings(TuningSettings, frozen=True):
    PAPER = _GPT2_MEDIUM | {"learning_rate": 5e-5, "batch_size": 10, "epochs": 5}

    learning_rate: PositiveFloat = 5e-5


_JOB = "perplexity"


@dataclass(frozen=True)
class TuningLearner(Learner["LanguageModel", TuningSettings]):
    def fit(self, data: Path, settings: TuningSettings, run: "Run") -> "LanguageModel":
        training, validation = split_stories(read_stories(data), settings.held_out, data)
        from talewright.papers.lora.train import fit

        return fit(training, validation, settings, run)

    def save(self, model: "LanguageModel", folder: Path) -> None:
        from talewright.papers.lora.inference import save_tuned

        save_tuned(model, folder)

    def load(self, folder: Path) -> "LanguageModel":
        from talewright.papers.lora.inference import load_writer

        return load_writer(self.name, str(folder))


LEARNERS = [
    TuningLearner("lora", _JOB, LoraSettings),
    TuningLearner("prefix", _JOB, PrefixSettings),
    TuningLearner("prompt", _JOB, PromptSettings),
    TuningLearner("full", _JOB, FullSettings),
]
