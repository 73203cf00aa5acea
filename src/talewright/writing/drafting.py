"""The methods that write a whole story and then cut it into pages: `arc`, `draft` and `one-shot`."""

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

# Above this, a small model loses the plot; below it, the model repeats itself.
_ARC_TEMPERATURE = 0.4
# Otherwise a wise owl solves the problem in one story out of three.
_ARC_AVOID = ("wise", "owl", "professor")
# What follows these is a moral or padding, so no time is spent on generating it.
_ARC_STOP = ("And from that day", "From that day", "And from then on", "From then on", "The end.")
# The critic takes two seconds a draft, and the one with the worst heuristic cost seldom wins.
_SHORTLIST_SIZE = 3
# Enough that a more fluent draft does not beat one that the child can follow.
_OVER_GRADE_COST = 6

_MAX_PREMISE_WORDS = 30
_STATES_OUTCOME = re.compile(r"\b(?:then|until|finally|in the end|so (?:he|she|they|it))\b", re.IGNORECASE)
# No plot in troubles.toml suits these.
_GRIEF = re.compile(r"\b(?:die[sd]|dead|death|dying|passed away|funeral|divorce\w*|war)\b", re.IGNORECASE)
_PLOT_PROMPT_WORDS = ("simple", "sensible", "main", "nimble")
_PLOT_TOKENS = 64

# A draft is off topic if it has under half of the premise's content words, and under this many.
_MIN_KEYWORDS = 4
_FINISH_TOKENS = 110
_EPISODE_OPENINGS = (
    "The next day,",
    "Later,",
    "One morning,",
    "Then",
    "That evening,",
    "Soon",
    "After that,",
)
_CONTEXT_SENTENCES = 40
_MAX_EMPTY_EPISODES = 6


def write_arc(context: WritingContext, critic: Critic) -> list[str]:
    """Choose a plot, sample drafts of it, let the critic pick one, and regenerate from any flawed page."""
    brief = context.brief
    prompt = prompts.arc_prompt(brief, choose_plot(context))
    drafter = Drafter(context, prompt, _ARC_TEMPERATURE, _ARC_AVOID, _ARC_STOP)

    @cache
    def review(reply: str) -> Review:
        return critic.review(drafter.clean(reply), brief)

    def cost(reply: str) -> float:
        is_over_grade = flesch_kincaid_grade(drafter.clean(reply)) > brief.max_grade
        return drafter.cost(reply) + review(reply).cost + _OVER_GRADE_COST * is_over_grade

    def shortlist(replies: list[str]) -> list[str]:
        return sorted(replies, key=drafter.cost)[:_SHORTLIST_SIZE]

    best, *others = shortlist(drafter.sample())
    if context.candidates > 1:
        best = min([best, *others], key=cost)
        if prefix := review(best).good_prefix:
            best = min(best, *shortlist(drafter.sample_from(prefix)), key=cost)
    return cut_into_pages(drafter.complete(best), brief.pages)


def write_draft(context: WritingContext) -> list[str]:
    """Sample drafts and keep the one of least heuristic cost. Sample once more if it is above the grade."""
    brief, drafter = context.brief, Drafter(context, prompts.story_prompt(context.brief))

    def best_of_batch() -> str:
        return drafter.complete(min(drafter.sample(), key=drafter.cost))

    story = best_of_batch()
    if context.candidates > 1 and flesch_kincaid_grade(story) > brief.max_grade:
        story = min(story, best_of_batch(), key=lambda each: heuristic_cost(each, brief, finished=True))
    return cut_into_pages(story, brief.pages)


def write_one_shot(context: WritingContext) -> list[str]:
    """The baseline: one plain prompt, tried again only if the cast is missing."""
    brief = context.brief
    prompt = (
        f"Write a very short story for a {brief.age}-year-old about this: {prompts.describe_premise(brief)}"
    )
    for prefill in ("", prompts.story_opening(brief, naming_cast=True)):
        story = clean_reply(context.generate("Writing", prompt, prefill, 500, plain=True)[0])
        if has_cast(story, brief):
            break
    return cut_into_pages(_lengthen(context, story, sentences=brief.pages), brief.pages)


