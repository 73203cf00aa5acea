"""Questions for a book's reader, with their answers. Rules make them from the story's data."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from talewright.errors import StoryWarning as StoryWarning
from talewright.errors import warn
from talewright.files.books import Book
from talewright.files.language import may_be_english
from talewright.questions.answers import QuizItem
from talewright.questions.comprehension import comprehension_questions
from talewright.questions.look_and_find import look_and_find_questions

_COMPREHENSION_COUNT, _LOOK_AND_FIND_COUNT = 6, 4
_MAX_PER_KIND = 2


class Quiz(NamedTuple):
    comprehension: list[QuizItem]
    looking: list[QuizItem]


def make_quiz(book: Book, *, colouring: bool = False) -> Quiz:
    """Line art has no colours to ask about."""
    story = book.story
    is_english = may_be_english("\n".join(page.text for page in story.pages))
    words = _select(comprehension_questions(story) if is_english else (), _COMPREHENSION_COUNT)
    pictures = look_and_find_questions(book, colouring=colouring)
    quiz = Quiz(
        words,
        _select((each for each in pictures if not any(map(each.clashes_with, words))), _LOOK_AND_FIND_COUNT),
    )
    if not is_english:
        lack = "does not seem to be English, so it has no questions about its words"
    elif not quiz.comprehension:
        lack = "has no sentence that makes a question with one sure answer"
    else:
        return quiz
    warn(f'"{story.title}" {lack}.')
    return quiz


def _select(candidates: Iterable[QuizItem], count: int) -> list[QuizItem]:
    """Choose from many pages and of many kinds, so that none repeats another or gives its answer away."""
    left, chosen = list(candidates), list[QuizItem]()
    while left and len(chosen) < count:
        kinds, pages = Counter(each.kind for each in chosen), Counter(each.page for each in chosen)
        best = min(left, key=lambda each: 2 * kinds[each.kind] + 2 * pages[each.page] - each.priority)
        chosen.append(best)
        left = [each for each in left if not each.clashes_with(best)]
        left = [each for each in left if each.kind != best.kind or kinds[best.kind] + 1 < _MAX_PER_KIND]
    return sorted(chosen, key=lambda each: each.page)
