"""Parts of a sentence that can stand in a question or an answer."""

from collections.abc import Container, Sequence

from talewright.reading.lexicon import noun_class
from talewright.reading.syntax.words import Word

_SOLID = ("artifact", "food", "animal", "plant", "object", "substance", "location")
_LEANING = {"this", "these", "those", "that", "other", "another", "same", "my", "our", "your", "no", "home"}
_NOT_SOLID = {"way", "thing", "one", "top", "end", "side", "middle", "front", "back", "edge", "place", "lot"}
_LONGEST = 9


def is_solid(noun: Word) -> bool:
    return noun.is_noun and noun_class(noun.lemma) in _SOLID and noun.lemma not in _NOT_SOLID


def words_under(word: Word, without: Container[str] = ()) -> list[Word]:
    below = (
        each for child in word.children if child.dep not in without for each in words_under(child, without)
    )
    return sorted([word, *below], key=lambda each: each.index)


def phrase_of(head: Word | None, before: Word | None = None) -> str | None:
    """Return the word with those that hang on it, if they can be understood away from their sentence."""
    words = words_under(head, ("relcl", "acl", "appos", "advcl")) if head else []
    words = words[: words.index(before)] if before in words and before else words
    if any(
        word.tag == "PRP" or word.lower in _LEANING or (word.is_verb and word.dep != "amod") for word in words
    ):
        return None
    # "Bought Chintu glasses" and "in Anna's" are slips of the parser.
    has_stray_name = any(each.is_name and each.dep in ("compound", "nmod") for each in words)
    return None if has_stray_name or (words and words[-1].tag == "POS") else text_of(words, _LONGEST)


def text_of(words: Sequence[Word], most: int) -> str | None:
    """Return them as they stand in the sentence, if they stand together."""
    words = list(words)
    while words and (words[-1].tag == "CC" or not words[-1].text[-1].isalnum()):
        words.pop()
    if (
        not 0 < len(words) <= most
        or words[-1].index - words[0].index >= len(words)
        or any(w.speech for w in words)
    ):
        return None
    first, line = words[0], words[0].line
    text = " ".join(line.text[first.start - line.start : words[-1].end - line.start].split())
    return text if first.is_name else text[0].lower() + text[1:]
