"""The cover: the main characters, glad to be met, in the story's main place."""

from collections import Counter
from collections.abc import Sequence

from talewright.draw.backgrounds import BACKDROPS
from talewright.draw.staging.casting import Company
from talewright.draw.staging.roles import Role
from talewright.draw.staging.setting import Setting
from talewright.draw.staging.words import listed
from talewright.story import Story

_MOST_FOUND = 3


def cover_setting(settings: Sequence[Setting]) -> Setting:
    place = Counter(setting.place for setting in settings).most_common(1)[0][0]
    there = [setting for setting in settings if setting.place == place]
    time = "night" if sum(setting.time == "night" for setting in there) * 2 > len(there) else "day"
    weather = "snow" if sum(setting.weather == "snow" for setting in there) * 2 > len(there) else "clear"
    return Setting(place, time, weather)


def cover_roles(
    story: Story, company: Company, pages: Sequence[Sequence[Role]], setting: Setting
) -> list[Role]:
    """Choose those who were given for the story or are most often seen, and the thing that it is about."""
    seen = Counter(role.character.id for roles in pages for role in roles if role.character)
    most = max(seen.values(), default=0)
    stars = [id for id, times in seen.most_common(_MOST_FOUND) if times * 2 >= most]
    # After an earlier staging the story's cast holds everyone, so its cover tells who was given.
    earlier = {figure.cast for figure in story.cover.figures}
    given = [each.id for each in story.cast if not earlier or each.id in earlier or each.id not in seen]
    cast = {character.id: character for character in company.cast}
    roles = [Role.of(cast[id], f"@{id}") for id in dict.fromkeys([*stars, *given])]
    for role, pose in zip(roles, ("wave", "stand", "cheer", *["stand"] * len(roles)), strict=False):
        role.pose, role.expression = pose if role.is_doll else None, "happy"

    things = [
        role
        for page in pages
        for role in {each.art_name: each for each in page if not each.character}.values()
    ]
    times = Counter(thing.art_name for thing in things)
    title = f"{story.title} {story.premise or ''}".lower()
    things.sort(key=lambda thing: -times[thing.art_name] - 3 * (thing.label in title))
    about = [thing for thing in things if not roles or times[thing.art_name] > 1 or thing.label in title]
    for thing in list({each.art_name: each for each in reversed(about)}.values())[::-1][: 1 if roles else 3]:
        roles.append(Role(thing.key, thing.label, art=thing.art, colour=thing.colour, size=thing.size))
    _settle(roles, setting)
    return roles


def _settle(roles: Sequence[Role], setting: Setting) -> None:
    backdrop = BACKDROPS[setting.place]
    for role in roles:
        habitat = role.art.habitat if role.art else "ground"
        if role.art_name not in listed("things", "perching") and (habitat != "water" or backdrop.water):
            role.medium = habitat
    if len(roles) > 1 and roles[0].is_doll and not roles[-1].character and roles[-1].art:
        roles[0].towards = roles[-1]
        if roles[-1].art.holdable and roles[-1].tie_to("held", roles[0]):
            roles[0].pose = "wave" if roles[-1].art_name in listed("things", "aloft") else "carry"
