"""From a premise to a title and pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from talewright.runtime.engines import Engine
from talewright.writing.arc import arc
from talewright.writing.brief import Brief
from talewright.writing.critic import Critic
from talewright.writing.desk import Desk
from talewright.writing.drafting import draft, one_shot
from talewright.writing.from_photos import write_photos
from talewright.writing.names import StandIns, is_named
from talewright.writing.planning import plan_beats, write_beats
from talewright.writing.prompts import also_there
from talewright.writing.rewriting import rewrite, screened
from talewright.writing.titles import title_for


@dataclass(frozen=True)
class Manuscript:
    title: str
    pages: tuple[str, ...]
    beats: tuple[str, ...]
    """One for each page, or none if the method makes no plan."""


def write_story(
    engine: Engine,
    brief: Brief,
    method: str,
    *,
    quick: bool = False,
    title: str | None = None,
    captions: Sequence[str] = (),
    critic: Critic | None = None,
) -> Manuscript:
    """With `captions`, each page is about one of them, whatever the method. Books may share a `critic`."""
    stand_ins = StandIns.choose(brief.cast, brief.premise)
    desk = Desk(engine, _with_stand_ins(brief, stand_ins), quick=quick)
    beats: list[str] = []
    if captions:
        beats = list(map(stand_ins.hide, captions))
        pages = write_photos(desk, beats)
    elif method == "plan":
        beats = list(desk.brief.beats) or plan_beats(desk)
        pages = write_beats(desk, beats)
    elif method == "arc":
        with Critic() as own:
            pages = arc(desk, critic or own)
    else:
        pages = draft(desk) if method == "draft" else one_shot(desk)
    title = title or stand_ins.restore(title_for(desk, " ".join(pages)))
    pages = _with_everyone(screened(desk, pages), desk.brief)
    return Manuscript(
        title, tuple(map(stand_ins.restore, pages)), brief.beats or tuple(map(stand_ins.restore, beats))
    )


def write_page_again(
    engine: Engine, brief: Brief, pages: Sequence[str], index: int, note: str, photo: str = ""
) -> list[str]:
    """Return new versions of a page, the best first."""
    stand_ins = StandIns.choose(brief.cast, brief.premise)
    desk = Desk(engine, _with_stand_ins(brief, stand_ins))
    versions = rewrite(
        desk, [stand_ins.hide(page) for page in pages], index, stand_ins.hide(note), stand_ins.hide(photo)
    )
    return [stand_ins.restore(text) for text in versions]


def _with_everyone(pages: list[str], brief: Brief) -> list[str]:
    """Mending and the screen drop sentences, and may drop someone's only one. Then page 1 brings them in."""
    missing = [each for each in brief.cast if not is_named(each.name, " ".join(pages))]
    return [f"{pages[0]} {also_there(missing)}", *pages[1:]] if missing else pages


def _with_stand_ins(brief: Brief, stand_ins: StandIns) -> Brief:
    return replace(
        brief,
        premise=stand_ins.hide(brief.premise),
        beats=tuple(map(stand_ins.hide, brief.beats)),
        cast=tuple(character.replace(name=stand_ins.hide(character.name)) for character in brief.cast),
    )
