"""What `tell` and `illustrate` do with --pictures."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

from talewright.checking.unfit import find_unfit
from talewright.errors import StoryError, warn
from talewright.files.albums import LEFT_OUT, PagePhoto, photo_files, read_page_photos
from talewright.files.drafts import Draft
from talewright.files.reading import StrPath
from talewright.runtime.extras import require_models
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.vision.labels import extend_caption
from talewright.vision.methods import CAPTIONERS, DETECTORS, detect_objects, load_captioner, load_detector
from talewright.vision.pictures import Picture

Photos = StrPath | Sequence[StrPath] | Sequence[PagePhoto]
"""The studio gives photos that it has read already."""


def load_page_photos(pictures: Photos, instead: str) -> list[PagePhoto | None]:
    given = [pictures] if isinstance(pictures, str | PathLike) else pictures
    places = [each for each in given if not isinstance(each, PagePhoto)]
    return [
        *(each for each in given if isinstance(each, PagePhoto)),
        *read_page_photos(photo_files(places), instead),
    ]


def photos_with_beats(
    pictures: Photos, pages: int | None, beats: Sequence[str]
) -> tuple[list[PagePhoto], list[str]]:
    """Return the photos that can be read, and their beats."""
    photos = load_page_photos(pictures, LEFT_OUT)
    if pages not in (None, len(photos)):
        raise StoryError(f"Each photo makes a page, and there are {len(photos)}. Leave --pages out.")
    if beats and len(beats) != len(photos):
        raise StoryError(f"There are {len(beats)} beats for {len(photos)} photos. Give one beat a photo.")
    kept = [beat for beat, photo in zip(beats, photos, strict=False) if photo]
    return [photo for photo in photos if photo], kept


def caption_photos(photos: Sequence[PagePhoto], captioner: StrPath | None) -> list[str]:
    require_models("Looking at photos")
    pictures = [Picture(Path(each.name), content=each.content) for each in photos]
    name = None if captioner is None else fspath(captioner)
    is_method = name in (*CAPTIONERS, *DETECTORS)
    captions = load_captioner(*((str(name), None) if is_method else ("default", name))).caption(pictures)
    if captioner is None:
        found = detect_objects(load_detector("default", None), pictures)
        captions = list(map(extend_caption, captions, pictures, found))
    return [text if text and not find_unfit(text) else "Something to look at." for text in captions]


def split_for_photos(draft: Draft, photos: int) -> Draft:
    """Return the draft with a page for each photo, if it leaves its pages to us."""
    for gap in ("\n\n", "\n"):
        if len(parts := [part.strip() for part in draft.unpaged.split(gap) if part.strip()]) == photos:
            return replace(draft, pages=tuple(parts))
    if photos <= (sentences := len(split_sentences(draft.unpaged))):
        if 1 < photos < sentences:
            warn(
                "The words were shared out by length. To choose each photo's, give it a paragraph of its own."
            )
        return replace(draft, pages=tuple(cut_into_pages(draft.unpaged, photos)))
    if photos > len(draft.pages):
        count, kind = (sentences, "sentences") if draft.unpaged else (len(draft.pages), "pages")
        raise StoryError(
            f"There are more photos ({photos}) than {kind} ({count}) in the draft. "
            "Write something for each photo, or give fewer."
        )
    if photos < len(draft.pages):
        warn(f"The photos end at page {photos} of {len(draft.pages)}. The other pages get no new photo.")
    return draft
