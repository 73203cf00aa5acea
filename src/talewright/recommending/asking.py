"""The function behind `talewright recommend`."""

from collections.abc import Sequence
from pathlib import Path

from talewright.errors import StoryError, warn
from talewright.files.reading import StrPath, check_typed
from talewright.papers.kprn.baselines import BASELINES
from talewright.recommending.library import read_library
from talewright.recommending.library.history import History, read_history
from talewright.recommending.reasons import person
from talewright.recommending.suggesting import YOU_LIKED, Recommendation, Suggester

_MOST = 1_000
_MORE = "Name more books, or add a --history, or columns such as Author, Series, Tags and Themes."


def recommend(
    library: StrPath,
    liked: Sequence[str] | str = (),
    *,
    history: StrPath | None = None,
    reader: str | None = None,
    method: str = "default",
    model: StrPath | None = None,
    count: int = 10,
) -> list[Recommendation]:
    """Suggest what to read next, the best first, each with its reasons.

    Args:
        library: A folder of stories, or a catalogue table.
        liked: Titles in the library.
        history: A table of who read what.
        reader: One of the history's readers, whose books count as liked.
        method: blend, walk, kprn, ease, mf or popular. The default is kprn with a model, and else blend.
        model: A folder that `train kprn` made.
    """
    titles = [title for title in ([liked] if isinstance(liked, str) else liked) if title.strip()]
    method = ("kprn" if model else "blend") if method == "default" else method
    check_typed(title=titles, reader=[reader])
    _check(method, count, liked=bool(titles), history=bool(history), reader=bool(reader), model=bool(model))
    books = read_library(Path(library))
    enjoyed = {books.find(title).key: YOU_LIKED for title in titles}
    lent = read_history(Path(history), books)[1] if history else History()
    name = lent.reader(reader) if reader else None
    enjoyed = {key: f"{person(each)} read" for each, key in lent.reads if each == name} | enjoyed
    shunned = [key for each, key in lent.disliked if each == name]
    others = [read for read in lent.reads if read[0] != name]
    found = Suggester(books, enjoyed, others).suggest(count, method, Path(model) if model else None, shunned)
    if not found:
        found = Suggester(books, enjoyed, last_resort=True).suggest(count, shunned=shunned)
        shared = "These share only a decade or a publisher" if found else "No other book shares anything"
        warn(f"{shared} with what was liked. {_MORE}")
    return [book for _, book in found]


def _check(method: str, count: int, *, liked: bool, history: bool, reader: bool, model: bool) -> None:
    if method not in (methods := (*BASELINES, "kprn")):
        raise StoryError(f'There is no method "{method}" to recommend by. Choose from: {", ".join(methods)}.')
    if not 1 <= count <= _MOST:
        raise StoryError(f"Cannot suggest {count} books. Give --count from 1 to {_MOST}.")
    if not (liked or reader):
        raise StoryError("There is nothing to go on. Give --liked TITLE, or --reader NAME with --history.")
    if not history and (reader or method in ("ease", "mf", "popular")):
        raise StoryError(f"{'--reader' if reader else method} needs to know who read what. Give --history.")
    if method == "kprn" and not model:
        raise StoryError("kprn has to be trained. Run `talewright train kprn`, and give --model DIR.")
    if model and method != "kprn":
        raise StoryError(f"{method} has no trained model. Leave --model or --method out.")
