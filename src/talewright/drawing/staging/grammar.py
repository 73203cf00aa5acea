"""Questions about one word of a sentence: is it denied, is it real, and whom is it about?"""

from collections.abc import Iterable, Iterator

from talewright.drawing.staging.vocabulary import art_for_noun, is_alive, word_set
from talewright.reading import cues
from talewright.reading.document import Word
from talewright.reading.events import participants
from talewright.reading.records import Reading, Sentence, Thing
from talewright.story import Event

_NEGATIONS = frozenset(["not", "n't", "n’t", "never", "no", "neither", "nor"])
_MODALS = frozenset(["will", "would", "shall", "should", "may", "might"])
_SUPPOSING = frozenset(["if", "unless", "whether", "like", "than"])
_IMAGINING = frozenset(
    ["want", "wish", "hope", "dream", "imagine", "pretend", "long", "plan", "promise", "need"]
)
_WITHIN_A_CLAUSE = frozenset(["acomp", "attr", "xcomp", "advmod", "amod", "oprd", "pobj", "prep", "dobj"])


def words_in(sentence: Sentence) -> list[Word]:
    return sentence.parsed.words if sentence.parsed else []


def visible_events(sentences: Iterable[Sentence]) -> list[Event]:
    """Return the events that could be seen: those that happen, and those that someone is trying to do."""
    seen: list[Event] = []
    for sentence in sentences:
        for before, event in zip((None, *sentence.events), sentence.events, strict=False):
            is_begun = (
                before in seen[-1:]
                and before
                and (before.verb == "try" or (before.verb, event.verb) == ("go", "sleep"))
            )
            if not event.negated and (event.mode == "happens" or (event.mode == "wished" and is_begun)):
                seen.append(event)
    return seen


def is_negated(word: Word) -> bool:
    """Whether the word is under a negation, as "afraid" is in "did not have to be afraid"."""
    return any(
        above.lower == "without"
        or any(map(_is_nobody, above.children_by("nsubj")))
        or any(
            child.lower in _NEGATIONS or child.lower_at(-1) + child.lower == "nolonger"
            for child in above.children_by("neg", "det", "advmod", "preconj", "amod")
        )
        for above in _within_its_clause(word)
    )


def is_imagined(word: Word) -> bool:
    """Whether the word is only wished, dreamt, supposed, spoken about or compared with."""
    return any(
        (above.dep == "prep" and above.lower in ("like", "as", "than", "about"))
        or (above is not word and above.lemma in _IMAGINING)
        or any(child.lemma in _SUPPOSING for child in above.children_by("mark"))
        for above in _governors(word)
    )


def is_unreal(word: Word) -> bool:
    """Whether the word is imagined, or belongs to what will or might be."""
    return is_imagined(word) or any(
        child.lemma in _MODALS for above in _governors(word) for child in above.children_by("aux")
    )


def characters_at(word: Word) -> list[str]:
    """Return the ids of those whom a word, and the words joined to it by "and", stand for."""
    return [entity.id for entity in participants(word.with_conjuncts()) if entity.id]


def subjects_of(word: Word) -> list[str]:
    """Return the ids of those whom a word is about: the noun that it describes, its owner or its subject."""
    for above in (word, *word.ancestors()):
        if above.dep in ("amod", "acl", "relcl") and above.head.is_noun:
            return characters_at(above.head)
        if subject := above.child("nsubj", "nsubjpass", *(["poss"] if above is word else [])):
            owner = subject.child("poss")  # "Her heart was sad."
            return characters_at(subject) or (characters_at(owner) if owner else [])
    return []


def _governors(word: Word) -> Iterator[Word]:
    """Yield the word and those above it, as far as a clause that tells of the past by itself."""
    for above in (word, *word.ancestors()):
        yield above
        if (
            above.dep in ("conj", "ccomp", "advcl")
            and above.tag == "VBD"
            and above.head.lemma not in _IMAGINING
        ):
            return


def _is_nobody(subject: Word) -> bool:
    articles = subject.children_by("det", "preconj")
    return subject.lower in cues.NEGATIVE_PRONOUNS or any(article.lower in _NEGATIONS for article in articles)


def _within_its_clause(word: Word) -> Iterator[Word]:
    yield word
    while word.dep in _WITHIN_A_CLAUSE or (word.dep == "conj" and _shares_negation(word)):
        word = word.head
        yield word


def _shares_negation(conjunct: Word) -> bool:
    """Whether it is the kite of "no ball or kite", rather than of "no ball, but a kite"."""
    is_contrasted = any(joint.lower == "but" for joint in conjunct.head.children_by("cc"))
    return conjunct.tag == "JJ" or (conjunct.is_noun and not is_contrasted)


# MERGED What the words name but nobody would see: the cats and dogs that it rains, the horse that Mia paints.


def drop_figurative(reading: Reading) -> Reading:
    """Return the reading with the nouns of idioms absent, and a picture in place of whatever is drawn."""
    return reading.model_copy(update={"sentences": tuple(map(_literal_sentence, reading.sentences))})


def is_figurative(word: Word) -> bool:
    return _is_in_an_idiom(word) or _depiction_of(word) is not None


def _literal_sentence(sentence: Sentence) -> Sentence:
    words = words_in(sentence)
    unseen = {word.index for word in words if (word.is_noun or word.is_name) and is_figurative(word)}
    if not unseen:
        return sentence
    things = [thing for thing in sentence.things if thing.token not in unseen]
    mentions = [
        mention.model_copy(update={"present": False}) if mention.end - 1 in unseen else mention
        for mention in sentence.mentions
    ]
    named = [(thing.token, thing.present) for thing in sentence.things]
    named += [(mention.end - 1, mention.present) for mention in sentence.mentions]
    for token, present in named:
        if present and token in unseen and (verb := _depiction_of(words[token])) and verb.is_verb:
            subject = verb.child("nsubj") or verb.first_conjunct().child("nsubj")
            artist = next((f"@{who}" for who in characters_at(subject)), None) if subject else None
            things.append(Thing(noun="picture", name="picture", owner=artist, token=token))
            break
    return sentence.model_copy(update={"things": tuple(things), "mentions": tuple(mentions)})


def _depiction_of(word: Word) -> Word | None:
    """Return the "drew" of "drew an elephant", or the "photo" of "a photo of an elephant"."""
    first = word.first_conjunct()
    head = first.head
    if first.dep == "pobj" and head.lower == "of" and head.head.lemma in word_set("things", "likenesses"):
        return head.head
    if first.dep != "dobj" or word.lemma in word_set("things", "really_drawn"):
        return None
    art = art_for_noun(word.lemma)
    if art is None or art.name == "picture" or head.child("prt"):
        return None
    if head.lemma in word_set("verbs", "drawing"):
        return head
    # To paint the fence is to put paint on it.
    article = first.child("det", "poss")
    is_a_new_one = article is None or article.lower in ("a", "an", "some")
    return head if head.lemma in word_set("verbs", "painting") and (is_a_new_one or is_alive(art)) else None


def _is_in_an_idiom(word: Word) -> bool:
    kept = [each for each in word.sent.words if each.dep not in ("det", "poss", "case", "aux")]
    if word not in kept:
        return False
    lemmas, place = [each.lemma.lower() for each in kept], kept.index(word)
    return any(
        " ".join(lemmas[start:end]) in word_set("things", "idioms")
        for start in range(max(place - 4, 0), place + 1)
        for end in range(place + 1, start + 6)
    )
