"""From a model's reply to the story alone, in whole sentences."""

import re
from collections.abc import Callable

from talewright.story.paging import split_sentences

_NOT_STORY_LINE = re.compile(
    r"\s*(?:#.*|\W*title\s*:.*|\W*the end\W*|[\W_]*|[\[(].*[\])]|(?:sure|here(?:'s| is))\b.*:)\s*",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"^\W*(?:(?:page|chapter|part) \w+\W*[:.]|\d+[.)]|p\.s\.|(?:problem|solution|story|ending):)[\s*]*", re.I
)
# Whatever follows one of these is the model talking about the story.
_AFTERWORD = re.compile(
    r"\W*(?:the end\W*$|(?:and )?the moral\b|moral:|this story\b|i hope (?:you|this)|note:|questions?:"
    r"|(?:(?:so|and),? )?(?:always )?remember,? (?:kids|children|dear|little ones?)"
    r"|so,? (?:kids|children|my dear|dear|little ones?)\b"
    r"|so,? (?:if|when|whenever|next time) you\b)",
    re.IGNORECASE,
)
_WHOLE = re.compile(r"""\w.*[.!?]["”']?$""")


def tidy(reply: str) -> str:
    """Drop headings, markup, asides to the reader and a last sentence that was cut off."""
    paragraphs: list[str] = []
    for line in reply.splitlines():
        if paragraphs and _AFTERWORD.match(line) and not line.lstrip().startswith(('"', "“")):
            break
        if not _NOT_STORY_LINE.fullmatch(line):
            paragraphs.append(" ".join(re.sub(r"[*_`]+|[\x00-\x1f\ufffd]", "", _LABEL.sub("", line)).split()))
    story = "\n\n".join(paragraphs)
    for sentence in split_sentences(story)[1:]:
        if _AFTERWORD.match(sentence) and sentence[0].isalpha():
            story = story[: story.rindex(sentence)]
            break
    return keep_sentences(_with_quotes_closed(story), is_whole)


def is_whole(sentence: str) -> bool:
    return _WHOLE.search(sentence) is not None


def keep_sentences(text: str, wanted: Callable[[str], bool]) -> str:
    """Return the text with only the wanted sentences, in their paragraphs."""
    paragraphs = (" ".join(filter(wanted, split_sentences(paragraph))) for paragraph in text.split("\n\n"))
    return _with_quotes_closed("\n\n".join(filter(None, paragraphs)))


def _with_quotes_closed(text: str) -> str:
    def closed(paragraph: str) -> str:
        if paragraph.count('"') % 2 == 0 or not is_whole(paragraph):
            return paragraph
        return paragraph[:-1] if paragraph.endswith('"') else f'{paragraph}"'

    return "\n\n".join(map(closed, text.strip().split("\n\n")))
