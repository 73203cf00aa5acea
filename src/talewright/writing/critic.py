"""What `read`, `check` and the ending judge make of a draft."""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from talewright.checking.arc import find_gaps
from talewright.errors import StoryError, warn
from talewright.reading.reader import read_pages
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.writing.brief import Brief

if TYPE_CHECKING:
    from talewright.checking.checker import Checker

_COST_OF_A_GAP = {"want": 1, "obstacle": 1, "try": 1, "act": 1, "rescue": 1, "speech": 3, "body": 3}
# On the scale of `faults.weigh`: among drafts of one book, each of the three then varies about as much.
_WORTH_OF_FLOW, _WORTH_OF_SUPPORT = 40, 4
# Speech is where a small model most often talks nonsense.
_ENOUGH_SPEECHES, _COST_OF_MORE_SPEECH = 4, 0.5
# A longer draft is judged in fuller pages: this is about all that one draft can fill.
_MOST_PAGES = 8


class Review(NamedTuple):
    cost: float
    sound: str | None = None
    """The story up to its first page that is worth writing again, if it has one."""


class Critic(ExitStack):
    """Use it in a `with` block. Its models are loaded when first needed, and serve any number of books."""

    def review(self, story: str, brief: Brief) -> Review:
        from talewright.checking.endings import ending_pmi

        if not (count := min(brief.pages, _MOST_PAGES, len(split_sentences(story)))):
            return Review(0)
        pages = cut_into_pages(story, count)
        reading = read_pages(pages, brief.cast)
        gaps = find_gaps(reading, count)
        cost = _COST_OF_MORE_SPEECH * max(0, len(reading.quotes) - _ENOUGH_SPEECHES)
        cost += sum(_COST_OF_A_GAP[gap.kind] for gap in gaps)
        flawed = [gap.page for gap in gaps if gap.kind in ("rescue", "body")]
        if self._reader:
            opinion = self._reader.check(pages, brief.cast)
            cost -= _WORTH_OF_FLOW * opinion.score  # Each finding has lowered it already.
            cost -= _WORTH_OF_SUPPORT * ending_pmi(pages, self._reader.scorer)
            flawed += [finding.page - 1 for finding in opinion.findings]
        first = min(filter(None, flawed), default=None)
        return Review(cost, None if first is None else "\n\n".join(pages[:first]))

    @cached_property
    def _reader(self) -> "Checker | None":
        from talewright.checking.checker import METHODS, Checker

        try:
            return self.enter_context(Checker(METHODS[0]))
        except StoryError as error:
            warn(f"The drafts were compared without the models of `check`. {error}")
            return None
