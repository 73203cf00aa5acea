"""The settings of the models that plan and word events."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.reading.representations import Granularity
from talewright.research.layers.config import LSTMConfig
from talewright.research.training.learners import Settings

VariantName = Literal[
    "story",
    "sentences",
    "words",
    "numbered",
    "generalised",
    "continued",
    "genre",
    "bigram",
    "bigram-continued",
    "bigram-genre",
    "in-sequence",
    "any-order",
    "all-to-all",
]
EventForm = Literal["numbered", "words", "generalised", "all-generalised"]

_MARTIN = {"words": 100_000, "width": 1024, "layers": 4, "copies": False, "vectors": False, "epochs": 30}


class NetworkSettings(Settings, LSTMConfig, frozen=True):
    words: PositiveInt = 5000
    """The size of the vocabulary."""
    vectors: bool = True
    """Whether words start from spaCy's vectors."""
    learning_rate: PositiveFloat = 4e-3
    batch_size: PositiveInt = 64
    epochs: PositiveInt = 4
    warmup_steps: NonNegativeInt = 50
    weight_decay: NonNegativeFloat = 0.05
    clip: PositiveFloat = 5
    validate_every: PositiveInt = 2000


class EventCountSettings(Settings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {"words": _MARTIN["words"], "variant": "generalised"}

    words: PositiveInt = 5000
    variant: VariantName = "story"


class Event2EventSettings(NetworkSettings, EventCountSettings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {**_MARTIN, **EventCountSettings.PAPER, "learning_rate": 1e-3}


class Event2SentenceSettings(NetworkSettings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        **_MARTIN,
        **{"events": "generalised", "cut": "sentences", "common": 100_000, "learning_rate": 1e-3},
    }

    events: EventForm = "numbered"
    cut: Granularity = "clauses"
    common: PositiveInt = 2000
    """An event's word that is not among so many commonest goes through the model as a stand-in."""


class ContinueSettings(NetworkSettings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        **{"words": 50_000, "width": 512, "copies": False, "learning_rate": 1e-3, "epochs": 30},
        **{"cut": "pruned", "context": 300},
    }

    cut: Granularity = "clauses"
    context: PositiveInt = 32
    """How many of the last tokens of the story so far are read."""


class CharacterSettings(ContinueSettings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        **ContinueSettings.PAPER,
        **{"character_width": 512, "characters": 100_000},
    }

    character_width: PositiveInt = 64
    characters: PositiveInt = 500
    """So many of the busiest get a trained vector of their own, on top of their profile's."""
    faceless: float = Field(default=0.15, ge=0, lt=1)
    """The share of examples that are shown without their character."""
