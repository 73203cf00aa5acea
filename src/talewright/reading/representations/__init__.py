"""The event representations of Martin et al., "Event Representations for Automated Story Generation"."""

from talewright.reading.representations.encoding import represent
from talewright.reading.representations.records import KINDS, Genre, Kind, Representation, RepresentedReading

__all__ = ["KINDS", "Genre", "Kind", "Representation", "RepresentedReading", "represent"]
