"""Methods that write a whole story at once, and cut it into pages afterwards."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from talewright.errors import StoryError
from talewright.reading.reader import read_pages
from talewright.runtime.engines import Request
from talewright.story import Character
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.story.phrases import join_with_and
from talewright.writing import prompts
from talewright.writing.brief import Brief
from talewright.writing.cast import fix_pronouns, has_cast
from talewright.writing.cleanup import (
    clean_reply,
    drop_repeats,
    filter_sentences,
    find_moral,
    flesch_kincaid_grade,
    is_complete,
    simplify,
    strip_moral,
)
from talewright.writing.context import WritingContext
from talewright.writing.ranking import Critic, Review, heuristic_cost, is_resolved
from talewright.writing.words import content_words, keyword_recall, load_toml, split_words, stem

# A draft is about something else if it has under half of the premise's key words, and under this many.
_ENOUGH_KEY_WORDS = 4
_MORE_TO_COME = ("The next day,", "Later,", "One morning,", "Then", "That evening,", "Soon", "After that,")
_SENTENCES_IN_MIND = 40
_FRUITLESS_TRIES = 6
_TOKENS_TO_FINISH = 110


@dataclass(frozen=True)
class Drafter:
    """The steps from a request for a story to its mended text."""

    context: WritingContext
    prompt: str
    temperature: float = Request.temperature
    avoid: tuple[str, ...] = ()
    """Words to keep out, unless the user has asked for them."""
    stop: tuple[str, ...] = ()

    def replies(self) -> list[str]:
        """Write several stories side by side, and more if none has the cast and the premise."""
        brief, count = self.context.brief, self.context.candidates
        replies = self._ask("Writing", prompts.story_opening(brief), self._tokens, count)
        if not any(_is_usable(clean_reply(reply), brief) for reply in replies):
            replies += self._ask(
                "Writing", prompts.story_opening(brief, naming_cast=True), self._tokens, count
            )
        return [reply for reply in replies if has_cast(clean_reply(reply), brief)] or replies

    def carried_on(self, start: str) -> list[str]:
        """Return several stories that begin alike."""
        tokens = max(self._tokens - round(len(start.split()) * prompts.TOKENS_PER_WORD), _TOKENS_TO_FINISH)
        return self._ask("Writing a part again", start, tokens, self.context.candidates)

    def mended(self, reply: str) -> str:
        return self._polished(drop_repeats(strip_moral(clean_reply(reply))))

    def weigh(self, reply: str) -> float:
        story = self._polished(strip_moral(clean_reply(reply)))
        return heuristic_cost(story, self.context.brief, finished=_ended(reply))

    def completed(self, reply: str) -> str:
        """Return the mended story, with an ending, and enough sentences for its pages."""
        pages = self.context.brief.pages
        story = drop_repeats(self._finished(reply))
        return self._polished(_lengthened(self.context, story, sentences=max(pages, min(2 * pages - 4, 60))))

    @property
    def _tokens(self) -> int:
        """Enough for most stories. One that runs over is finished later, and only if it is chosen."""
        brief = self.context.brief
        return round(min(max(1.3 * brief.pages * brief.words_per_page, 190), 420) * prompts.TOKENS_PER_WORD)

    def _ask(
        self, label: str, opening: str, tokens: int, count: int = 1, stop: tuple[str, ...] = ()
    ) -> list[str]:
        asked = set(map(stem, split_words(prompts.describe_premise(self.context.brief))))
        return self.context.generate(
            label,
            self.prompt,
            opening,
            tokens,
            count=count,
            stop=self.stop + stop,
            avoid=[word for word in self.avoid if stem(word) not in asked],
            temperature=self.temperature,
        )

    def _polished(self, story: str) -> str:
        brief = self.context.brief
        return simplify(
            fix_pronouns(story, brief.cast), brief.max_grade, keep=prompts.describe_premise(brief)
        )

    def _finished(self, reply: str) -> str:
        """Let a story that was cut off run on to its end, and lead it there if it does not find one."""
        if _is_cut_off(reply):
            [reply] = self._ask("Finishing", reply.rstrip(), _TOKENS_TO_FINISH)
        story = strip_moral(clean_reply(reply))
        if not _ended(reply):
            [reply] = self._ask("Finishing", f"{story}\n\nIn the end,".lstrip(), 70, stop=("\n",))
            story = strip_moral(clean_reply(reply))
        return story


def write_draft(context: WritingContext) -> list[str]:
    """Write several stories side by side, then choose the best, mend it and cut it into pages."""
    brief, drafter = context.brief, Drafter(context, prompts.story_prompt(context.brief))

    def best_of_a_batch() -> str:
        return drafter.completed(min(drafter.replies(), key=drafter.weigh))

    story = best_of_a_batch()
    if context.candidates > 1 and flesch_kincaid_grade(story) > brief.max_grade:
        story = min(story, best_of_a_batch(), key=lambda each: heuristic_cost(each, brief, finished=True))
    return cut_into_pages(story, brief.pages)


def write_one_shot(context: WritingContext) -> list[str]:
    """The baseline: ask plainly, once, and cut whatever comes into pages."""
    brief = context.brief
    prompt = (
        f"Write a very short story for a {brief.age}-year-old about this: {prompts.describe_premise(brief)}"
    )
    story = clean_reply(context.generate("Writing", prompt, "", 500, plain=True)[0])
    if not has_cast(story, brief):
        story = clean_reply(
            context.generate(
                "Writing", prompt, prompts.story_opening(brief, naming_cast=True), 500, plain=True
            )[0]
        )
    return cut_into_pages(_lengthened(context, story, sentences=brief.pages), brief.pages)


def _is_usable(story: str, brief: Brief) -> bool:
    kept = keyword_recall(brief.premise, story)
    on_topic = kept >= 0.5 or kept * len(content_words(brief.premise)) >= _ENOUGH_KEY_WORDS
    return bool(story) and has_cast(story, brief) and on_topic


def _is_cut_off(reply: str) -> bool:
    """One that stops in the middle of its moral has lost nothing."""
    return not is_complete(reply.strip().rpartition("\n")[2]) and find_moral(clean_reply(reply)) is None


def _ended(reply: str) -> bool:
    return not _is_cut_off(reply) and is_resolved(strip_moral(clean_reply(reply)))


def _lengthened(context: WritingContext, story: str, sentences: int) -> str:
    """Add episodes before the ending until the story has enough sentences for its pages."""
    if len(told := split_sentences(story)) >= sentences:
        return story
    ending = told[-1] if len(told) > 3 else ""
    body, fruitless, episode = story.removesuffix(ending).strip(), 0, 0
    while len(split_sentences(whole := f"{body}\n\n{ending}".strip())) < sentences:
        if fruitless == _FRUITLESS_TRIES:
            if len(split_sentences(whole)) >= context.brief.pages:
                break
            raise StoryError(
                f"The writer could not write enough for {context.brief.pages} pages. "
                "Ask for fewer pages, or try another --seed or --writer."
            )
        in_mind = split_sentences(body)[-_SENTENCES_IN_MIND:]
        so_far = body[body.rindex(in_mind[0]) :] if len(in_mind) == _SENTENCES_IN_MIND else body
        turn = _MORE_TO_COME[episode % len(_MORE_TO_COME)] if body else prompts.FIRST_WORDS
        more = context.continue_story("Writing more", prompts.story_prompt(context.brief), so_far, turn, 130)[
            0
        ]
        more = filter_sentences(drop_repeats(more, before=whole), is_complete)
        body, fruitless, episode = f"{body}\n\n{more}".strip(), 0 if more else fruitless + 1, episode + 1
    return whole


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


def write_arc(context: WritingContext, critic: Critic) -> list[str]:
    brief = context.brief
    drafter = Drafter(
        context, prompts.arc_prompt(brief, choose_plot(context)), _TEMPERATURE, _RESCUER, _SIGNING_OFF
    )

    @cache
    def review(reply: str) -> Review:
        return critic.review(drafter.mended(reply), brief)

    def cost(reply: str) -> float:
        is_too_hard = flesch_kincaid_grade(drafter.mended(reply)) > brief.max_grade
        return drafter.weigh(reply) + review(reply).cost + _COST_OF_HARDNESS * is_too_hard

    def shortlist(replies: list[str]) -> list[str]:
        return sorted(replies, key=drafter.weigh)[:_SHORTLIST]

    best, *others = shortlist(drafter.replies())
    if context.candidates > 1:
        best = min([best, *others], key=cost)
        if sound := review(best).sound:
            best = min(best, *shortlist(drafter.carried_on(sound)), key=cost)
    return cut_into_pages(drafter.completed(best), brief.pages)


# MERGED A plot for a premise, settled before any of the story is written.

_LONGEST_PREMISE = 30
_TELLS_OUTCOME = re.compile(r"\b(?:then|until|finally|in the end|so (?:he|she|they|it))\b", re.IGNORECASE)
# A letter or a search is no answer to these.
_GRIEF = re.compile(r"\b(?:die[sd]|dead|death|dying|passed away|funeral|divorce\w*|war)\b", re.IGNORECASE)
_WORDS_OF_THE_TASK = ("simple", "sensible", "main", "nimble")
_IDEA_TOKENS = 64


def choose_plot(context: WritingContext) -> str:
    """Return a known plot if one fits, else the writer's own; or none, if the premise is a plot already."""
    premise = context.brief.premise
    is_long = len(premise.split()) > _LONGEST_PREMISE or len(split_sentences(premise)) > 2
    if is_long or _TELLS_OUTCOME.search(premise):
        return ""
    return known_plot(context.brief) or _generate_plot(context)


