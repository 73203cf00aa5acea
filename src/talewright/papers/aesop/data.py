"""The stories that AESOP's methods learn from and are scored on: the published ones, drafts, or books."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from talewright.drawing.illustrators import RULES
from talewright.errors import StoryError
from talewright.files.books import Book
from talewright.papers.aesop import from_published, staged_set
from talewright.papers.aesop.clip_art import as_book
from talewright.papers.aesop.from_published import Centres, pose_clusters
from talewright.papers.aesop.panels import Art, Board
from talewright.papers.aesop.settings import Config
from talewright.papers.aesop.staged_set import has_pictures
from talewright.reading.corpus.aesop import AesopStory, is_aesop, read_aesop
from talewright.reading.corpus.loading import load_corpus
from talewright.research.job import EvalRequest
from talewright.research.jobs.illustrate import is_labelled
from talewright.research.splits import HELD_OUT_SHARE, is_held_out, split_for_training
from talewright.story.fingerprints import fingerprint, text_key

if TYPE_CHECKING:
    from talewright.research.training.run import Run

DATA = "AESOP's JSON, or a folder of drafts or books"

_MOST_FOR_VALIDATION = 300

Source = TypeVar("Source", AesopStory, Book)


@dataclass(frozen=True)
class _Story(Generic[Source]):
    name: str
    split: str | None
    source: Source

    def is_kept_back(self, share: float) -> bool:
        return self.split != "train" if self.split else is_held_out(self.name, share)


class Lessons(NamedTuple):
    training: list[Board]
    validation: list[Board]
    centres: Centres


def stories_to_learn(
    path: Path, held_out: float, run: "Run", start: Config | None = None, seen: Sequence[str] = ()
) -> Lessons:
    """Tell the run what will be used. `start` and `seen` are those of a model that it goes on from."""
    if not is_aesop(path):
        _require_art(start, "ours")
        books = _books(path)
        # The labelled pages can then score a learned illustrator as they score the rules.
        labelled = {each.name for each in books if is_labelled(each.source.story)}
        books = [each for each in books if each.name not in labelled]
        return Lessons(*_split(books, held_out, run, seen, staged_set.boards_of), ())
    _require_art(start, "published")
    stories = _published(path)
    centres = start.centres if start else _centres(stories, held_out)
    to_boards = partial(from_published.boards_of, centres=centres)
    return Lessons(*_split(stories, held_out, run, seen, to_boards), centres)


def stories_to_score(
    trial: EvalRequest, model: Config | None = None, *, in_our_art: bool = False
) -> tuple[list[Board], int]:
    """Return them, and how many were left out because the model has seen them."""
    path = trial.require_data(DATA)
    if not is_aesop(path):
        _require_art(model, "ours")
        found = _books(path)
        if trial.method == RULES and not (
            found := [each for each in found if has_pictures(each.source.story)]
        ):
            raise StoryError(
                f"On drafts the rules would be scored against themselves, and {path} has no finished books. "
                "Give --data the folder that holds the storybooks' asp and pb folders, without --split, "
                "or AESOP's JSON, or books that you have corrected."
            )
        books, left_out = _chosen(found, trial)
        return staged_set.boards_of(books), left_out
    stories = _published(path)
    chosen, left_out = _chosen(stories, trial)
    if in_our_art or (model and model.art == "ours"):
        return staged_set.boards_of([Book(as_book(story)) for story in chosen]), left_out
    centres = model.centres if model else _centres(stories, HELD_OUT_SHARE)
    known = model.objects if model else from_published.identities(each.source for each in stories)
    return from_published.boards_of(chosen, centres, known), left_out


def _require_art(model: Config | None, art: Art) -> None:
    if model and model.art != art:
        known = {"ours": "books in Talewright's art", "published": "AESOP's clip art"}
        raise StoryError(
            f"The model learnt from {known[model.art]}, and this is {known[art]}. Train one on such data."
        )


def _published(path: Path) -> list[_Story[AesopStory]]:
    return [_Story(from_published.name_of(story), story.split, story) for story in read_aesop(path)]


def _books(path: Path) -> list[_Story[Book]]:
    corpus = load_corpus(path)
    corpus.warn_of_unread()
    books = ((entry.split, staged_set.book_of(entry, path)) for entry in corpus.stories)
    stories = [_Story(text_key(book.story.title), split, book) for split, book in books]

    def marks(each: _Story[Book]) -> set[str]:
        return {each.name, text_key(" ".join(page.text for page in each.source.story.pages))}

    # Beside its book a draft is left out, or the rules' pictures would contradict the corrections.
    finished = {mark for each in stories if has_pictures(each.source.story) for mark in marks(each)}
    return [each for each in stories if has_pictures(each.source.story) or finished.isdisjoint(marks(each))]


def _centres(stories: Sequence[_Story[AesopStory]], held_out: float) -> Centres:
    learnt = [each for each in stories if not each.is_kept_back(held_out)]
    return pose_clusters(each.source for each in learnt or stories)


def _split(
    stories: Sequence[_Story[Source]],
    held_out: float,
    run: "Run",
    seen: Sequence[str],
    to_boards: Callable[[Sequence[Source]], list[Board]],
) -> tuple[list[Board], list[Board]]:
    """The versions of a story all fall on one side."""
    kept_back = {each.name for each in stories if each.is_kept_back(held_out)}
    names = (each.name for each in stories if each.name not in kept_back)
    learnt, checked = map(set, split_for_training(names, str, 0, _MOST_FOR_VALIDATION))
    training = [each for each in stories if each.name in learnt]
    used: list[_Story[Source]] = training + [each for each in stories if each.name in checked]
    content = "".join(fingerprint(repr(each.source)) for each in used)
    run.register_data(len(training), [*seen, *(fingerprint(each.name) for each in used)], content)
    boards = to_boards([each.source for each in used])
    return boards[: len(training)], boards[len(training) :]


def _chosen(stories: Sequence[_Story[Source]], trial: EvalRequest) -> tuple[list[Source], int]:
    named = {each.split for each in stories}
    split = trial.split or next((name for name in ("test", "validation") if name in named), None)
    if split == "held-out":
        stories = [each for each in stories if each.is_kept_back(HELD_OUT_SHARE)]
    elif split not in (None, "all"):
        stories = [each for each in stories if each.split == split]
    # By their hash, so that --limit takes from all over the corpus.
    ranked = sorted(stories, key=lambda each: fingerprint(each.name))
    unseen = [each.source for each in ranked if fingerprint(each.name) not in trial.trained_on]
    return unseen[: trial.limit], len(stories) - len(unseen)
