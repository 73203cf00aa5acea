"""From a picture that a model drew to roles that can be staged.

The model gives each figure its spot and the calm ones their pose and face, adds figures, and says whether
a place or a thing carries on. What the text says outright still holds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from talewright.drawing.art import BUILTIN_PREFIX, all_art
from talewright.drawing.backgrounds.backdrop import Backdrop
from talewright.drawing.doll.figure import EXPRESSIONS, POSES
from talewright.drawing.staging.action import medium_of
from talewright.drawing.staging.feelings import Mood, mood_of
from talewright.drawing.staging.planning import StoryPlan
from talewright.drawing.staging.props import VisibilityTracker
from talewright.drawing.staging.setting import Setting, setting_of
from talewright.drawing.staging.specs import FigureSpec, PositionHint, remove_specs
from talewright.drawing.staging.vocabulary import art_for_noun, is_alive
from talewright.papers.aesop.from_books import PLACE_PREFIX, scale_at
from talewright.papers.aesop.panels import Item, Picture
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Story

# These make no sense without water, a bed, a mount, tears or something in the arms, which the rules see to.
_NEEDING_MORE = ("ride", "climb", "swim", "carry", "hug", "sleep", "fly", "cry")
# Any other pose is there because a verb says so.
_MILD = (None, "stand", "walk", "talk", "think", "wave", "point", "reach", "cheer")
_CALM = (None, "happy", "neutral")
_ELBOW_ROOM = 60


def setting_for(picture: Picture, story: Story, plan: StoryPlan, index: int) -> Setting:
    """The last picture's setting, as corrected, lasts until the text moves or the model ends it."""
    told, background = plan.settings[index], picture.background
    if not index or story.pages[index].scene.background.pinned:
        return told
    drawn = (background.id.removeprefix(PLACE_PREFIX), background.pose, background.expression)
    shown = setting_of(story.pages[index - 1].scene.background) or told
    parts = zip(told, plan.text_settings[index - 1], shown, drawn, strict=True)
    return Setting(*(now if now != before or new == now else last for now, before, last, new in parts))


def roles_for(
    picture: Picture, plan: StoryPlan, index: int, backdrop: Backdrop, *, mirrored: bool
) -> list[FigureSpec]:
    roles = _copies(plan.specs[index])
    tied = {each for role in roles if role.link for each in (role, role.link.anchor)}
    carried_over = [role for role in roles if not (role.character or role.references or role in tied)]
    roles = remove_specs([role for role in carried_over if role.shows not in picture.ids], roles)
    barred = {*_absent(plan, index), *(role.shows for role in roles)}
    feeling = mood_of(plan.reading.on_page(index), Mood(), is_last=False).stated
    for item in picture.items:
        role = next((role for role in roles if role.shows == item.id and not role.hint), None)
        if role is None and item.id not in barred and (role := _newcomer(item, plan)):
            roles.append(role)
            barred.add(item.id)
        if role:
            x = SCENE_WIDTH * (1 - item.x if mirrored else item.x)
            role.hint = PositionHint(x, SCENE_HEIGHT * item.y, scale_at(item.depth), item.flip != mirrored)
            _act(role, item, is_free=role not in tied, has_feeling=not role.references.isdisjoint(feeling))
    _face_speakers(roles)
    for role in roles:
        role.medium = medium_of(role, backdrop, flies=role.medium == "air" and backdrop.medium != "water")
        if role.is_doll and role.link is None and (role.medium == "water") != (role.pose == "swim"):
            role.pose = "swim" if role.medium == "water" else "stand"
    return roles


def _copies(roles: Sequence[FigureSpec]) -> list[FigureSpec]:
    copies = {role: replace(role) for role in roles}
    for role in copies.values():
        role.link = role.link and role.link._replace(anchor=copies[role.link.anchor])
        role.facing = role.facing and copies.get(role.facing)
    return list(copies.values())


def _absent(plan: StoryPlan, index: int) -> Iterator[str]:
    """Yield what is lost by now, and what the page only denies, wishes for or talks about."""
    lookout = VisibilityTracker(plan.cast_map.props)
    for page in range(index + 1):
        list(lookout.visible_things(plan.reading.on_page(page)))
    yield from (BUILTIN_PREFIX + name for name in lookout.lost)
    for sentence in plan.reading.on_page(index):
        for thing in sentence.things:
            if (not thing.present or thing.count == 0) and (art := art_for_noun(thing.name)):
                yield BUILTIN_PREFIX + art.name
        for mention in (mention for mention in sentence.mentions if not mention.present):
            yield from (f"@{each.id}" for each in plan.cast_map.characters.get(f"@{mention.character}", ()))


def _newcomer(item: Item, plan: StoryPlan) -> FigureSpec | None:
    """A thing keeps the colour and the size that it has elsewhere in the book."""
    known = next((role for roles in plan.specs for role in roles if role.shows == item.id), None)
    if character := next((each for each in plan.cast_map.cast if f"@{each.id}" == item.id), None):
        role = FigureSpec.from_character(character, item.id)
        role.size, role.pose = known.size if known else 1, "stand" if role.is_doll else None
        return role
    art = all_art().get(item.id.removeprefix(BUILTIN_PREFIX))
    return (
        known.fresh_copy()
        if known
        else FigureSpec(item.noun, (*art.words, art.name)[0], art=art)
        if art
        else None
    )


def _act(role: FigureSpec, item: Item, *, is_free: bool, has_feeling: bool) -> None:
    if not (role.character or (role.art and is_alive(role.art))):
        return
    if (
        item.expression in EXPRESSIONS
        and item.pose != "sleep"
        and role.expression in _CALM
        and not has_feeling
    ):
        role.expression = item.expression
    is_idle = is_free and role.medium == "ground" and role.pose in _MILD
    if is_idle and item.pose in POSES and item.pose not in _NEEDING_MORE:
        role.pose = item.pose


def _face_speakers(roles: Sequence[FigureSpec]) -> None:
    marks = {role: role.hint for role in roles if role.character and role.hint and not role.link}
    if len(marks) > 1 and any(role.pose == "talk" for role in marks):
        # Left to themselves, two might be given one spot and be parted back to back.
        for place, role in enumerate(sorted(marks, key=lambda role: marks[role].x)):
            offset = place - (len(marks) - 1) / 2
            role.hint = marks[role]._replace(x=marks[role].x + offset * _ELBOW_ROOM, flip=offset > 0)
