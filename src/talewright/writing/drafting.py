"""Methods that write a whole story at once, and cut it into pages afterwards."""

from dataclasses import dataclass

from talewright.errors import StoryError
from talewright.runtime.engines import Request
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.writing import prompts
from talewright.writing.brief import Brief
from talewright.writing.cast import fix_pronouns, has_cast
from talewright.writing.cleanup import (
    clean_reply,
    drop_repeats,
    filter_sentences,
    find_moral,
    is_complete,
    strip_moral,
)
from talewright.writing.context import WritingContext
from talewright.writing.ranking import heuristic_cost, is_resolved
from talewright.writing.readability import flesch_kincaid_grade, simplify
from talewright.writing.words import content_words, keyword_recall, split_words, stem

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
