"""Finding names before parsing, from how the whole text uses capitals.

A capital inside a sentence proves a name, unless an article shows it to be a fable's "the Fox". A capital
that opens a sentence proves nothing, so there the word needs other evidence.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from talewright.reading import cues, vocabulary
from talewright.reading.lexicon import noun_class
from talewright.reading.syntax.capitals import (
    DETERMINERS,
    follows_article,
    inflected_verb_follows,
    is_capitalised,
    is_function_word,
    is_heading,
    is_proper_name,
    labels_speech,
    opens,
    past_adverb,
    verb_follows,
)
from talewright.reading.syntax.nouns import is_alive, names_a_kind
from talewright.reading.syntax.words import Line, Word
from talewright.reading.vocabulary import frequency, is_common_word, is_first_name, uninflected
from talewright.story import Character

_PARTICLES = frozenset(
    ["van", "von", "de", "da", "du", "del", "della", "der", "bin", "ibn", "al", "la", "le"]
)
_FUNCTION_WORDS_THAT_NAME = frozenset(["will", "may"])
_CLAUSE_OPENERS = frozenset(
    ["", ",", '"', "but", "then", "so", "when", "while", "because", "now", "if", "as", "day", "morning"]
)


@dataclass
class _Usage:
    """How the text uses each word."""

    given: set[str]
    named: set[str] = field(default_factory=set)
    after_article: Counter[str] = field(default_factory=Counter)
    bare: Counter[str] = field(default_factory=Counter)
    lower_case: set[str] = field(default_factory=set)
    opens_as_subject: Counter[str] = field(default_factory=Counter)

    def is_common_noun(self, word: Word) -> bool:
        """Whether a capital is only a flourish, as in "the Fox" and "bunches of Grapes"."""
        return (
            self.after_article[word.text] > self.bare[word.text]
            and word.text not in self.given
            and is_common_word(word.lower)
        )


def mark_names(lines: list[Line], cast: Sequence[Character]) -> None:
    """Make each name one word, and give the parser stand-ins for names and needless capitals."""
    given = {
        word[0].upper() + word[1:]
        for character in cast
        for name in (character.name, *character.aliases)
        if is_proper_name(name)
        for word in name.replace("-", " ").split()
    }
    usage = _survey(lines, given)
    for line in lines:
        _mark_line(line, usage)


def _survey(lines: list[Line], given: set[str]) -> _Usage:
    usage = _Usage(given)
    for line in lines:
        heading = is_heading(line)
        for word in line.words:
            if not is_capitalised(word):
                usage.lower_case.add(word.text)
            elif follows_article(word):
                usage.after_article[word.text] += 1
            elif labels_speech(word) or not (heading or opens(word) or word.text.isupper()):
                usage.bare[word.text] += 1
                usage.named.add(word.text)
            elif verb_follows(word):
                usage.opens_as_subject[word.text] += 1
    return usage


def _mark_line(line: Line, usage: _Usage) -> None:
    heading = is_heading(line)
    runs = {run[0].index: run for run in _runs(line.words, usage, heading)}
    words, index = [], 0
    while index < len(line.words):
        word, run = line.words[index], runs.get(index)
        if run and not _is_flourish(run, usage):
            word = _join(run)
            index += len(run)
        else:
            for plain in run or [word]:
                if plain.text != "I" and (run or not opens(plain)) and not plain.text.islower():
                    plain.stand_in = plain.lower if is_common_word(plain.lower) else plain.text
            index += 1
        words.append(word)
    line.words = words
    for index, word in enumerate(words):
        word.index = index
    for word in words:
        if word.is_name:
            word.stand_in = _stand_in(word)
        elif word.lower == "teddy" and word.beside(1) in ("bear", "bears"):  # Else it bears something.
            bear = words[word.index + 1]
            word.stand_in, bear.stand_in = "rag", bear.lower.replace("bear", "doll")


def _runs(words: list[Word], usage: _Usage, heading: bool) -> Iterator[list[Word]]:
    """Yield each unbroken run of words that may belong to a name."""
    run: list[Word] = []
    for word in words:
        if (
            run
            and len(word.text) > 2
            and len(run[-1].text) > 3
            and word.text.isupper() != run[-1].text.isupper()
        ):
            yield run  # A heading in capitals has run into the text.
            run = []
        if (run and _continues(run, word)) or (is_capitalised(word) and _may_name(word, usage, heading)):
            run.append(word)
        elif run:
            yield run
            run = []
    if run:
        yield run


def _continues(run: list[Word], word: Word) -> bool:
    """Whether an uncapitalised word or a mark is inside the name: "Min-jun", "Vincent van Gogh", "Mr.Lee"."""
    last, following = run[-1], word.neighbour(1)
    if last.text == "-":
        return True
    if not following:
        return False
    if word.text == "-":
        touching = last.end == word.start and word.end == following.start and following.text.isalpha()
        is_linking = following.beside(1) == "-" and following.end == following.start + 2  # "Shin-no-Shiko".
        return touching and (is_capitalised(following) or is_linking or not is_common_word(following.lower))
    if word.text == ".":
        return last.lower in cues.HONORIFICS and is_capitalised(following) and len(last.text) <= 4
    return word.text in _PARTICLES and is_capitalised(following)


def _may_name(word: Word, usage: _Usage, heading: bool) -> bool:
    text, lower = word.text, word.lower
    spelling = text.title() if text.isupper() else text
    following = word.neighbour(1)
    if is_function_word(word):
        is_inside = not (opens(word) or heading or text.isupper())
        return lower in _FUNCTION_WORDS_THAT_NAME and (is_inside or inflected_verb_follows(word))
    if vocabulary.proper_name_type(text) == "DATE" and not (is_first_name(text) and verb_follows(word)):
        return spelling in usage.given
    if lower in ("said", "cried", "asked") and following and is_capitalised(following):
        return spelling in usage.given
    if len(text) == 2 and text[1] == ".":  # An initial.
        return bool(following and is_capitalised(following))
    if labels_speech(word) or not (heading or opens(word) or text.isupper()):
        return True
    if (
        lower.rstrip(".") in cues.TITLES | cues.NICKNAME_ADJECTIVES
        and following
        and is_capitalised(following)
    ):
        return not heading or lower.rstrip(".") in cues.HONORIFICS
    if spelling in usage.named or spelling in usage.given:
        return not (is_common_word(lower) and _reads_as_common(word, heading))
    if not is_common_word(lower):
        return _could_be_unknown_name(word, usage)
    return not heading and not text.isupper() and _acts_as_name(word, usage)


def _reads_as_common(word: Word, heading: bool) -> bool:
    """Whether a word that is a name elsewhere is an ordinary one here, as in "Mark the spot"."""
    following = word.neighbour(1)
    if heading or not following or is_capitalised(following):
        return heading and not is_first_name(word.text.title())
    if word.lower in cues.NICKNAME_ADJECTIVES:
        return True
    if following.lower in DETERMINERS or following.lower in ("me", "him", "it", "us", "them", "you"):
        after = word.beside(2)
        return frequency(word.lower, "verb") > 0 and not (following.lower == "the" and is_alive(after))
    return False


def _could_be_unknown_name(word: Word, usage: _Usage) -> bool:
    if len(word.text) < 2 or word.lower in usage.lower_case or not word.text.replace("'", "").isalpha():
        return False
    if is_first_name(word.text.title()):
        return True
    has_no_vowel = word.lower.isascii() and set(word.lower).isdisjoint("aeiouy")
    is_drawn_out = has_no_vowel or any(letter * 3 in word.lower for letter in word.lower)
    is_noise = word.beside(1) in ("!", "", "...", "…", word.lower) or word.beside(2) == word.lower
    return not (word.text.isupper() or is_drawn_out or is_noise)


def _acts_as_name(word: Word, usage: _Usage) -> bool:
    """Whether an ordinary word that opens a sentence, and is never a name elsewhere, is one here."""
    lower, following = word.lower, past_adverb(word).neighbour(1)
    if following is None:
        return False
    if is_capitalised(following) and not is_function_word(following):
        is_modifier = frequency(lower, "verb") <= frequency(lower, "noun") + frequency(lower, "adj")
        is_opener = (
            frequency(lower, "adv") > 0 or noun_class(lower) == "time" or lower.endswith(("ing", "ed"))
        )
        return is_first_name(word.text) or (
            is_modifier and not is_opener and lower != "poor" and is_alive(following.lower)
        )
    if frequency(lower, "adv") > frequency(lower, "noun") + frequency(lower, "adj") or lower.endswith("ing"):
        return False
    is_plural = uninflected(lower, "noun") is not None and not is_first_name(word.text)
    verb = uninflected(following.lower, "verb") or ""
    if is_plural or lower in cues.PLURAL_NOUNS:  # "Whiskers purrs", but not "Cats purr".
        return following.lower in ("is", "was", "has") or (following.lower[-1] == "s" and _is_willed(verb))
    is_someone = is_first_name(word.text) or is_alive(lower) or lower in cues.KIN
    if following.lower == "and":
        partner = word.neighbour(2)
        return partner is not None and (
            is_capitalised(partner) or (is_someone and partner.lower in DETERMINERS)
        )
    if following.lower == "the":
        return is_alive(word.beside(2)) and frequency(lower, "verb") < 2 + frequency(lower, "noun")
    if following.lower in ("'s", ","):
        is_described = (
            word.beside(2) in ("a", "an", "the", "who", "his", "her", "my") or word.speech is not None
        )
        return lower in cues.KIN or (is_someone and (following.lower == "'s" or is_described))
    if not verb_follows(word):
        is_subject_elsewhere = usage.opens_as_subject[word.text] > 0 and lower not in usage.lower_case
        return is_first_name(word.text) and is_subject_elsewhere and not _reads_as_common(word, False)
    if vocabulary.is_listed(lower, "verb") and frequency(lower, "verb") > 10 * (1 + frequency(lower, "noun")):
        # "Chase butterflies" is an order, but "Chase throws a ball" is not.
        return is_someone and (following.lower[-1] != "s" or word.beside(2) in DETERMINERS)
    if is_someone:
        return True
    is_only_capitalised = lower not in usage.lower_case
    is_countable = noun_class(lower) in (None, "artifact", "plant", "food", "object", "shape")
    repeats = usage.opens_as_subject[word.text] > 1 and is_only_capitalised
    # "Button rolls away" would need an article if it were a button.
    lacks_article = noun_class(lower) == "artifact" and lower not in cues.UNCOUNTED and is_only_capitalised
    if lacks_article and following.lower not in cues.AUXILIARIES and _reads_as_verb(following):
        return True
    return verb in cues.THINKING or (is_countable and (repeats or verb in cues.BODILY))


def _is_flourish(run: list[Word], usage: _Usage) -> bool:
    first, last = run[0], run[-1]
    if len({word.lower for word in run if word.text != "-"}) < len(run) - 2 and last.text not in usage.given:
        return True  # "Bam Bam Boom Boom Boom".
    if len(run) == 1 and last.lower.rstrip(".") in cues.FORMS_OF_ADDRESS and last.text not in usage.given:
        return True
    if not all(is_common_word(word.lower) or word.text == "-" for word in run):
        return last.lower in cues.KIN and len(run) == 1 and follows_article(first)
    if last.text in usage.given or (len(run) > 1 and first.lower in cues.TITLES):
        return False
    if follows_article(first):
        is_called = (
            first.beside(-1) not in DETERMINERS
            and (is_first_name(first.text) or usage.bare[last.text])
            and not names_a_kind(last.lower)
        )
        return not is_called
    return len(run) == 1 and usage.is_common_noun(last) and not opens(last)


def _join(run: list[Word]) -> Word:
    first, line = run[0], run[0].line
    text = line.text[first.start - line.start : run[-1].end - line.start]
    name = Word(text, first.start, line, first.speech)
    name.is_name = True
    name.lemma = " ".join(text.split())
    name.name_type = _type_by_spelling(name.lemma, [word.lower.rstrip(".") for word in run])
    return name


def _type_by_spelling(name: str, words: list[str]) -> str:
    # The dictionary would make a constellation of Little Bear.
    if is_first_name(name) or names_a_kind(words[-1]) or words[0] in cues.HONORIFICS:
        return ""
    if len(words) > 1 and (words[-1] in cues.PLACE_NOUNS or words[0] in cues.PLACE_BEGINNINGS):
        return "LOC"
    if len(words) > 1 and words[-1] in cues.INSTITUTIONS:
        return "ORG"
    return vocabulary.proper_name_type(name.title() if name.isupper() else name) or ""


def _stand_in(name: Word) -> str:
    if name.name_type == "LOC":
        return "London"
    if name.name_type:
        return name.text
    # A pronoun cannot be taken for part of a compound, as the name is in "John hugs Mary".
    if name.beside(-1) in _CLAUSE_OPENERS - {","} and inflected_verb_follows(name):
        return "She" if opens(name) else "she"
    return "Mary"


def _reads_as_verb(word: Word) -> bool:
    return frequency(word.lower, "verb") > frequency(word.lower, "noun")


def _is_willed(verb: str) -> bool:
    return verb in cues.THINKING or verb in cues.BODILY or verb in cues.SPEAKING
