"""What each page of a story should show, and where."""

from collections.abc import Sequence
from dataclasses import dataclass

from talewright.drawing.staging.casting import Company, cast_story
from talewright.drawing.staging.directing import direct
from talewright.drawing.staging.figurative import taken_literally
from talewright.drawing.staging.foreign import names_only
from talewright.drawing.staging.roles import Role
from talewright.drawing.staging.setting import Setting, find_settings, setting_of
from talewright.reading.records import Reading
from talewright.story import Character, Event, Page, Story


@dataclass(frozen=True)
class Plan:
    reading: Reading
    company: Company
    settings: Sequence[Setting]
    roles: Sequence[Sequence[Role]]
    told: Sequence[Setting]
    """The settings by the text alone, whatever the user has chosen."""

    def events_on(self, index: int) -> tuple[Event, ...]:
        events = self.reading.events_on_page(index)
        return tuple(each for event in events for each in self.company.recast(event))

    def grown(self, cast: Sequence[Character], page: Page) -> tuple[Character, ...]:
        """Return the cast with those who are new on one page."""
        references = {figure.shows for figure in page.scene.figures} | {
            name for event in page.events for name in (event.subject, event.object, event.modifier)
        }
        known = {character.id for character in cast}
        return tuple(each for each in self.company.cast if each.id in known or f"@{each.id}" in references)


def plan_story(story: Story, reading: Reading, seed: int, start: str | None = None) -> Plan:
    """`start` is as for `find_settings`."""
    if story.language.lower().partition("-")[0] != "en":
        reading = names_only(story, reading)
    reading = taken_literally(reading)
    company = cast_story(story, reading, seed)
    found = find_settings(story, reading, company.hero, company.cast, start)
    settings = [
        (page.scene.background.pinned and setting_of(page.scene.background)) or setting
        for page, setting in zip(story.pages, found, strict=True)
    ]
    return Plan(reading, company, settings, direct(story, reading, company, settings), found)
