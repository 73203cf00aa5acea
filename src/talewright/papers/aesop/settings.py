"""AESOP's sizes and training settings, and what a saved model says of itself. They need no torch."""

from typing import Literal

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from talewright.papers.aesop.panels import Art
from talewright.research.training.learners import Settings
from talewright.runtime.model_files import canonical_name

Design = Literal["aesop", "unimodal", "one-to-one", "pixel"]


class AesopShape(BaseModel, frozen=True, extra="forbid"):
    width: int = Field(default=128, gt=0, multiple_of=2)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    copies: bool = True
    """Whether a decoder may point at an object that is in another picture, or that a word means."""
    columns: NonNegativeInt = 10
    """Into how many the page is cut, for x and flip to be chosen together. With 0 both are only regressed."""
    context_words: PositiveInt = 50
    """How many words of each other page are read: those nearest to the gap."""
    trunk: str = "timm/resnet18.a1_in1k"
    """For `pixel`."""

    @property
    def shape(self) -> "AesopShape":
        """These sizes alone, out of any settings that extend them."""
        return AesopShape(**{name: getattr(self, name) for name in AesopShape.model_fields})


class AesopSettings(Settings, AesopShape, frozen=True):
    PAPER = {
        "width": 512,
        "copies": False,
        "columns": 0,
        "context_words": 200,
        "page_words": 200,
        "words": 20_000,
        "forgetting": 0,
        "epochs": 80,
        "learning_rate": 5e-4,
    }

    words: PositiveInt = 3500
    page_words: PositiveInt = 120
    """In training, the gap's own page is cut after this many."""
    forgetting: float = Field(default=0.15, ge=0, lt=1)
    """The share of words and objects that are given as unknown, so that rare ones are coped with."""
    vectors: bool = True
    """Whether words start from spaCy's vectors."""
    start: str = ""
    """A trained model to go on from, or "shipped". Its sizes and words are kept."""
    learning_rate: PositiveFloat = 3e-3
    weight_decay: NonNegativeFloat = 0.05
    epochs: PositiveInt = 7
    warmup_steps: NonNegativeInt = 30
    decay: float = Field(default=0.6, ge=0, le=1)
    validate_every: PositiveInt = 1000
    patience: PositiveInt = 5

    @field_validator("trunk")
    @classmethod
    def _as_found_from_anywhere(cls, trunk: str) -> str:
        return canonical_name(trunk)


class Config(BaseModel, frozen=True, extra="forbid"):
    """All that rebuilds a model but for its weights."""

    shape: AesopShape
    makes: Literal["picture", "text"]
    design: Design
    art: Art
    words: tuple[str, ...]
    objects: dict[str, str]
    """The word for each id."""
    poses: tuple[str, ...]
    expressions: tuple[str, ...]
    most_objects: PositiveInt
    """In a picture that it draws."""
    centres: tuple[tuple[float, ...], ...] = ()
    """Of the pose clusters."""
    pixel_width: NonNegativeInt = 0
