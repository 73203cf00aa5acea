"""The `arc` method: a plot, drafts that tell it, a critic's choice among them, and a repair."""

from functools import cache

from talewright.story.paging import cut_into_pages
from talewright.writing import prompts
from talewright.writing.critic import Critic, Review
from talewright.writing.desk import Desk
from talewright.writing.drafting import Drafter
from talewright.writing.readability import grade
from talewright.writing.troubles import plot_for

# Warmer, a small model loses the thread; cooler, it says the same things over.
_TEMPERATURE = 0.4
# It would otherwise send for this owl in one story out of three.
_RESCUER = ("wise", "owl", "professor")
# What follows these is a moral or padding, so no time is spent on writing it.
_SIGNING_OFF = ("And from that day", "From that day", "And from then on", "From then on", "The end.")
# The critic takes two seconds over a draft, and the worst by the quick checks seldom wins.
_SHORTLIST = 3
# Enough that a smoother draft does not win over one that the child can follow.
_COST_OF_HARDNESS = 6


def arc(desk: Desk, critic: Critic) -> list[str]:
    brief = desk.brief
    drafter = Drafter(desk, prompts.arc_prompt(brief, plot_for(desk)), _TEMPERATURE, _RESCUER, _SIGNING_OFF)

    @cache
    def review(reply: str) -> Review:
        return critic.review(drafter.mended(reply), brief)

    def cost(reply: str) -> float:
        is_too_hard = grade(drafter.mended(reply)) > brief.top_grade
        return drafter.weigh(reply) + review(reply).cost + _COST_OF_HARDNESS * is_too_hard

    def shortlist(replies: list[str]) -> list[str]:
        return sorted(replies, key=drafter.weigh)[:_SHORTLIST]

    best, *others = shortlist(drafter.replies())
    if desk.candidates > 1:
        best = min([best, *others], key=cost)
        if sound := review(best).sound:
            best = min(best, *shortlist(drafter.carried_on(sound)), key=cost)
    return cut_into_pages(drafter.completed(best), brief.pages)
