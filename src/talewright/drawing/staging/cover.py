"""The cover: the main characters, glad to be met, in the story's main place."""

from collections import Counter
from collections.abc import Sequence

from talewright.drawing.backgrounds import BACKDROPS
from talewright.drawing.staging.action import medium_of
from talewright.drawing.staging.casting import Company
from talewright.drawing.staging.props import title_words
from talewright.drawing.staging.roles import ORDINALS, Role
from talewright.drawing.staging.setting import Setting
from talewright.drawing.staging.words import listed
from talewright.story import Story

_MOST_FOUND, _MOST_GIVEN = 3, 8
_POSES = ("wave", "stand", "cheer", "stand")


def cover_setting(settings: Sequence[Setting]) -> Setting:
    pages = Counter(setting.place for setting in settings)
    # Where the story starts and ends is its home, and a cover should be bright.
    pages.update([settings[0].place, settings[-1].place])
    place = max(pages, key=lambda place: pages[place] * (0.4 if place in ("cave", "bathroom") else 1))
    there = [setting for setting in settings if setting.place == place]
    time = "night" if sum(setting.time == "night" for setting in there) * 2 > len(there) else "day"
    weather = "snow" if sum(setting.weather == "snow" for setting in there) * 2 > len(there) else "clear"
    return Setting(place, time, weather)


def cover_roles(
    story: Story, company: Company, pages: Sequence[Sequence[Role]], setting: Setting
) -> list[Role]:
    """Choose those who were given for the story or are most often seen, and the thing that it is about."""
    backdrop = BACKDROPS[setting.place]
    people = _stars(story, company, pages)
    things = [
        thing.again()
        for thing in _emblems(story, pages, only_if_central=bool(people))
        if thing.art and all(thing.art is not role.art for role in people)
        if backdrop.indoor or thing.art.category != "furniture"
        if (thing.art.habitat != "water" or backdrop.water)
        and (thing.art.height < 150 or not backdrop.indoor)
    ][: 1 if people else 3]
    for role in people + things:
        role.medium = medium_of(role, backdrop)
    if people and things and people[0].is_doll and things[0].art:
        hero, thing = people[0], things[0]
        hero.towards = thing
        if thing.art_name in listed("things", "hats") and thing.tie_to("worn", hero):
            hero.pose = "wave"
        elif (
            thing.art_name in ("bicycle", "scooter", "horse")
            and thing.size >= 1
            and hero.tie_to("riding", thing)
        ):
            hero.pose = "ride"
        elif things[0].art.holdable and things[0].art.height < 120 and thing.tie_to("held", hero):
            hero.pose = "wave" if thing.art_name in listed("things", "aloft") else "carry"
    return people + things


def _stars(story: Story, company: Company, pages: Sequence[Sequence[Role]]) -> list[Role]:
    seen = Counter(role.character.id for roles in pages for role in roles if role.character)
    most = max(seen.values(), default=0)
    found = [
        id for id, times in seen.most_common(_MOST_FOUND) if times * 2 >= most and times * 5 > len(pages)
    ]
    if found and not found[0].startswith(ORDINALS):
        found = [id for id in found if not id.startswith(ORDINALS)]
    # After a staging the story's cast holds everyone, and only its cover tells who was given.
    earlier = {figure.cast for figure in story.cover.figures if not figure.pinned}
    staged = {figure.cast for page in story.pages for figure in page.scene.figures} if earlier else set()
    given = [each.id for each in story.cast if each.id in earlier or each.id not in staged]
    cast = {character.id: character for character in company.cast}
    roles = [Role.of(cast[id], f"@{id}") for id in dict.fromkeys([*found[:1], *given[:_MOST_GIVEN], *found])]
    for place, role in enumerate(roles):
        role.pose, role.expression = _POSES[place % len(_POSES)] if role.is_doll else None, "happy"
    return roles


def _emblems(story: Story, pages: Sequence[Sequence[Role]], *, only_if_central: bool) -> list[Role]:
    """Return one of each kind of thing, by how much the story is about it."""
    title = title_words(story)
    first: dict[str, Role] = {}
    weight: Counter[str] = Counter()
    for page in pages:
        for name, role in {role.art_name: role for role in page if not role.character}.items():
            weight[name] += 1 + (len(pages) if name not in first and role.label.split()[-1] in title else 0)
            first[name] = max(first.get(name, role), role, key=lambda each: min(each.size, 1))
    return [first[name] for name, times in weight.most_common() if times > 2 or not only_if_central]
