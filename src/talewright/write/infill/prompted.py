"""The language model, told in words what a page's picture shows."""

from dataclasses import replace

from talewright.draw.aesop.from_books import picture_of
from talewright.draw.staging.scenes import describe_scene
from talewright.runtime.engines import Engine
from talewright.story import Scene, Story
from talewright.story.paging import split_sentences
from talewright.write import faults, prompts
from talewright.write.brief import DEFAULT_AGE, Brief
from talewright.write.desk import CANDIDATES, Desk
from talewright.write.infill.naming import fullest_first
from talewright.write.names import StandIns
from talewright.write.pronouns import with_given_pronouns
from talewright.write.safety import unfit_in
from talewright.write.tidy import keep_sentences

_PAGES_IN_MIND, _CHARACTERS_IN_MIND = 2, 500
_TOKENS, _SENTENCES = 48, 3
_TALK_OF_THE_TASK = ("picture", "page", "story", "illustration", "scene")


def tries_for(engine: Engine, story: Story, index: int, scene: Scene, seed: int) -> list[str]:
    """Return texts for a page with this scene, as they came. One that is unfit comes back empty."""
    shown = [each for each in story.cast if any(figure.cast == each.id for figure in scene.figures)]
    stand_ins = StandIns.choose([each for each in story.cast if not each.name.startswith("the ")], "")
    cast = tuple(each.replace(name=stand_ins.hide(each.name)) for each in shown)
    picture = stand_ins.hide(describe_scene(scene, story.cast))
    pages = " ".join(page.text for page in story.pages[max(index - _PAGES_IN_MIND, 0) : index])
    before = stand_ins.hide(_ending(pages))
    brief = Brief(picture, age=story.age or DEFAULT_AGE, cast=cast, seed=seed)
    named = replace(brief, cast=tuple(each for each in cast if not each.name.startswith("the ")))
    prompt = (
        (f"A story for a {brief.age}-year-old has come this far:\n\n{before}\n\n" if before else "")
        + f"Write {'the next' if before else 'the first'} two short sentences of "
        + ("it" if before else f"a story for a {brief.age}-year-old")
        + f". They tell of this: {prompts.subject(named)}\nName everyone and everything in it."
    )
    # Starting with a name keeps the model from retelling the pages before, or talking about the task.
    opening = cast[-1].name[0].upper() + cast[-1].name[1:] if cast else ""
    replies = Desk(engine, brief).carry_on(
        "Writing the page", prompt, "", opening, _TOKENS, count=CANDIDATES, stop=("\n\n",)
    )

    def finished(reply: str) -> str:
        told = keep_sentences(
            reply, lambda text: not any(word in text and word not in picture for word in _TALK_OF_THE_TASK)
        )
        text = " ".join(split_sentences(faults.without_repeats(told, before=before))[:_SENTENCES])
        return (
            ""
            if unfit_in(text, picture)
            else stand_ins.restore(with_given_pronouns(text, named.cast, before=before))
        )

    return list(map(finished, replies))


def words_for(engine: Engine, story: Story, index: int, seed: int) -> list[str]:
    """Return texts for a page from its own picture, those that name most of it first."""
    scene, cast = story.pages[index].scene, {each.id: each for each in story.cast}
    texts = dict.fromkeys(filter(None, tries_for(engine, story, index, scene, seed)))
    names = {f"@{each.id}": (each.name, *each.aliases) for each in story.cast}
    return fullest_first(list(texts), picture_of(scene, cast), names)


def _ending(text: str) -> str:
    sentences = split_sentences(text)
    while len(" ".join(sentences)) > _CHARACTERS_IN_MIND and sentences[1:]:
        del sentences[0]
    return prompts.recent(" ".join(sentences))
