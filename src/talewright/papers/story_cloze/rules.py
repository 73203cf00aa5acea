"""The rules that the ROCStories paper gave its writers. Each check yields a rule's name and a message."""

import re
from collections.abc import Iterator

from talewright.reading.corpus.formats import ClozeStory
from talewright.reading.corpus.loading import CorpusStory
from talewright.reading.lexicon import is_first_name
from talewright.reading.reader import read_pages
from talewright.reading.records import Sentence
from talewright.reading.syntax.nouns import is_animate
from talewright.research.datasets.stories import Ratings
from talewright.story.paging import split_sentences

SENTENCES = 5
LONGEST_SENTENCE = 70
RATERS = 3

Breach = tuple[str, str]

_QUOTATION = re.compile(r"""(?<!\d)"|[“”„«»「]|(?<!\w)['‘](?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w))*+['’]""")
_INFORMAL = re.compile(
    r"\b(?:ain['’]t|y['’]all|(?:gon|wan)na|(?:got|kind|sort|out|lot)ta|(?:kind|sort)a|dunno|gimme|lemme|cuz|coz"
    r"|lol|omg|btw|idk|wtf|lmao|thx|plz|yeah|yep|yup|nope|nah|dude|bro|bummer|bummed|crappy|freaking|sucky)\b"
    r"|\b(?:it|that|this|life) suck(?:s|ed)\b(?! (?:up|in|on|the|a|out)\b)|(?<!\S)[:;]-?[()DP](?!\S)",
    re.IGNORECASE,
)
_CAPITALISED = re.compile(r"\b[A-Z]\w+")
_PERSONAL = re.compile(
    r"\b(?:I|me|my|we|us|our|he|him|his|she|her|they|them|their|(?:my|him|her)self|everyone|everybody|both)\b",
    re.IGNORECASE,
)


def check_story(story: CorpusStory) -> Iterator[Breach]:
    if story.title == "":
        yield "title", "The story has no title."
    wanted = SENTENCES - 1 if story.pair else SENTENCES
    count = sum(len(split_sentences(cell)) for cell in story.sentences)
    if count != wanted:
        yield "sentences", f"There are {count} sentences, not {wanted}."
    for number, sentence in enumerate(story.sentences, 1):
        if not sentence and count == wanted:
            yield "sentences", f"Sentence {number} is missing."
        yield from _check_sentence(sentence, f"Sentence {number}")


def check_endings(pair: ClozeStory) -> Iterator[Breach]:
    if pair.answer is not None and pair.right is None:
        yield "answer", f'The right ending is given as "{pair.answer}", not 1 or 2.'
    if fingerprint(pair.endings[0]) == fingerprint(pair.endings[1]):
        yield "same-endings", "The two endings are the same."
    for number, ending in enumerate(pair.endings, 1):
        if (count := len(split_sentences(ending))) != 1:
            yield "sentences", f"Ending {number} has {count} sentences, not 1."
        yield from _check_sentence(ending, f"Ending {number}")


def check_characters(pair: ClozeStory) -> Iterator[Breach]:
    for number, ending in enumerate(pair.endings, 1):
        if ending and not _shares_character(" ".join(pair.context), ending):
            yield "character", f"Ending {number} has none of the story's characters: {ending}"


def check_ratings(pair: ClozeStory, ratings: Ratings) -> Iterator[Breach]:
    """The paper's filter: every rater finds the right ending coherent (1) and the wrong one neutral (0)."""
    if pair.right is None:
        yield "ratings", "The pair does not say which ending is right, so its scores cannot be judged."
        return
    for index, side, wanted in ((pair.right, "right", 1), (1 - pair.right, "wrong", 0)):
        scores = ratings.get((pair.id, index), [])
        if len(scores) < RATERS:
            yield "ratings", f"The {side} ending has {len(scores)} of its {RATERS} scores."
        elif set(scores) != {wanted}:
            yield (
                "ratings",
                f"The {side} ending was scored {', '.join(map(str, scores))}; all must be {wanted}.",
            )


def fingerprint(text: str) -> str:
    """Return the text without its letter case, spacing and punctuation."""
    return re.sub(r"\W+", "", text.casefold())


def _check_sentence(sentence: str, name: str) -> Iterator[Breach]:
    if len(sentence) > LONGEST_SENTENCE:
        yield "length", f"{name} has {len(sentence)} characters; the limit is {LONGEST_SENTENCE}."
    if _QUOTATION.search(sentence):
        yield "quotation", f"{name} has a quotation. Report what was said instead."
    if informal := _INFORMAL.search(sentence):
        yield "informal", f'{name} has the informal "{informal[0]}".'


def _shares_character(context: str, ending: str) -> bool:
    # An ending is one sentence, so its "he" or "they" has no one else to point back to.
    if _PERSONAL.match(ending):
        return True
    if any(map(is_first_name, {*_CAPITALISED.findall(ending)} & {*_CAPITALISED.findall(context)})):
        return True
    reading = read_pages([context, ending])
    before, after = (set().union(*map(_beings, reading.on_page(page))) for page in (0, 1))
    return bool(before & after) or (not after and bool(_PERSONAL.search(ending)))


def _beings(sentence: Sentence) -> set[str]:
    """Return the characters' ids, and the words for living things too minor to be in the cast."""
    nouns = {thing.noun for thing in sentence.things if is_animate(thing.noun)}
    for mention in sentence.mentions:
        nouns.add(f"@{mention.character}")
        if mention.form != "pronoun":
            nouns.add(sentence.span[mention.end - 1].lemma_.lower())
    return nouns
