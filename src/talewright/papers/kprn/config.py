"""The settings of the recommenders. They were chosen on the validation split."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.research.training.learners import Settings
from talewright.runtime.settings import BaseSettings


class Source(BaseSettings, frozen=True):
    library: str = ""
    """The catalogue or folder of stories, where the data is a table of who read what."""
    longest: int = Field(default=6, ge=3, le=6)
    """Entities in a path."""
    fading: float = Field(default=0.3, gt=0, le=1)
    """What each further edge leaves of a path's weight."""


class RankingSettings(Source, frozen=True):
    all_items: bool = True
    """Rank among all the items too, which for KPRN takes most of the time."""
    walks: PositiveInt = 30_000
    paths: PositiveInt = 32
    """Drawn for each pair, for KPRN."""
    taste: NonNegativeFloat = 12
    """How much MF counts in the blend."""
    ridge: PositiveFloat = 300
    """EASE's."""
    factors: PositiveInt = 32
    """This and the next two are MF's."""
    confidence: NonNegativeFloat = 2
    penalty: PositiveFloat = 20


class KprnSettings(Settings, Source, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        "entity_width": 64,
        "type_width": 32,
        "relation_width": 32,
        "width": 256,
        "negatives": 4,
        "affinity": False,
        "counts": False,
        "fewest_edges": 0,
        "forgetting": 0,
        "muon": False,
        "learning_rate": 1e-3,
    }

    entity_width: PositiveInt = 48
    type_width: PositiveInt = 8
    relation_width: PositiveInt = 8
    width: PositiveInt = 48
    """The LSTM's."""
    relations: bool = True
    """False gives the paper's KPRN-r."""
    pooling: Literal["weighted", "mean"] = "weighted"
    gamma: PositiveFloat = 1
    affinity: bool = True
    """Add a product of the item's embedding and those of all that the reader has read."""
    counts: bool = True
    """Tell the network how many reads and facts each entity has."""
    fewest_edges: NonNegativeInt = 10
    """An entity with fewer has no embedding of its own."""
    forgetting: float = Field(default=0.05, ge=0, lt=1)
    """The chance that a training step takes an entity for one that it has never seen."""
    walks: PositiveInt = 6_000
    """For an example of ten items. A smaller one takes its share."""
    paths: PositiveInt = 12
    """Drawn for each pair."""
    negatives: PositiveInt = 4
    muon: bool = True
    learning_rate: PositiveFloat = 1e-2
    batch_size: PositiveInt = 32
    """Each example is up to ten of one reader's items."""
    epochs: PositiveInt = 10
    warmup_steps: NonNegativeInt = 20
    decay: float = Field(default=0.9, ge=0, le=1)
    weight_decay: NonNegativeFloat = 0.4
    validate_every: PositiveInt = 1_000
    patience: PositiveInt = 20
