"""The event representations of Martin et al., "Event Representations for Automated Story Generation"."""

from talewright.read.representations.encoding import represent
from talewright.read.representations.records import KINDS, Genre, Kind, Representation, RepresentedReading

__all__ = ["KINDS", "Genre", "Kind", "Representation", "RepresentedReading", "represent"]
