"""One page's picture after its words have changed.

A few pages around it are planned with the old words and with the new, and the picture changes only where
the plans differ. So mending a comma moves nothing, and a long book takes no longer than a short one.
"""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from talewright.drawing.staging.planning import Plan, plan_story
from talewright.drawing.staging.roles import Role
from talewright.drawing.staging.scenes import describe_scene, framing_of, set_scene
from talewright.drawing.staging.setting import Setting, setting_of
from talewright.reading import read_pages
from talewright.story import Scene, Story

_PAGES_READ, _PAGES_BEFORE = 4, 2


class _Page(NamedTuple):
    plan: Plan
    place: int
    """Among the pages that were read."""

    @property
    def roles(self) -> Sequence[Role]:
        return self.plan.roles[self.place]

    @property
    def setting(self) -> Setting:
        return self.plan.settings[self.place]

    @property
    def arrangement(self) -> list[object]:
        """All that decides where figures stand."""
        return [
            (role.shows, role.pose, role.size, role.medium, role.tie and (role.tie[0], role.tie.host.shows))
            for role in self.roles
        ]


def with_words(story: Story, index: int, text: str, assets: Mapping[str, bytes], seed: int) -> Story:
    """Return the story with new words on a page, and that page's picture, events and alt text to match."""
    page, changed = story.pages[index], story.with_page(index, text=text)
    old, new = _planned(story, index, seed), _planned(changed, index, seed)
    shown = setting_of(page.scene.background) or new.setting
    parts = zip(shown, old.setting, new.setting, strict=True)
    setting = Setting(*(kept if before == after else after for kept, before, after in parts))
    cast = new.plan.company.cast
    if setting == shown and old.arrangement == new.arrangement and page.text:
        scene = _with_new_faces(page.scene, old.roles, new.roles)
        alt = page.alt if scene == page.scene else describe_scene(scene, cast)
    else:
        luck = random.Random(f"{seed}/{page.id}")
        framing = framing_of(page.scene, new.roles)
        scene, alt = set_scene(page.scene, new.roles, setting, framing, cast, assets, luck)
    page = page.replace(text=text, scene=scene, alt=alt, events=new.plan.events_on(new.place))
    pages = (*story.pages[:index], page, *story.pages[index + 1 :])
    return story.replace(cast=new.plan.grown(story.cast, page), pages=pages)


def _planned(story: Story, index: int, seed: int) -> _Page:
    first = max(min(index - _PAGES_BEFORE, len(story.pages) - _PAGES_READ), 0)
    part = story.replace(pages=story.pages[first : first + _PAGES_READ])
    start = setting_of(story.pages[first].scene.background) if first < index else None
    reading = read_pages([page.text for page in part.pages], part.cast)
    return _Page(plan_story(part, reading, seed, start.place if start else None), index - first)


def _with_new_faces(scene: Scene, old: Sequence[Role], new: Sequence[Role]) -> Scene:
    changes = {
        after.shows: {"expression": after.expression, "colour": after.colour}
        for before, after in zip(old, new, strict=True)
        if (before.expression, before.colour) != (after.expression, after.colour)
    }
    figures = (each if each.pinned else each.replace(**changes.get(each.shows, {})) for each in scene.figures)
    return scene.replace(figures=tuple(figures))
