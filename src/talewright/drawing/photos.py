"""Photos as the pictures of a book."""

from collections.abc import Sequence

from talewright.drawing.staging.scenes import describe_scene
from talewright.files.albums import Print
from talewright.files.books import ASSET_PREFIX, Book
from talewright.story import Background, Scene


def with_photos(book: Book, prints: Sequence[Print | None], captions: Sequence[str] = ()) -> Book:
    """Give the pages their photos in order, and the cover the first. A page with none is left as it is."""
    story, assets, scenes = book.story, dict(book.assets), []
    for index, photo in enumerate(prints):
        if photo:
            caption = captions[index] if captions else ""
            scenes.append(
                Scene(background=Background(art=ASSET_PREFIX + photo.name, whole=True, caption=caption))
            )
            story = story.with_page(index, scene=scenes[-1], alt=describe_scene(scenes[-1], story.cast))
            assets[photo.name] = photo.content
    return Book(story.replace(cover=scenes[0]) if scenes else story, assets)
