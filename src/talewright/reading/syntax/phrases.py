"""Mending noun phrases that the parser has split, run together or made too long."""

from talewright.reading import cues
from talewright.reading.lexicon import noun_class
from talewright.reading.syntax.words import Word
from talewright.reading.vocabulary import frequency, uninflected


def mend_split_compound(last: Word) -> None:
    """Rejoin "teddy bear" where the teddy was taken to be bearing something."""
    first = last.neighbour(-1)
    if not (first and first.tag == "NN" and noun_class(f"{first.lower} {last.lower}")) or last.dep == "ROOT":
        return
    if last not in first.ancestors():
        last.attach(first.head if first.head is not first else last, first.dep)
    elif last.head.is_verb:
        last.dep = "dobj"
    for child in list(first.children):
        child.attach(last, child.dep)
    first.attach(last, "compound")
    last.retag("NN")


def mend_compound(first: Word) -> None:
    """Make a compound of "teddy bear" where "teddy" was taken for an adjective."""
    if not (first.is_name or frequency(first.lower, "adj")) and noun_class(
        f"{first.lower} {first.head.lemma}"
    ):
        first.dep = "compound"
        first.retag("NN")


def mend_naming(called: Word) -> None:
    """In "A girl called Bunny runs" the girl calls nobody."""
    bearer, name, verb = called.neighbour(-1), called.neighbour(1), called.neighbour(2)
    if not (called.lower in ("called", "named") and bearer and name and verb and name.is_name):
        return
    is_own_clause = name.head is verb and verb.head is called and verb.tag in ("VBZ", "VBD")
    if is_own_clause and bearer.dep == "nsubj" and bearer.head is called and bearer.child("det"):
        verb.attach(verb if called.head is called else called.head, called.dep)
        for child in list(called.children):
            child.attach(verb, child.dep)
        called.attach(bearer, "acl")
        called.retag("VBN")
        name.attach(called, "oprd")


def mend_listed_verb(word: Word) -> None:
    """In "Rose sits in her wheelchair and waves" she does not sit in waves."""
    first, stem = word.head, uninflected(word.lower, "verb")
    verb = word.verb_above()
    if not (verb and stem in cues.GESTURES and word.beside(-1) == "and" and word.lower.endswith("s")):
        return
    is_present = any(part.tag == "VBZ" for part in (verb, *verb.children_by("aux"), *verb.ancestors()))
    is_bare_plural = first.tag == "NNS" and not first.child("det", "poss", "nummod")
    is_list = is_bare_plural or first.lemma in cues.LISTED_WITH.get(stem or "", ())
    if is_present and verb.index < first.index and not is_list:
        while verb.dep in ("xcomp", "acl", "pcomp") and verb.head.is_verb:
            verb = verb.head
        word.attach(verb, "conj")
        word.retag("VBZ")
        for link in first.children_by("cc")[-1:]:
            link.attach(verb, "cc")


def mend_swallowed_conjunct(first: Word) -> None:
    """Make two things of "a green hijab and red shoes", where "hijab and red" was taken to describe shoes."""
    second = first.head
    if (
        frequency(first.lower, "adj")
        or first.is_name
        or not frequency(first.lower, "noun")
        or not second.is_noun
    ):
        return
    article = second.child("det")
    if not (article and article.lower in ("a", "an") and second.tag == "NNS") and first.tag != "JJ":
        return
    for child in [child for child in second.children if child.index < first.index]:
        child.attach(first, child.dep)
    for quality in first.children_by("conj"):
        quality.attach(second, "amod")
    first.attach(first if second.head is second else second.head, second.dep)
    second.attach(first, "conj")
    first.retag("NN")
