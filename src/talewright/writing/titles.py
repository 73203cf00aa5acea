"""A title for a story that has been written."""

import re
import textwrap

from talewright.writing import prompts
from talewright.writing.desk import Desk
from talewright.writing.safety import unfit_in
from talewright.writing.words import key_words, listed, share_kept

_LONGEST = 9


def title_for(desk: Desk, story: str) -> str:
    title = desk.name_story(story).strip(' .*_"“”')
    fits = 0 < len(title.split()) <= _LONGEST and key_words(title) and not re.search(r"[<>{}\[\]#*|]", title)
    if (
        fits
        and share_kept(title, f"{desk.brief.premise} {story}") >= 0.3
        and not unfit_in(title, desk.brief.asked)
    ):
        return title
    return title_from_premise(desk.brief.premise)


def title_from_premise(premise: str) -> str:
    first_sentence = re.split(r"(?<=\w{3})[.!?]\s", prompts.as_sentence(premise))[0].rstrip(".")
    words = (textwrap.shorten(first_sentence, 60, placeholder="") or first_sentence[:60]).split()
    return " ".join(
        word if at and word in listed("lower_case_in_titles") else word[0].upper() + word[1:]
        for at, word in enumerate(words)
    )
