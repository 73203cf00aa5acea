"""Methods that write a whole story at once, and cut it into pages afterwards."""

from talewright.errors import StoryError
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.write import faults, prompts
from talewright.write.brief import Brief
from talewright.write.desk import Desk
from talewright.write.names import has_cast
from talewright.write.pronouns import with_given_pronouns
from talewright.write.readability import ease, grade
from talewright.write.tidy import is_whole, keep_sentences, tidy
from talewright.write.words import key_words, share_kept

# A draft is about something else if it has under half of the premise's key words, and under this many.
_ENOUGH_KEY_WORDS = 4
_MORE_TO_COME = ("The next day,", "Later,", "One morning,", "Then", "That evening,", "Soon", "After that,")
_SENTENCES_IN_MIND = 40
_FRUITLESS_TRIES = 6


def draft(desk: Desk) -> list[str]:
    """Write several stories side by side, then choose the best, mend it and cut it into pages."""
    brief = desk.brief
    story = _best_of_a_batch(desk)
    if desk.candidates > 1 and grade(story) > brief.top_grade:
        story = min(story, _best_of_a_batch(desk), key=lambda each: faults.weigh(each, brief, finished=True))
    return cut_into_pages(story, brief.pages)


def _best_of_a_batch(desk: Desk) -> str:
    brief = desk.brief
    replies = _stories(desk, prompts.opening(brief), desk.candidates)
    if not any(_is_usable(tidy(reply), brief) for reply in replies):
        replies += _stories(desk, prompts.opening(brief, naming_cast=True), desk.candidates)
    with_cast = [reply for reply in replies if has_cast(tidy(reply), brief)] or replies
    best = min(with_cast, key=lambda reply: faults.weigh(_eased(reply, brief), brief, finished=_ended(reply)))
    story = tidy(best) if _ended(best) else _finished(desk, best)
    story = _lengthened(
        desk, faults.without_repeats(story), sentences=max(brief.pages, min(2 * brief.pages - 4, 60))
    )
    return _eased(with_given_pronouns(story, brief.cast), brief)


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


def _stories(desk: Desk, opening: str, count: int) -> list[str]:
    # Enough for most stories. One that runs over is finished later, and only if it is chosen.
    words = min(max(1.3 * desk.brief.pages * desk.brief.words_a_page, 190), 420)
    return desk.ask(
        "Writing",
        prompts.story_prompt(desk.brief),
        opening,
        round(words * prompts.TOKENS_A_WORD),
        count=count,
    )


def _eased(reply: str, brief: Brief) -> str:
    return ease(tidy(reply), brief.top_grade, keep=prompts.subject(brief))


def _is_usable(story: str, brief: Brief) -> bool:
    kept = share_kept(brief.premise, story)
    on_topic = kept >= 0.5 or kept * len(key_words(brief.premise)) >= _ENOUGH_KEY_WORDS
    return bool(story) and has_cast(story, brief) and on_topic


def _ended(reply: str) -> bool:
    return is_whole(reply.strip().rpartition("\n")[2]) and faults.sounds_settled(tidy(reply))


def _finished(desk: Desk, reply: str) -> str:
    """Let a story that was cut off run on to its end, and lead it there if it does not find one."""
    prompt = prompts.story_prompt(desk.brief)
    if not is_whole(reply.strip().rpartition("\n")[2]):
        [reply] = desk.ask("Finishing", prompt, reply.rstrip(), 110)
    if not _ended(reply):
        [reply] = desk.ask("Finishing", prompt, f"{tidy(reply)}\n\nIn the end,".lstrip(), 70, stop=("\n",))
    return tidy(reply)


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
