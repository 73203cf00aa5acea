"""From drafts to cast, events, speakers and chains."""

from talewright.read.drafts import read
from talewright.read.reader import read_pages
from talewright.read.records import Reading
from talewright.runtime.verbs import make_callable

__all__ = ["Reading", "read_pages"]

make_callable(__name__, read)