def choose_plot(context: WritingContext) -> str:
    """Return a plot from troubles.toml, or else the writer's own; or "" if the premise is a plot already."""
    premise = context.brief.premise
    is_long = len(premise.split()) > _MAX_PREMISE_WORDS or len(split_sentences(premise)) > 2
    if is_long or _STATES_OUTCOME.search(premise):
        return ""
    return known_plot(context.brief) or _generate_plot(context)


def match_trouble(premise: str) -> tuple[dict[str, Any], int] | None:
    """Return the first entry of troubles.toml that the premise matches, and the offset of the match."""
    for trouble in () if _GRIEF.search(premise) else load_toml("troubles")["trouble"]:
        match = re.search(trouble["pattern"], premise, re.IGNORECASE)
        if match and not ("unless" in trouble and re.search(trouble["unless"], premise, re.IGNORECASE)):
            return trouble, match.start()
    return None


def known_plot(brief: Brief) -> str | None:
    """Return a plot for the premise's trouble, chosen by the seed, with the hero filled in."""
    premise = prompts.as_sentence(brief.premise)
    if not (found := match_trouble(premise)):
        return None
    trouble, start = found
    plot = random.Random(brief.seed).choice(trouble["plots"]).format(hero=_hero(premise[:start], brief.cast))
    return re.sub(r"(?:^|(?<=[.!] ))[a-z]", lambda letter: letter[0].upper(), plot)


def _hero(lead: str, cast: Sequence[Character]) -> str:
    """Return whoever `lead`, the part of the premise before its trouble, mentions."""
    # A fragment such as "A squirrel" parses badly. A plain verb makes it a sentence.
    reading = read_pages([f"{lead} smiled."], cast)
    first, names = reading.sentences[0], {member.id: member.name for member in reading.cast}
    heroes = list(dict.fromkeys(names[each.character] for each in first.mentions))
    given = [each.name for each in cast]
    known = [name for name in heroes if name in given] or heroes or given[:1]
    return join_with_and(known or [f"the {thing.name}" for thing in first.things[:1]] or ["the child"])


def _generate_plot(context: WritingContext) -> str:
    """Ask the writer for a solution, which makes more sense than those that it invents in mid-story."""
    prompt = prompts.plot_prompt(context.brief)
    [plot] = context.generate(
        "Thinking of a plot", prompt, "", _PLOT_TOKENS, stop=("\n",), avoid=_PLOT_PROMPT_WORDS, temperature=0
    )
    return clean_reply(plot)


