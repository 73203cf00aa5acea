"""Who and what is on each page, and what they are doing."""

from collections import Counter
from collections.abc import Sequence

from talewright.drawing.backgrounds import BACKDROPS
from talewright.drawing.looks.kinds import YOUNG_ANIMALS, person_of
from talewright.drawing.staging.action import act_out
from talewright.drawing.staging.casting import Company, drawing_in, taking_part
from talewright.drawing.staging.feelings import Mood, mood_of, show_mood
from talewright.drawing.staging.grammar import words_in
from talewright.drawing.staging.props import art_for, is_alive, title_words
from talewright.drawing.staging.roles import Role
from talewright.drawing.staging.setting import Setting
from talewright.drawing.staging.things import PropTable
from talewright.reading.records import Mention, Reading, Sentence
from talewright.story import Story

_MOST_CHARACTERS = 8
# An owl's mother is the same picture as the owl, drawn larger; a puppy is a dog, drawn smaller.
_GROWN_UP, _YOUNG = 1.3, 0.78
_EVERYONE = frozenset(["everyone", "everybody", "together"])


def direct(story: Story, reading: Reading, company: Company, settings: Sequence[Setting]) -> list[list[Role]]:
    """Return each page's roles, the most important first."""
    table = PropTable(company, reading, title_words(story))
    pages: list[list[Role]] = []
    on_stage: list[str] = []
    mood = Mood()
    for index, setting in enumerate(settings):
        sentences, backdrop = reading.on_page(index), BACKDROPS[setting.place]
        moved = index == 0 or setting.place != settings[index - 1].place
        on_stage = _who(sentences, company, on_stage, moved=moved)
        people = _characters(on_stage, company)
        things = table.things_on(sentences, backdrop, people, moved=moved)
        roles = act_out(people + things, sentences, backdrop)
        mood = mood_of(sentences, mood, is_last=index == len(settings) - 1)
        show_mood(roles, mood, page=index)
        pages.append(roles)
    return pages


def _who(sentences: Sequence[Sentence], company: Company, before: list[str], *, moved: bool) -> list[str]:
    """Return those whom the page names or needs, by how much it is about them."""
    weight: Counter[str] = Counter()
    for sentence in sentences:
        weight.update(f"@{speaker}" for speaker in sentence.speakers * 2)
        weight.update(f"@{each.character}" for each in sentence.mentions if _is_on_stage(each, sentence))
        events = [event for event in sentence.events if event.mode != "said"]
        active = taking_part(events)
        weight.update(thing.name for thing in sentence.things if thing.present and thing.name in active)
        weight.update(
            e.subject for e in events if e.subject and (e.subject in weight or e.subject in ("he", "she"))
        )
    who = sorted((part for part in company.players if part in weight), key=lambda part: -weight[part])
    words = [word for sentence in sentences for word in words_in(sentence)]
    if any(word.lower in _EVERYONE and not word.speech for word in words) and len(who) < 2:
        who += [part for part in before if part not in who]
    is_heard = any(
        word.speech and word.lower in ("you", "your", "we", "us", "'s", "please") for word in words
    )
    if len(who) == 1 and is_heard and not moved:
        who += [part for part in before if part not in who][:1]
    if not who and not _has_animals(sentences, company):
        who = [part for part in before if len(company.players[part]) < 3][:2]
        has_things = any(art_for(thing.name) for each in sentences for thing in each.things if thing.present)
        who = who or [part for part in company.players if part.startswith("@") and not has_things][:1]
    return who


def _is_on_stage(mention: Mention, sentence: Sentence) -> bool:
    """Whether someone takes part, and is not only spoken of in passing: "popular among the villagers"."""
    words = words_in(sentence)
    if not mention.present or not words:
        return mention.present
    word = words[mention.end - 1].first_conjunct()
    is_aside = word.dep == "pobj" and word.head.lower in ("among", "amongst", "according", "despite", "per")
    return not is_aside and word.child("neg") is None


def _has_animals(sentences: Sequence[Sentence], company: Company) -> bool:
    nouns = [thing.name for sentence in sentences for thing in sentence.things if thing.present]
    mentioned = {f"@{mention.character}" for s in sentences for mention in s.mentions if mention.present}
    nouns += [extra.kind or "" for part, extra in company.extras.items() if part in mentioned]
    return any((art := art_for(noun)) and is_alive(art) for noun in nouns)


def _characters(who: Sequence[str], company: Company) -> list[Role]:
    parts = [(part, player, place) for part in who for place, player in enumerate(company.players[part])]
    if not company.players:
        # The text is not understood, or names nobody: those given for it are all that is known.
        parts = [(f"@{player.id}", player, 0) for player in company.cast[:3]]
    # Everyone who is named gets a place before a group gets its third.
    parts.sort(key=lambda each: each[2] > 1)
    if drawing := drawing_in(company.cast):
        own = next((part for part, player, _ in parts if player is drawing), f"@{drawing.id}")
        parts.insert(1, (own, drawing, 0))
    roles: dict[str, Role] = {}
    for part, player, _ in parts:
        role = roles.setdefault(player.id, Role.of(player, part))
        role.also |= {part}
        if (person := person_of(player.kind or "")) and person.age in ("adult", "elder"):
            role.size = _GROWN_UP
        elif player.kind in YOUNG_ANIMALS:
            role.size = _YOUNG
    return list(roles.values())[:_MOST_CHARACTERS]
