"""The face that each character wears on a page, and how they stand when the text gives them nothing to do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from talewright.drawing.staging.grammar import characters_at, is_denied, is_unreal, subjects_of, words_in
from talewright.drawing.staging.roles import Role
from talewright.drawing.staging.words import listed, meanings
from talewright.reading.records import Sentence
from talewright.reading.syntax.words import Word

_GLAD = ("happy", "laughing")
_LINGERS = {"sad": "sad", "crying": "sad", "scared": "scared", "angry": "angry"}
_WHEN_DENIED = {"happy": "sad", "scared": "happy", "sad": "happy"}
_JOYFUL_POSES = ("dance", "cheer", "hug", "wave", "jump")
_IDLE_POSES = ("wave", "stand", "talk", "walk", "stand", "point")


@dataclass(frozen=True)
class Mood:
    """How things stand at the end of a page."""

    stated: Mapping[str, str] = field(default_factory=dict)
    """Each character's feeling, by "@id"."""
    lingering: Mapping[str, str] = field(default_factory=dict)
    """What is left of the feelings of the page before."""
    tone: str = "calm"
    """One of glad, calm, puzzled and troubled."""
    is_the_end: bool = False


def mood_of(sentences: Sequence[Sentence], before: Mood, *, is_last: bool) -> Mood:
    stated: dict[str, str] = {}
    slight: dict[str, str] = {}
    tone = "calm"
    for sentence in sentences:
        tone = _tone(sentence) or tone
        for word, who, feeling in _feelings(sentence):
            # "Loved", "thanked" and "the shy crab" give way to "was afraid".
            is_slight = word.dep == "amod" or word.lemma in listed("moods", "slight")
            (slight if is_slight else stated)[f"@{who}"] = feeling
    has_turned = is_last or tone == "glad"
    lingering = {
        who: _LINGERS[was] for who, was in before.stated.items() if was in _LINGERS and not has_turned
    }
    return Mood(slight | stated, lingering, tone, is_last)


def show_mood(roles: Sequence[Role], mood: Mood, page: int) -> None:
    is_anyone_upset = any(role.pose in ("cry", "fall") for role in roles) or not _LINGERS.keys().isdisjoint(
        mood.stated.values()
    )
    if is_anyone_upset and mood.tone == "calm":
        mood = replace(mood, tone="puzzled")
    for role in roles:
        if role.character is None:
            continue
        role.expression = _expression(role, mood, is_lead=role is roles[0])
        if role.pose == "cry" and role.expression != "crying":
            role.pose = "stand"
        is_busy = role.tie or any(other.tie == ("held", role) for other in roles)
        if role.is_doll and role.pose == "stand" and not is_busy:
            role.pose = _idle_pose(role, mood, page, is_lead=role is roles[0])


def _expression(role: Role, mood: Mood, *, is_lead: bool) -> str | None:
    parts = sorted(role.also)
    stated = next((mood.stated[part] for part in parts if part in mood.stated), None)
    lingering = next((mood.lingering[part] for part in parts if part in mood.lingering), None)
    if role.pose == "sleep":
        return "asleep"
    if role.pose == "cry" and stated not in _GLAD:
        return "crying"
    if role.pose == "fall" and stated in (None, *_GLAD):
        return "surprised"
    if stated or role.pose in _JOYFUL_POSES:
        return stated or "happy"
    if mood.tone == "troubled":
        return lingering or ("sad" if is_lead else "neutral")
    if lingering:
        return lingering if role.pose in (None, "stand", "sit", "think", "talk", "run") else "neutral"
    return "neutral" if role.pose == "think" or mood.tone == "puzzled" else "happy"


def _idle_pose(role: Role, mood: Mood, page: int, *, is_lead: bool) -> str:
    if role.expression in ("crying", "laughing"):
        return "cry" if role.expression == "crying" else "cheer"
    if role.expression == "happy" and mood.is_the_end and mood.tone == "glad":
        return "cheer" if is_lead else "dance"
    if not is_lead or role.expression not in ("happy", "neutral"):
        return "stand"
    if mood.tone in ("puzzled", "troubled"):
        return "think"
    if role.towards and not role.towards.character:
        return "reach" if role.towards.medium in ("air", "sky") else "point"
    return "stand" if role.expression == "neutral" else _IDLE_POSES[page % len(_IDLE_POSES)]


def _tone(sentence: Sentence) -> str | None:
    words = [word for word in words_in(sentence) if not is_denied(word) and not word.is_name]
    real = [form for word in words if not is_unreal(word) for form in (word.lemma, word.lower)]
    if any(meanings("feelings").get(word) in _GLAD or word in listed("moods", "relief") for word in real):
        return "glad"
    if not listed("moods", "trouble").isdisjoint(real):
        return "troubled"
    failed = [
        e for e in sentence.events if e.negated and e.mode == "happens" and (e.subject or "")[:1] == "@"
    ]
    if failed and any(word.lemma in ("could", "can", "find") for word in words_in(sentence)):
        return "troubled"
    return "puzzled" if failed or (sentence.text.endswith("?") and not sentence.speakers) else None


def _feelings(sentence: Sentence) -> Iterator[tuple[Word, str, str]]:
    feelings = meanings("feelings")
    for word in words_in(sentence):
        feeling = feelings.get(word.lower) or feelings.get(word.lemma)
        if feeling is None or word.is_name or is_unreal(word):
            continue
        # "Look!" cried Mia; and to tear paper is not to weep.
        if (word.lemma == "cry" and sentence.speakers) or (word.lemma == "tear" and word.is_verb):
            continue
        # "Had no fear" denies it, but "could not hide her fear" does not.
        is_kept = word.dep == "dobj" and word.head.lemma not in ("have", "feel", *listed("moods", "ended"))
        if not is_kept and is_denied(word) != (
            word.head.lemma in listed("moods", "ended") and word.dep != "conj"
        ):
            feeling = _WHEN_DENIED.get(feeling, "neutral")
        yield from ((word, who, feeling) for who in _who_feels(word) or _whose_tears(word, sentence))


def _whose_tears(word: Word, sentence: Sentence) -> list[str]:
    """Tears well up and roll down by themselves, so they are given to whomever the sentence names first."""
    if word.lower != "tears" or word.speech or word.beside(1) == "of":
        return []
    return [*sentence.speakers, *(mention.character for mention in sentence.mentions)][:1]


def _who_feels(word: Word) -> list[str]:
    if (victim := word.child("dobj")) and word.lemma in listed("moods", "caused"):
        return characters_at(victim)
    if word.dep == "amod":
        # "A happy girl" and "a happy face", but not "a sad song".
        return characters_at(word.head) or (
            subjects_of(word.head) if word.head.lemma in ("face", "voice") else []
        )
    return subjects_of(word)
