"""From drafts to cast, events, speakers and chains."""

from talewright.reading.reader import read_pages
from talewright.reading.records import Reading

__all__ = ["Reading", "read_pages"]
