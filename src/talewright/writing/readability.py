"""How hard a text is to read, and making it easier without changing what it says."""

import re

from talewright.reading.difficulty import count_syllables, easier_words
from talewright.story.paging import split_sentences
from talewright.writing.words import split_words

# Graders count syllables differently, so a text is eased until it is safely under its limit.
_MARGIN = 0.5
_SHORTEST_CLAUSE = 4
# Only where a new subject surely follows: "cats, dogs, and the mice" is a list, and so is "Al and I".
_JOIN = re.compile(
    r"""
    ,\s+and(?=\ (?:he|she|they|we|I|there|it\ was|soon|together,?\ (?:they|we))\b)
    | ,\s+and(?P<if_first_comma>)
      (?=\ (?:[A-Z][a-z]+|(?:the|his|her|their)\ \w+)\ (?:was|were|had|felt|\w+ed)\b)
    | (?:,|(?=\ but\ (?:he|she|they)\b))\s+(?P<kept>but|so)(?=\ (?!that|too|very|much)\w)
    | ,?\s+and(?=\ then\ (?:he|she|they|we|I)\b)
    | ;(?=\ (?:he|she|they|we|I|it)\b)
    """,
    re.VERBOSE,
)
_WAITS_FOR_MAIN_CLAUSE = re.compile(
    r"\W*(?:\w+,? )?(?:when|if|as|although|though|while|because|since)\b[^,]*$", re.I
)


def flesch_kincaid_grade(text: str) -> float:
    """Return the Flesch-Kincaid grade."""
    words = split_words(text)
    if not words:
        return 0.0
    words_a_sentence = len(words) / len(split_sentences(text))
    return 0.39 * words_a_sentence + 11.8 * sum(map(count_syllables, words)) / len(words) - 15.59


def simplify(text: str, max_grade: float, keep: str = "") -> str:
    """Swap hard words, then split the longest sentences, until the grade is met. Words in `keep` stay."""
    if flesch_kincaid_grade(text) > max_grade - _MARGIN:
        text = _with_easier_words(text, set(split_words(keep)))
    for sentence in sorted(split_sentences(text), key=len, reverse=True):
        if (shorter := _split(sentence)) != sentence:
            if flesch_kincaid_grade(text) <= max_grade - _MARGIN:
                break
            text = text.replace(sentence, shorter, 1)
    return text


def _with_easier_words(text: str, kept: set[str]) -> str:
    easier = {hard: easy for hard, easy in easier_words().items() if hard not in kept and easy not in kept}

    def swap(match: re.Match[str]) -> str:
        before, hard = match["before"] or "", match["hard"]
        easy: str = easier[hard.lower()]
        # "The most great" and "so so glad" are not English, and a capital in mid-sentence is a name.
        if before.lower() in ("more ", "most ", "less ", "so ", "very ") or (before and hard[0].isupper()):
            return match[0]
        if before.lower() in ("a ", "an "):
            before = before[0] + ("n " if easy[0] in "aeiou" else " ")
        return before + (easy.capitalize() if hard[0].isupper() else easy)

    pattern = rf"\b(?P<before>\w+ )?(?P<hard>{'|'.join(easier)})\b(?! to \w+ing| (?:to|by|with|on|\w+ing)\b)"
    return re.sub(pattern, swap, text, flags=re.IGNORECASE)


def _split(sentence: str) -> str:
    for join in _JOIN.finditer(sentence):
        first, second = sentence[: join.start()], sentence[join.end() :].lstrip()
        in_speech = len(re.findall('["“”]', first)) % 2
        too_short = min(len(split_words(first)), len(split_words(second))) < _SHORTEST_CLAUSE
        ends_a_list = join["if_first_comma"] is not None and "," in first
        unfinished = sentence.endswith("?") or _WAITS_FOR_MAIN_CLAUSE.match(first)
        if in_speech or too_short or ends_a_list or unfinished:
            continue
        rest = f"{join['kept']} {second}" if join["kept"] else second
        return f"{first}. {_split(rest[0].upper() + rest[1:])}"
    return sentence
