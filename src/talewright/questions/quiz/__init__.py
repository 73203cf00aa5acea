"""Questions for a book's reader, with their answers. Rules make them from the story's data."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from talewright.errors import StoryWarning as StoryWarning
from talewright.errors import warn
from talewright.files.books import Book
from talewright.files.language import may_be_english
from talewright.questions.quiz.comprehension import about_the_words
from talewright.questions.quiz.items import Item
from talewright.questions.quiz.looking import about_the_pictures

_COMPREHENSION, _LOOKING = 6, 4
_MOST_OF_A_KIND = 2


class Quiz(NamedTuple):
    comprehension: list[Item]
    looking: list[Item]


def make_quiz(book: Book, *, colouring: bool = False) -> Quiz:
    """Line art has no colours to ask about."""
    story = book.story
    is_english = may_be_english("\n".join(page.text for page in story.pages))
    words = _varied(about_the_words(story) if is_english else (), _COMPREHENSION)
    pictures = about_the_pictures(book, colouring=colouring)
    quiz = Quiz(
        words, _varied((each for each in pictures if not any(map(each.clashes_with, words))), _LOOKING)
    )
    if not is_english:
        lack = "does not seem to be English, so it has no questions about its words"
    elif not quiz.comprehension:
        lack = "has no sentence that makes a question with one sure answer"
    else:
        return quiz
    warn(f'"{story.title}" {lack}.')
    return quiz


def _varied(candidates: Iterable[Item], count: int) -> list[Item]:
    """Choose from many pages and of many kinds, so that none repeats another or gives its answer away."""
    left, chosen = list(candidates), list[Item]()
    while left and len(chosen) < count:
        kinds, pages = Counter(each.kind for each in chosen), Counter(each.page for each in chosen)
        best = min(left, key=lambda each: 2 * kinds[each.kind] + 2 * pages[each.page] - each.merit)
        chosen.append(best)
        left = [each for each in left if not each.clashes_with(best)]
        left = [each for each in left if each.kind != best.kind or kinds[best.kind] + 1 < _MOST_OF_A_KIND]
    return sorted(chosen, key=lambda each: each.page)
