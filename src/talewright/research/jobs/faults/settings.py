"""The settings with which the detectors are trained."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from talewright.research.training.learners import Settings


class DetectorSettings(Settings, frozen=True):
    hidden: PositiveInt = 16
    learning_rate: PositiveFloat = 0.02
    epochs: PositiveInt = 200
    weight_decay: NonNegativeFloat = 0.01
    noise: NonNegativeFloat = 0.2
    """What is added to the evidence, in standard deviations, against learning the books by heart."""
    caution: PositiveFloat = 2
    """How much more the sound books weigh than the faults."""
    name_alarms: float = Field(default=0.035, gt=0, lt=1)
    """The share of sound books in which this detector may find something."""
    pronoun_alarms: float = Field(default=0.035, gt=0, lt=1)
    foreign_alarms: float = Field(default=0.015, gt=0, lt=1)
    held_out: float = Field(default=0.3, ge=0, lt=1)
