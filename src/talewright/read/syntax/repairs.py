"""Mending the faults that the parser, trained on news, makes in stories."""

from talewright.read import cues
from talewright.read.syntax.nouns import is_alive
from talewright.read.syntax.words import SUBJECT, Word
from talewright.read.vocabulary import frequency, is_listed, lemma, uninflected

_FINITE = ("VBD", "VBZ", "VBP", "MD")
_INSIDE_NOUN_PHRASE = ("det", "amod", "compound", "poss", "case", "nummod", "nmod", "advmod", "punct")
_STARTS_OBJECT = cues.ARTICLES | cues.POSSESSIVES | {"him", "them", "me", "us", "it"}


def supply_verb(piece: list[Word]) -> bool:
    """Where a sentence came out with no verb, give its likeliest one a plain stand-in for a second parse.

    "The dog barks." is otherwise read as a noun phrase.
    """
    if any(word.tag in _FINITE or (word.is_verb and word.child(*SUBJECT)) for word in piece):
        return False
    for before, word in zip(piece, piece[1:], strict=False):
        if stand_in := _verb_stand_in(before, word, piece[-1]):
            word.stand_in = stand_in
            return True
    return False


def _verb_stand_in(before: Word, word: Word, last: Word) -> str | None:
    is_subject = before.is_name or before.tag == "PRP" or frequency(before.lower, "noun") > 0
    if not is_subject or before.tag in ("DT", "IN", "CD", "PRP$") or word.is_name or not word.text.islower():
        return None
    if before.tag == "JJ" and frequency(before.lower, "adj") > frequency(before.lower, "noun"):
        return None
    singular = None if before.is_name else uninflected(before.lower, "noun")
    is_plural = bool(singular) or before.tag == "PRP" or "and" in (before.beside(-1), before.beside(-2))
    stem = uninflected(word.lower, "verb")
    if stem and word.lower.endswith("s") and not singular:
        stand_in = "eats"
    elif stem and not word.lower.endswith(("s", "ing")) and word.beside(1) != "by":
        stand_in = "ate"
    elif is_plural and is_listed(word.lower, "verb"):
        stand_in = "eat"
    else:
        return None
    following = word.neighbour(1)
    takes_object = following is not None and (following.is_name or following.lower in _STARTS_OBJECT)
    is_someone = before.is_name or before.tag == "PRP" or is_alive(singular or before.lower)
    is_mostly_verb = frequency(word.lower, "verb") >= frequency(word.lower, "noun")
    is_sentence = last.text in '.!"'
    return stand_in if takes_object or (is_sentence and (is_someone or is_mostly_verb)) else None


def mend(piece: list[Word]) -> None:
    for word in piece:
        if word.is_name:
            word.tag = "JJ" if word.name_type == "NORP" and word.dep in ("amod", "acomp") else "NNP"
            word.lemma = " ".join(word.text.split())
        elif word.stand_in in ("eats", "eat", "ate") and word.stand_in != word.lower:
            _retag_as_verb(word)
        elif word.tag.startswith("NNP") and word.text.islower():
            _retag(word, "NNS" if uninflected(word.lower, "noun") else "NN")
        elif not word.is_verb and _stands_as_verb(word):
            _retag_as_verb(word)
        elif word.is_verb and word.child("det", "poss") and word.dep in ("dobj", "pobj", "nsubj"):
            _retag(word, "NNS" if word.tag == "VBZ" else "NN")  # "A rose" is no past tense.
    _mend_speech_tag(piece)
    for word in piece:
        if word.is_verb:
            _mend_inversion(word)


def _stands_as_verb(word: Word) -> bool:
    """Whether the tree makes a verb of a word that the tagger did not."""
    if word.tag not in ("NN", "NNS", "JJ", "IN", "NNP", "RB") or not frequency(word.lower, "verb"):
        return False
    if word.child("det", "poss", "amod", "nummod"):
        return False
    if word.child(*SUBJECT, "dobj", "aux") and word.dep not in ("prep", "acomp", "mark"):
        return True
    # "She sings and dances."
    first = word.head
    if word.dep != "conj" or not first.is_verb or word.child("compound"):
        return False
    return _verb_tag(word) == first.tag or (first.tag == "VB" and _verb_tag(word) == "VBP")


def _verb_tag(word: Word) -> str:
    if not uninflected(word.lower, "verb"):
        return "VBP"
    return "VBG" if word.lower.endswith("ing") else "VBZ" if word.lower.endswith("s") else "VBD"


def _retag_as_verb(word: Word) -> None:
    _retag(word, _verb_tag(word))


def _retag(word: Word, tag: str) -> None:
    word.tag, word.lemma = tag, lemma(word.lower, tag)


def _mend_speech_tag(piece: list[Word]) -> None:
    """Make the noun phrase in «"Hello," said the crab» the subject."""
    before = piece[0].neighbour(-1)
    if piece[0].speech or not (before and before.speech):
        return
    words = [word for word in piece[:10] if word.text[0].isalnum() or word.tag == "POS"]
    if len(words) < 2 or words[0].is_name:
        return
    verb = words[0]
    stem = uninflected(verb.lower, "verb") or verb.lower
    if verb.lower.endswith("ing") or not (stem in cues.SPEAKING or verb.tag in ("VBD", "VBZ")):
        return
    speaker = _head_of_phrase(words[1:])
    if speaker is None or stem in ("be", "have"):
        return
    strays = [
        child for child in speaker.children if child.index < verb.index or child.dep in ("acl", "advcl")
    ]
    verb.attach(verb, "ROOT")
    _retag_as_verb(verb)
    if speaker.dep in SUBJECT and speaker.head is not verb:
        speaker.head.attach(verb, "conj")
    speaker.attach(verb, "nsubj")
    for stray in strays:
        if stray is not verb and stray.lower not in ("named", "called"):
            stray.attach(verb, "advcl" if stray.is_verb else stray.dep)
    for word in words[1:]:
        if word.index < speaker.index and word.head is verb:
            word.attach(speaker, "det" if word.tag == "DT" else "amod")
    if not (speaker.is_noun or speaker.is_pronoun or speaker.tag == "CD"):
        _retag(speaker, "NN")


def _head_of_phrase(words: list[Word]) -> Word | None:
    """Return the head of the noun phrase that these words start with."""
    head = None
    for word in words:
        if word.tag in ("PRP", "CD") and head is None and word.dep != "nummod":
            return word
        if word.is_noun and word.dep != "poss":
            head = word
            if word.dep not in ("compound", "nmod", "amod") or word.is_name:
                break
        elif (
            word.tag not in ("DT", "JJ", "JJR", "JJS", "CD", "PRP$", "POS")
            and word.dep not in _INSIDE_NOUN_PHRASE
        ):
            break
    return head


def _mend_inversion(verb: Word) -> None:
    """Give "There lived a fox" and "Along came a spider" their subjects."""
    if verb.child(*SUBJECT) or verb.tag not in _FINITE:
        return
    first = verb.children[0] if verb.children else verb
    is_fronted = first.index < verb.index and first.dep in ("prep", "advmod") and verb.dep == "ROOT"
    is_inverted = verb.child("expl") or (is_fronted and verb.lemma in cues.APPEARING)
    subject = verb.child("attr", "dobj") if is_inverted else None
    if subject and subject.index > verb.index:
        subject.dep = "nsubj"
