"""Methods that write a whole story at once, and cut it into pages afterwards."""

from dataclasses import dataclass

from talewright.errors import StoryError
from talewright.runtime.engines import Request
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.writing import faults, prompts
from talewright.writing.brief import Brief
from talewright.writing.desk import Desk
from talewright.writing.morals import close_of, without_moral
from talewright.writing.names import has_cast
from talewright.writing.pronouns import with_given_pronouns
from talewright.writing.readability import ease, grade
from talewright.writing.tidy import is_whole, keep_sentences, tidy
from talewright.writing.words import key_words, share_kept, stem, words_of

# A draft is about something else if it has under half of the premise's key words, and under this many.
_ENOUGH_KEY_WORDS = 4
_MORE_TO_COME = ("The next day,", "Later,", "One morning,", "Then", "That evening,", "Soon", "After that,")
_SENTENCES_IN_MIND = 40
_FRUITLESS_TRIES = 6
_TOKENS_TO_FINISH = 110


@dataclass(frozen=True)
class Drafter:
    """The steps from a request for a story to its mended text."""

    desk: Desk
    prompt: str
    temperature: float = Request.temperature
    avoid: tuple[str, ...] = ()
    """Words to keep out, unless the user has asked for them."""
    stop: tuple[str, ...] = ()

    def replies(self) -> list[str]:
        """Write several stories side by side, and more if none has the cast and the premise."""
        brief, count = self.desk.brief, self.desk.candidates
        replies = self._ask("Writing", prompts.opening(brief), self._tokens, count)
        if not any(_is_usable(tidy(reply), brief) for reply in replies):
            replies += self._ask("Writing", prompts.opening(brief, naming_cast=True), self._tokens, count)
        return [reply for reply in replies if has_cast(tidy(reply), brief)] or replies

    def carried_on(self, start: str) -> list[str]:
        """Return several stories that begin alike."""
        tokens = max(self._tokens - round(len(start.split()) * prompts.TOKENS_A_WORD), _TOKENS_TO_FINISH)
        return self._ask("Writing a part again", start, tokens, self.desk.candidates)

    def mended(self, reply: str) -> str:
        return self._polished(faults.without_repeats(without_moral(tidy(reply))))

    def weigh(self, reply: str) -> float:
        story = self._polished(without_moral(tidy(reply)))
        return faults.weigh(story, self.desk.brief, finished=_ended(reply))

    def completed(self, reply: str) -> str:
        """Return the mended story, with an ending, and enough sentences for its pages."""
        pages = self.desk.brief.pages
        story = faults.without_repeats(self._finished(reply))
        return self._polished(_lengthened(self.desk, story, sentences=max(pages, min(2 * pages - 4, 60))))

    @property
    def _tokens(self) -> int:
        """Enough for most stories. One that runs over is finished later, and only if it is chosen."""
        brief = self.desk.brief
        return round(min(max(1.3 * brief.pages * brief.words_a_page, 190), 420) * prompts.TOKENS_A_WORD)

    def _ask(
        self, label: str, opening: str, tokens: int, count: int = 1, stop: tuple[str, ...] = ()
    ) -> list[str]:
        asked = set(map(stem, words_of(prompts.subject(self.desk.brief))))
        return self.desk.ask(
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
        brief = self.desk.brief
        return ease(with_given_pronouns(story, brief.cast), brief.top_grade, keep=prompts.subject(brief))

    def _finished(self, reply: str) -> str:
        """Let a story that was cut off run on to its end, and lead it there if it does not find one."""
        if _is_cut_off(reply):
            [reply] = self._ask("Finishing", reply.rstrip(), _TOKENS_TO_FINISH)
        story = without_moral(tidy(reply))
        if not _ended(reply):
            [reply] = self._ask("Finishing", f"{story}\n\nIn the end,".lstrip(), 70, stop=("\n",))
            story = without_moral(tidy(reply))
        return story


def draft(desk: Desk) -> list[str]:
    """Write several stories side by side, then choose the best, mend it and cut it into pages."""
    brief, drafter = desk.brief, Drafter(desk, prompts.story_prompt(desk.brief))

    def best_of_a_batch() -> str:
        return drafter.completed(min(drafter.replies(), key=drafter.weigh))

    story = best_of_a_batch()
    if desk.candidates > 1 and grade(story) > brief.top_grade:
        story = min(story, best_of_a_batch(), key=lambda each: faults.weigh(each, brief, finished=True))
    return cut_into_pages(story, brief.pages)


def one_shot(desk: Desk) -> list[str]:
    """The baseline: ask plainly, once, and cut whatever comes into pages."""
    brief = desk.brief
    prompt = f"Write a very short story for a {brief.age}-year-old about this: {prompts.subject(brief)}"
    story = tidy(desk.ask("Writing", prompt, "", 500, plain=True)[0])
    if not has_cast(story, brief):
        story = tidy(
            desk.ask("Writing", prompt, prompts.opening(brief, naming_cast=True), 500, plain=True)[0]
        )
    return cut_into_pages(_lengthened(desk, story, sentences=brief.pages), brief.pages)


def _is_usable(story: str, brief: Brief) -> bool:
    kept = share_kept(brief.premise, story)
    on_topic = kept >= 0.5 or kept * len(key_words(brief.premise)) >= _ENOUGH_KEY_WORDS
    return bool(story) and has_cast(story, brief) and on_topic


def _is_cut_off(reply: str) -> bool:
    """One that stops in the middle of its moral has lost nothing."""
    return not is_whole(reply.strip().rpartition("\n")[2]) and close_of(tidy(reply)) is None


def _ended(reply: str) -> bool:
    return not _is_cut_off(reply) and faults.sounds_settled(without_moral(tidy(reply)))


def _lengthened(desk: Desk, story: str, sentences: int) -> str:
    """Add episodes before the ending until the story has enough sentences for its pages."""
    if len(told := split_sentences(story)) >= sentences:
        return story
    ending = told[-1] if len(told) > 3 else ""
    body, fruitless, episode = story.removesuffix(ending).strip(), 0, 0
    while len(split_sentences(whole := f"{body}\n\n{ending}".strip())) < sentences:
        if fruitless == _FRUITLESS_TRIES:
            if len(split_sentences(whole)) >= desk.brief.pages:
                break
            raise StoryError(
                f"The writer could not write enough for {desk.brief.pages} pages. "
                "Ask for fewer pages, or try another --seed or --writer."
            )
        in_mind = split_sentences(body)[-_SENTENCES_IN_MIND:]
        so_far = body[body.rindex(in_mind[0]) :] if len(in_mind) == _SENTENCES_IN_MIND else body
        turn = _MORE_TO_COME[episode % len(_MORE_TO_COME)] if body else prompts.FIRST_WORDS
        more = desk.carry_on("Writing more", prompts.story_prompt(desk.brief), so_far, turn, 130)[0]
        more = keep_sentences(faults.without_repeats(more, before=whole), is_whole)
        body, fruitless, episode = f"{body}\n\n{more}".strip(), 0 if more else fruitless + 1, episode + 1
    return whole
