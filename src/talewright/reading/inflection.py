"""English inflection: pronoun forms, gendered nouns, verb agreement and tense."""

from typing import NamedTuple

from talewright.reading.lexicon import base_form, irregular_forms


class PronounForms(NamedTuple):
    subject: str
    object: str
    possessive: str
    independent: str
    reflexive: str


PRONOUN_FORMS = {
    forms.subject: forms
    for forms in (
        PronounForms("she", "her", "her", "hers", "herself"),
        PronounForms("he", "him", "his", "his", "himself"),
        PronounForms("they", "them", "their", "theirs", "themselves"),
        PronounForms("it", "it", "its", "its", "itself"),
        PronounForms("xe", "xem", "xyr", "xyrs", "xemself"),
        PronounForms("ze", "zir", "zir", "zirs", "zirself"),
        PronounForms("ey", "em", "eir", "eirs", "emself"),
    )
}

# For "she", for "he", and for anyone.
_GENDERED_NOUNS = [
    line.split()
    for line in (
        *("girl boy child", "schoolgirl schoolboy pupil", "lass lad child", "woman man person"),
        *("lady man person", "lady gentleman person", "daughter son child", "sister brother sibling"),
        *("sis bro sibling", "granddaughter grandson grandchild", "niece nephew relative"),
        *("mother father parent", "mum dad parent", "mom dad parent", "mummy daddy parent"),
        *("mommy daddy parent", "mama papa parent", "grandmother grandfather grandparent"),
        *("grandma grandpa grandparent", "granny grandpa grandparent", "aunt uncle relative"),
        *("princess prince royal", "queen king ruler", "witch wizard magician"),
    )
]
_IRREGULAR_PLURALS = {"is": "are", "was": "were", "has": "have", "does": "do"}
# WordNet lists no past for these, or not as the past.
_IRREGULAR_PASTS = {"be": "was"} | {
    verb: verb
    for line in (
        "beat bet broadcast burst cast cost cut hit hurt let put quit read rid",
        "set shut slit split spread thrust upset",
    )
    for verb in line.split()
}


def is_gendered(noun: str) -> bool:
    return any(noun in nouns[:2] for nouns in _GENDERED_NOUNS)


def noun_for_pronouns(noun: str, pronouns: str | None) -> str:
    """Return "boy" for "girl" and "he". A noun that suits anyone stays."""
    column = {"she": 0, "he": 1}.get(pronouns or "", 2)
    rows = [nouns for nouns in _GENDERED_NOUNS if noun in nouns[:2]]
    return noun if not rows or any(row[column] == noun for row in rows) else rows[0][column]


def plural_verb(verb: str) -> str:
    """Return "run" for "runs", and any verb that does not agree with its subject as it is."""
    return _IRREGULAR_PLURALS.get(verb) or (verb.endswith("s") and base_form(verb, "verb")) or verb


def singular_verb(verb: str) -> str:
    """Return "runs" for "run"."""
    if verb == "be":
        return "is"
    if irregular := next((one for one, several in _IRREGULAR_PLURALS.items() if several == verb), None):
        return irregular
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return verb[:-1] + "ies"
    takes_es = verb.endswith(("s", "x", "z", "ch", "sh", "o")) and not verb.endswith("oo")
    return verb + ("es" if takes_es else "s")


def past_tense(verb: str) -> str:
    if verb in _IRREGULAR_PASTS:
        return _IRREGULAR_PASTS[verb]
    forms = [form for form in irregular_forms(verb, "verb") if not form.endswith(("ing", "s"))]
    if forms:  # WordNet does not say which is the participle, as "slain" and "shrunk" are.
        return min(forms, key=lambda form: (not form.endswith("ed"), form.endswith(("n", "ne")), form))
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return verb[:-1] + "ied"
    return verb.removesuffix("e") + "ed"


def present_participle(verb: str) -> str:
    regular = (verb if verb.endswith(("ee", "ye", "oe")) else verb.removesuffix("e")) + "ing"
    return next((form for form in irregular_forms(verb, "verb") if form.endswith("ing")), regular)


def match_case(original: str, word: str) -> str:
    if original.isupper() and len(original) > 1:
        return word.upper()
    return word[:1].upper() + word[1:] if original[:1].isupper() else word
