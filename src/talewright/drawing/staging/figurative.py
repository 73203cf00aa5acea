"""What the words name but nobody would see: the cats and dogs that it rains, the horse that Mia paints."""

from talewright.drawing.staging.grammar import characters_at, words_in
from talewright.drawing.staging.props import art_for, is_alive
from talewright.drawing.staging.words import listed
from talewright.reading.records import Reading, Sentence, Thing
from talewright.reading.syntax.words import Word


def taken_literally(reading: Reading) -> Reading:
    """Return the reading with the nouns of idioms absent, and a picture in place of whatever is drawn."""
    return reading.model_copy(update={"sentences": tuple(map(_literal, reading.sentences))})


def is_figurative(word: Word) -> bool:
    return _is_in_an_idiom(word) or _depiction_of(word) is not None


def _literal(sentence: Sentence) -> Sentence:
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
    if first.dep == "pobj" and head.lower == "of" and head.head.lemma in listed("things", "likenesses"):
        return head.head
    if first.dep != "dobj" or word.lemma in listed("things", "really_drawn"):
        return None
    art = art_for(word.lemma)
    if art is None or art.name == "picture" or head.child("prt"):
        return None
    if head.lemma in listed("verbs", "drawing"):
        return head
    # To paint the fence is to put paint on it.
    article = first.child("det", "poss")
    is_a_new_one = article is None or article.lower in ("a", "an", "some")
    return head if head.lemma in listed("verbs", "painting") and (is_a_new_one or is_alive(art)) else None


def _is_in_an_idiom(word: Word) -> bool:
    kept = [each for each in word.line.words if each.dep not in ("det", "poss", "case", "aux")]
    if word not in kept:
        return False
    lemmas, place = [each.lemma.lower() for each in kept], kept.index(word)
    return any(
        " ".join(lemmas[start:end]) in listed("things", "idioms")
        for start in range(max(place - 4, 0), place + 1)
        for end in range(place + 1, start + 6)
    )
