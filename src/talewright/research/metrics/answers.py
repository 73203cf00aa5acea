"""VQA's accuracy (Antol et al. 2015) and SQuAD's token F1, each with its normal form for answers."""

import re
import string
from collections import Counter
from collections.abc import Sequence

_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_CONTRACTIONS = """
    ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't haven't he'd
    he'd've he's how'd how'll how's isn't it'd it'd've it'll ma'am mightn't mightn't've might've mustn't
    must've needn't not've o'clock oughtn't 'ow's'at shan't she'd've should've shouldn't shouldn't've
    somebody'd somebody'd've somebody'll somebody's someone'd someone'd've someone'll someone's something'd
    something'd've something'll that's there'd there'd've there're there's they'd they'd've they'll they're
    they've 'twas wasn't we'd've we've weren't what'll what're what's what've when's where'd where's where've
    who'd who'd've who'll who's who've why'll why're why's won't would've wouldn't wouldn't've y'all y'all'll
    y'all'd've you'd you'd've you'll you're you've
"""
_SPELLINGS = (
    {name: str(number) for number, name in enumerate(_NUMBERS)}
    | {"none": "0", "a": "", "an": "", "the": ""}
    | {
        word[: mark.start()] + word[mark.end() :]: word
        for word in _CONTRACTIONS.split()
        for mark in re.finditer("'", word)
    }
)
_AGREEING = 3
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def normalised(answer: str) -> str:
    text = " ".join(answer.lower().split())
    # A mark that stands by a space anywhere is deleted everywhere, as are all in an answer with "1,000".
    has_thousands = re.search(r"\d,\d", text)
    swaps = {ord(m): "" if has_thousands or f"{m} " in text or f" {m}" in text else " " for m in _MARKS}
    words = re.sub(r"\.(?!\d)", "", text.translate(swaps)).split()
    return " ".join(filter(None, (_SPELLINGS.get(word, word) for word in words)))


def credits_from(answers: Sequence[str]) -> dict[str, float]:
    """Return what each answer scores: 1 if three people gave it, averaged over leaving each person out."""
    people = len(answers)
    return {
        answer: (count * min((count - 1) / _AGREEING, 1) + (people - count) * min(count / _AGREEING, 1))
        / people
        for answer, count in Counter(map(normalised, answers)).most_common()
    }


def token_f1(answer: str, wanted: str) -> float:
    ours, theirs = (
        Counter(re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split())
        for text in (answer, wanted)
    )
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