@dataclass(frozen=True)
class Drafter:
    """Samples, scores and completes whole-story drafts for one prompt."""

    context: WritingContext
    prompt: str
    temperature: float = Request.temperature
    avoid: tuple[str, ...] = ()
    """Words to suppress, unless they are in the premise."""
    stop: tuple[str, ...] = ()

    def sample(self) -> list[str]:
        """Return a batch of raw replies, and a second if none has the cast and the premise."""
        brief, count = self.context.brief, self.context.candidates
        replies = self._generate("Writing", prompts.story_opening(brief), self._max_tokens, count)
        if not any(_is_usable(clean_reply(reply), brief) for reply in replies):
            opening = prompts.story_opening(brief, naming_cast=True)
            replies += self._generate("Writing", opening, self._max_tokens, count)
        return [reply for reply in replies if has_cast(clean_reply(reply), brief)] or replies

    def sample_from(self, prefix: str) -> list[str]:
        """Return a batch of raw replies that start with `prefix`."""
        tokens = max(self._max_tokens - round(len(prefix.split()) * prompts.TOKENS_PER_WORD), _FINISH_TOKENS)
        return self._generate("Writing a part again", prefix, tokens, self.context.candidates)

    def clean(self, reply: str) -> str:
        return self._copyedit(drop_repeats(strip_moral(clean_reply(reply))))

    def cost(self, reply: str) -> float:
        """Return the reply's heuristic cost. Its repeats are left in, so that they count against it."""
        story = self._copyedit(strip_moral(clean_reply(reply)))
        return heuristic_cost(story, self.context.brief, finished=_has_ending(reply))

    def complete(self, reply: str) -> str:
        """Return the cleaned story, with an ending, and enough sentences for its pages."""
        pages = self.context.brief.pages
        story = drop_repeats(self._finish(reply))
        return self._copyedit(_lengthen(self.context, story, sentences=max(pages, min(2 * pages - 4, 60))))

    @property
    def _max_tokens(self) -> int:
        """Enough for most stories. One that runs over is finished later, and only if it is chosen."""
        brief = self.context.brief
        return round(min(max(1.3 * brief.pages * brief.words_per_page, 190), 420) * prompts.TOKENS_PER_WORD)

    def _generate(
        self, label: str, prefill: str, tokens: int, count: int = 1, stop: tuple[str, ...] = ()
    ) -> list[str]:
        in_premise = set(map(stem, split_words(prompts.describe_premise(self.context.brief))))
        avoid = [word for word in self.avoid if stem(word) not in in_premise]
        stop = self.stop + stop
        return self.context.generate(
            label,
            self.prompt,
            prefill,
            tokens,
            count=count,
            stop=stop,
            avoid=avoid,
            temperature=self.temperature,
        )

    def _copyedit(self, story: str) -> str:
        brief = self.context.brief
        return simplify(
            fix_pronouns(story, brief.cast), brief.max_grade, keep=prompts.describe_premise(brief)
        )

    def _finish(self, reply: str) -> str:
        """Continue a truncated reply, and prompt for an ending if it still has none."""
        if _is_truncated(reply):
            [reply] = self._generate("Finishing", reply.rstrip(), _FINISH_TOKENS)
        story = strip_moral(clean_reply(reply))
        if not _has_ending(reply):
            [reply] = self._generate("Finishing", f"{story}\n\nIn the end,".lstrip(), 70, stop=("\n",))
            story = strip_moral(clean_reply(reply))
        return story


def _is_usable(story: str, brief: Brief) -> bool:
    recall = keyword_recall(brief.premise, story)
    on_topic = recall >= 0.5 or recall * len(content_words(brief.premise)) >= _MIN_KEYWORDS
    return bool(story) and has_cast(story, brief) and on_topic


def _is_truncated(reply: str) -> bool:
    """Return whether the reply stops in mid-sentence, other than in a moral, which is dropped anyway."""
    return not is_complete(reply.strip().rpartition("\n")[2]) and find_moral(clean_reply(reply)) is None


def _has_ending(reply: str) -> bool:
    return not _is_truncated(reply) and is_resolved(strip_moral(clean_reply(reply)))


def _lengthen(context: WritingContext, story: str, sentences: int) -> str:
    """Add episodes before the ending until the story has this many sentences."""
    if len(existing := split_sentences(story)) >= sentences:
        return story
    ending = existing[-1] if len(existing) > 3 else ""
    body, failures, episode = story.removesuffix(ending).strip(), 0, 0
    prompt = prompts.story_prompt(context.brief)
    while len(split_sentences(whole := f"{body}\n\n{ending}".strip())) < sentences:
        if failures == _MAX_EMPTY_EPISODES:
            if len(split_sentences(whole)) >= context.brief.pages:
                break
            raise StoryError(
                f"The writer could not write enough for {context.brief.pages} pages. "
                "Ask for fewer pages, or try another --seed or --writer."
            )
        recent = split_sentences(body)[-_CONTEXT_SENTENCES:]
        so_far = body[body.rindex(recent[0]) :] if len(recent) == _CONTEXT_SENTENCES else body
        opening = _EPISODE_OPENINGS[episode % len(_EPISODE_OPENINGS)] if body else prompts.FIRST_WORDS
        [more] = context.continue_story("Writing more", prompt, so_far, opening, 130)
        more = filter_sentences(drop_repeats(more, before=whole), is_complete)
        body, failures, episode = f"{body}\n\n{more}".strip(), 0 if more else failures + 1, episode + 1
    return whole