def match_trouble(premise: str) -> tuple[dict[str, Any], int] | None:
    """Return the first of troubles.toml that the premise shows, and where it does."""
    for trouble in () if _GRIEF.search(premise) else load_toml("troubles")["trouble"]:
        sign = re.search(trouble["sign"], premise, re.IGNORECASE)
        if sign and not ("unless" in trouble and re.search(trouble["unless"], premise, re.IGNORECASE)):
            return trouble, sign.start()
    return None


def known_plot(brief: Brief) -> str | None:
    premise = prompts.as_sentence(brief.premise)
    if not (found := match_trouble(premise)):
        return None
    trouble, start = found
    plot = random.Random(brief.seed).choice(trouble["plots"]).format(hero=_hero(premise[:start], brief.cast))
    return re.sub(r"(?:^|(?<=[.!] ))[a-z]", lambda letter: letter[0].upper(), plot)


def _hero(lead: str, cast: Sequence[Character]) -> str:
    """Return whoever the premise has brought in by the time that it names the trouble."""
    # A premise is often too clipped to parse, as in "A squirrel forgets". A plain verb makes it a sentence.
    reading = read_pages([f"{lead} smiled."], cast)
    first, names = reading.sentences[0], {member.id: member.name for member in reading.cast}
    heroes = list(dict.fromkeys(names[each.character] for each in first.mentions))
    given = [each.name for each in cast]
    known = [name for name in heroes if name in given] or heroes or given[:1]
    return join_with_and(known or [f"the {thing.name}" for thing in first.things[:1]] or ["the child"])


def _generate_plot(context: WritingContext) -> str:
    """Asked outright, the writer gives a sounder way out than it hits on in the middle of a story."""
    prompt = prompts.plot_prompt(context.brief)
    [idea] = context.generate(
        "Thinking of a plot", prompt, "", _IDEA_TOKENS, stop=("\n",), avoid=_WORDS_OF_THE_TASK, temperature=0
    )
    return clean_reply(idea)
