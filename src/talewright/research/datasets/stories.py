"""A corpus as stories of several sentences, for the methods that learn from stories alone."""

from pathlib import Path
from typing import TYPE_CHECKING

from talewright.errors import StoryError
from talewright.reading.corpus.loading import CorpusStory, load_corpus
from talewright.research.datasets.story_cloze import read_answered, table_for
from talewright.research.splits import split_for_training
from talewright.story.fingerprints import fingerprint, plain_words

if TYPE_CHECKING:
    from talewright.research.training.run import Run

Sentences = tuple[str, ...]

_MOST_FOR_VALIDATION = 500


def name_of(story: CorpusStory) -> str:
    """A draft goes by its title, since books come in versions. In a table many stories share a title."""
    is_row = story.pages == (" ".join(story.sentences),) and len(story.sentences) in (4, 5)
    return plain_words(" ".join(story.sentences[:4]) if is_row or not story.title else story.title)


def sentences_of(story: CorpusStory) -> Sentences:
    """A Story Cloze row is a story too, with its right ending."""
    pair = story.pair
    ending = (pair.endings[pair.right],) if pair and pair.right is not None else ()
    return (*filter(None, story.sentences), *ending)


def read_stories(path: Path) -> list[CorpusStory]:
    corpus = load_corpus(path)
    corpus.warn_of_unread()
    for story in corpus.stories:
        if story.pair and story.pair.answer is not None and story.pair.right is None:
            read_answered(table_for(path, ("validation", "test")))  # It names the row.
    if not (stories := [story for story in corpus.stories if len(sentences_of(story)) > 1]):
        raise StoryError(f"No story in {path} has two sentences. Give longer ones.")
    return stories


def begin_on_stories(path: Path, held_out: float, run: "Run") -> tuple[list[Sentences], list[Sentences]]:
    """Return the stories to train on and those to validate on, having told the run."""
    parts = split_for_training(read_stories(path), name_of, held_out, _MOST_FOR_VALIDATION)
    training, validation = ([sentences_of(story) for story in part] for part in parts)
    names = (fingerprint(name_of(story)) for part in parts for story in part)
    run.register_data(len(training), names, repr(training + validation))
    return training, validation
