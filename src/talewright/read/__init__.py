"""From drafts to cast, events, speakers and chains."""

from talewright.read.reader import read_pages
from talewright.read.records import Reading

__all__ = ["Reading", "read_pages"]
