"""Giving one character's part to someone else, in every word and picture of a book."""

import re

from talewright.drawing.staging.scenes import describe_scene
from talewright.editing.substitution import Substituter, is_named_for_its_kind, is_unnamed, replace_name
from talewright.reading.inflection import match_case, noun_for_pronouns
from talewright.story import Character, Scene, Story


class Recaster:
    def __init__(self, story: Story, who: Character) -> None:
        self._story, self._who = story, who
        plans = [page.plan or "" for page in story.pages]
        self._pages = Substituter([page.text for page in story.pages], story.cast, who)
        self._outline = Substituter([story.premise or "", *plans], story.cast, who)

    def ambiguous_pages(self, new: Character) -> list[int]:
        """Return the pages, from 1, whose words someone should read after this change."""
        if new.pronouns in (None, self._who.pronouns) or new.pronouns == self._pages.mentions.pronouns:
            return []
        return [index + 1 for index in self._pages.mentions.ambiguous_pages]

    def recast_as(self, new: Character) -> Story:
        """`new` has the same id."""
        story, old = self._story, self._who
        cast = tuple(self._in_cast(each, new) for each in story.cast)
        names = {each.id: each.name for each in cast}
        premise, *plans = self._outline.substitute(new)
        pages = []
        for page, text, plan in zip(story.pages, self._pages.substitute(new), plans, strict=True):
            scene = _relabel(page.scene, names)
            alt = replace_name(page.alt, old, new.name) if new.art == old.art else describe_scene(scene, cast)
            pages.append(page.replace(text=text, plan=plan or page.plan, alt=alt, scene=scene))
        return story.replace(
            title=self._title(new),
            premise=premise or story.premise,
            dedication=story.dedication and replace_name(story.dedication, old, new.name),
            cast=cast,
            cover=_relabel(story.cover, names),
            pages=tuple(pages),
        )

    def _in_cast(self, character: Character, new: Character) -> Character:
        """Mia's mum becomes Amir's."""
        old = self._who
        if character.id != old.id:
            if (
                is_unnamed(old)
                or new.name == old.name
                or f"{old.name}'" not in character.name.replace("’", "'")
            ):
                return character
            aliases = tuple(replace_name(alias, old, new.name) for alias in character.aliases)
            return character.replace(name=replace_name(character.name, old, new.name), aliases=aliases)
        kept = [alias for alias in old.aliases if new.name == old.name or alias.startswith("the ")]
        if new.pronouns != old.pronouns:
            kept = [
                " ".join(noun_for_pronouns(word, new.pronouns) for word in alias.split()) for alias in kept
            ]
        return new.replace(aliases=tuple(kept))

    def _title(self, new: Character) -> str:
        """A title's capitals mislead the parser, so it is read as the sentence that it would be."""
        title, old = self._story.title, self._who
        if new.pronouns != old.pronouns:
            names = {word for each in self._story.cast for word in each.name.split() if word[:1].isupper()}
            words = title.split(" ")
            plain = [word if any(map(word.startswith, names)) else word.lower() for word in words]
            (read,) = Substituter([" ".join(plain)], self._story.cast, old).substitute(
                new.replace(name=old.name)
            )
            title = " ".join(
                word if after == before else match_case(word, after)
                for word, before, after in zip(words, plain, read.split(" "), strict=True)
            )
        # "The Shy Crab" is still about one.
        is_of_a_kind = is_named_for_its_kind(old) and re.search(
            rf"(?i)\b(?:the|an?)( \w+)? {re.escape(old.name)}", title
        )
        is_kept = is_of_a_kind or is_unnamed(old) or new.name == old.name
        return title if is_kept else replace_name(title, old, new.name)


def _relabel(scene: Scene, names: dict[str, str]) -> Scene:
    figures = (each.replace(label=names[each.cast]) if each.cast else each for each in scene.figures)
    return scene.replace(figures=tuple(figures))
