"""What the registry loads."""

from talewright.papers.event2event import load_model as load_model
