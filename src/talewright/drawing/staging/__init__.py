"""Staging: from what a story's text says to a scene for each page."""

import random
from collections.abc import Mapping, Sequence

from talewright.drawing.render import NO_ASSETS
from talewright.drawing.staging.composing import SHOTS, Framing
from talewright.drawing.staging.cover import cover_roles, cover_setting
from talewright.drawing.staging.planning import plan_story
from talewright.drawing.staging.roles import Role, dismiss
from talewright.drawing.staging.scenes import framing_of, set_scene
from talewright.errors import StoryError
from talewright.reading.records import Reading
from talewright.story import Scene, Story

__all__ = ["apart_from", "stage_story"]

_STRONG_FEELINGS = ("sad", "crying", "angry", "scared", "surprised", "laughing")


def stage_story(
    story: Story,
    reading: Reading,
    assets: Mapping[str, bytes] = NO_ASSETS,
    *,
    seed: int = 0,
    only_page: int | None = None,
    without: Sequence[str] = (),
) -> Story:
    """Return the story with its cast, its cover, and each page's events, scene and alt text.

    Args:
        story: Its cast may be empty. Pinned figures, and photographs used as backgrounds, are kept.
        reading: That of the story's pages, read with the story's cast.
        assets: The book's own pictures, by file name.
        seed: Chooses the looks that are not set, and the compositions.
        only_page: The index of a page to arrange differently, leaving the others and the cover alone.
            The cast grows only if that page has someone new on it.
        without: Words, in lower case, for the figures and expressions to leave out of the pages.
    """
    if only_page is not None and not 0 <= only_page < len(story.pages):
        raise StoryError(f"There is no page {only_page + 1}. Choose one from 1 to {len(story.pages)}.")
    plan = plan_story(story, reading, seed)
    company, settings = plan.company, plan.settings

    pages = list(story.pages)
    framing = None
    for index in range(len(pages)) if only_page is None else [only_page]:
        page, roles, setting = pages[index], apart_from(plan.roles[index], without), settings[index]
        luck = random.Random(f"{seed}/{index}/{len(plan.reading.sentences)}")
        if only_page is None:
            is_new_place = index == 0 or settings[index - 1].place != setting.place
            framing = _after(framing, roles, is_new_place, luck)
        else:
            framing = _unlike(page.scene, roles, seed)
        scene, alt = set_scene(page.scene, roles, setting, framing, company.cast, assets, luck)
        pages[index] = page.replace(scene=scene, alt=alt, events=plan.events_on(index))

    if only_page is not None:
        return story.replace(cast=plan.grown(story.cast, pages[only_page]), pages=tuple(pages))
    setting = cover_setting(settings)
    roles = cover_roles(story, company, plan.roles, setting)
    luck = random.Random(f"{seed}/cover")
    cover, _ = set_scene(story.cover, roles, setting, Framing("middle"), company.cast, assets, luck)
    return story.replace(cast=company.cast, cover=cover, pages=tuple(pages))


def apart_from(roles: Sequence[Role], words: Sequence[str]) -> list[Role]:
    unwanted = {*words, *(word.removesuffix("s") for word in words)}
    gone = [role for role in roles if role.label.casefold().rpartition(" ")[2] in unwanted]
    for role in roles:
        role.expression = "neutral" if role.expression in unwanted else role.expression
    return dismiss(gone, roles)


def _after(before: Framing | None, roles: Sequence[Role], is_new_place: bool, luck: random.Random) -> Framing:
    """Show a new place from afar and a strong feeling from near, and never frame two pages running alike."""
    if is_new_place:
        shots = ["wide", "middle"]
    elif roles and roles[0].expression in _STRONG_FEELINGS:
        shots = ["close", "middle"]
    else:
        shots = luck.sample(list(SHOTS), 2)
    shot = shots[1] if before and before.shot == shots[0] else shots[0]
    # Mostly the hero faces right, the way that the pages turn. A crowd fills any shot, so it changes sides.
    chance = 0 if before is None or before.mirrored else 1 if len(roles) > 2 else 0.6
    return Framing(shot, mirrored=luck.random() < chance)


def _unlike(scene: Scene, roles: Sequence[Role], seed: int) -> Framing:
    """Frame a page that is being redone from the other side, and from another distance."""
    old = framing_of(scene, roles)
    shots = [shot for shot in SHOTS if shot != old.shot]
    is_seen = bool(roles) and any(figure.label == roles[0].label for figure in scene.figures)
    return Framing(shots[seed % len(shots)], mirrored=is_seen and not old.mirrored)
