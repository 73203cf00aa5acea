"""`tell`: from a premise, or from photos, to a book."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from pydantic import JsonValue

from talewright.book.photos import Photos, caption_photos, photos_with_beats
from talewright.book.saving import claim_output, save_new_book
from talewright.book.steps import as_tuple, make_pages, stage_book
from talewright.drawing.given_cast import read_cast
from talewright.drawing.illustrators import add_photos
from talewright.errors import StoryError
from talewright.files.albums import PagePhoto
from talewright.files.books import Book
from talewright.files.language import warn_if_not_english
from talewright.files.reading import StrPath, check_typed
from talewright.runtime.engines import Engine, open_engine
from talewright.runtime.parser import load_parser
from talewright.story import Story
from talewright.suggesting.story import choose_story_planner, plan_story
from talewright.writing.brief import DEFAULT_AGE, DEFAULT_PAGES, Brief, resolve_seed
from talewright.writing.methods import Manuscript, choose_method, write_story
from talewright.writing.page_by_page import premise_topic


def tell(
    premise: str = "",
    output: StrPath | None = None,
    *,
    pages: int | None = None,
    age: int = DEFAULT_AGE,
    cast: Sequence[str] = (),
    beats: Sequence[str] = (),
    title: str | None = None,
    author: str | None = None,
    dedication: str | None = None,
    seed: int | None = None,
    method: str = "default",
    planner: StrPath | None = None,
    realiser: StrPath | None = None,
    quick: bool = False,
    writer: StrPath | None = None,
    writer_model: str | None = None,
    adapter: StrPath | None = None,
    pictures: Photos = (),
    captioner: StrPath | None = None,
    force: bool = False,
) -> Story:
    """Write and illustrate a story. With `output`, save it there as story.json, HTML, PDF and EPUB.

    The arguments are those of `talewright tell`. Without a seed one is drawn, and kept in `made_with`.
    """
    check_typed(title=[title], author=[author], dedication=[dedication])
    seed = resolve_seed(seed)
    photos: list[PagePhoto] = []
    if pictures:
        if method != "default" or planner is not None or realiser is not None:
            raise StoryError(
                "A story from photos has a method of its own. Leave out --method, --planner and --realiser."
            )
        check_typed(premise=[premise])
        claim_output(output, force)
        photos, beats = photos_with_beats(pictures, pages, as_tuple(beats))
    if captioner is not None and (beats or not photos):
        raise StoryError("--captioner is for --pictures that have no beats. Leave it out.")
    subject = premise_topic(premise) if photos else premise
    brief, drawings = brief_for(subject, len(photos) or pages, age, cast, beats, seed)
    made_with: dict[str, JsonValue] = {}

    def open_writer() -> Engine:
        engine = open_engine(writer, writer_model, load_parser, adapter)
        made_with["writer"] = engine.name
        return engine

    pair = None
    if planner is None and realiser is None:
        method = "photos" if photos else choose_method(method, brief, writer, adapter)
    else:
        pair = choose_story_planner(
            planner, realiser, brief, method, has_writer=bool(writer or writer_model or adapter)
        )
    folder = claim_output(output, force)
    warn_if_not_english(premise)
    captions = caption_photos(photos, captioner) if photos and not beats else list(beats if photos else ())
    if pair:
        written = plan_story(pair, brief, title, open_writer)
        made_with |= pair.methods
    else:
        with closing(open_writer()) as engine:
            written = write_story(engine, brief, method, quick=quick, title=title, captions=captions)
        made_with |= {"method": method, "quick": quick}
    story = story_of(written, brief, made_with, adapter).replace(
        premise=premise or None, author=author, dedication=dedication
    )
    return save_new_book(
        stage_book(add_photos(Book(story, drawings), photos, captions), seed), folder, "tell"
    )


def story_of(
    written: Manuscript, brief: Brief, made_with: Mapping[str, JsonValue], adapter: StrPath | None
) -> Story:
    tuned = {} if adapter is None else {"adapter": Path(adapter).resolve().name}
    return Story(
        title=written.title,
        premise=brief.premise,
        age=brief.age,
        cast=brief.cast,
        pages=make_pages(written.pages, written.beats),
        made_with={**made_with, **tuned, "seed": brief.seed},
    )


def brief_for(
    premise: str,
    pages: int | None,
    age: int,
    cast: Sequence[str],
    beats: Sequence[str],
    seed: int,
    folder: Path = Path(),
) -> tuple[Brief, dict[str, bytes]]:
    """Return what `tell` is asked for and the cast's drawings, or refuse it, with no model loaded."""
    check_typed(premise=[premise], beat=as_tuple(beats), character=as_tuple(cast))
    characters, drawings = read_cast(as_tuple(cast), folder=folder)
    pages = (len(as_tuple(beats)) or DEFAULT_PAGES) if pages is None else pages
    brief = Brief(premise, pages, age, characters, as_tuple(beats), seed)
    brief.check()
    return brief, drawings
