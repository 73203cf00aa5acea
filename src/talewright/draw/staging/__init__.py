"""Staging: from what a story's text says to a scene for each page."""

import random
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from talewright.draw.staging.casting import cast_story
from talewright.draw.staging.composing import SHOTS, Framing
from talewright.draw.staging.cover import cover_roles, cover_setting
from talewright.draw.staging.directing import Director
from talewright.draw.staging.roles import Role
from talewright.draw.staging.scenes import set_scene
from talewright.draw.staging.setting import find_settings
from talewright.errors import StoryError
from talewright.read.records import Reading
from talewright.story import Scene, Story

__all__ = ["stage_story"]

_NO_ASSETS: Mapping[str, bytes] = MappingProxyType({})
_STRONG_FEELINGS = ("sad", "crying", "angry", "scared", "surprised", "laughing")


def stage_story(
    story: Story,
    reading: Reading,
    assets: Mapping[str, bytes] = _NO_ASSETS,
    *,
    seed: int = 0,
    only_page: int | None = None,
) -> Story:
    """Return the story with its cast, its cover, and each page's events, scene and alt text.

    `reading` is that of the story's pages. Pinned figures and photographs used as backgrounds are kept.
    With `only_page`, counted from 0, that page is arranged anew and the other pages and the cover are left alone.
    """
    if only_page is not None and not 0 <= only_page < len(story.pages):
        raise StoryError(f"There is no page {only_page + 1}. Choose one from 1 to {len(story.pages)}.")
    company = cast_story(story, reading, seed)
    hero = next((players[0] for players in company.players.values()), next(iter(company.cast), None))
    settings = find_settings(story, reading, hero)
    director = Director(company, reading)
    last = len(story.pages) - 1
    plans = [director.direct(index, setting, is_last=index == last) for index, setting in enumerate(settings)]

    pages = list(story.pages)
    framing = None
    for index, (page, roles, setting) in enumerate(zip(story.pages, plans, settings, strict=True)):
        if only_page not in (None, index):
            continue
        luck = random.Random(f"{seed}/{index}")
        is_new_place = index == 0 or settings[index - 1].place != setting.place
        if only_page is None:
            framing = _framing(roles, framing, is_new_place, luck)
        else:
            framing = _unlike(page.scene, luck)
        scene, alt = set_scene(page.scene, roles, setting, framing, company.cast, assets, luck)
        events = [each for event in reading.events_on_page(index) for each in company.recast(event)]
        pages[index] = page.replace(scene=scene, alt=alt, events=tuple(events))

    if only_page is not None:
        needed = {each.id for each in story.cast} | {figure.cast for figure in pages[only_page].scene.figures}
        return story.replace(
            cast=tuple(each for each in company.cast if each.id in needed), pages=tuple(pages)
        )
    setting = cover_setting(settings)
    roles = cover_roles(story, company, plans, setting)
    luck = random.Random(f"{seed}/cover")
    cover, _ = set_scene(story.cover, roles, setting, Framing("middle", False), company.cast, assets, luck)
    return story.replace(cast=company.cast, cover=cover, pages=tuple(pages))


def _framing(
    roles: Sequence[Role], before: Framing | None, is_new_place: bool, luck: random.Random
) -> Framing:
    """Show a new place from afar and a strong feeling from near, and never frame two pages running alike."""
    if is_new_place:
        shots = ["wide", "middle"]
    elif roles and roles[0].expression in _STRONG_FEELINGS:
        shots = ["close", "middle"]
    else:
        shots = luck.sample(list(SHOTS), 2)
    shot = shots[1] if before and before.shot == shots[0] else shots[0]
    return Framing(shot, mirrored=luck.random() < (0.2 if before is None or before.mirrored else 0.55))


def _unlike(scene: Scene, luck: random.Random) -> Framing:
    """Frame a page that is being redone from the other side."""
    lead = max((figure for figure in scene.figures if figure.cast), key=lambda figure: figure.y, default=None)
    return Framing(luck.choice(list(SHOTS)), mirrored=not lead.flip if lead else luck.random() < 0.5)
