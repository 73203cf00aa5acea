"""The function behind `talewright check`."""

import os
from collections.abc import Sequence
from pathlib import Path

from talewright.checking import sequence as repeats
from talewright.checking.checker import METHODS, Checker, coherence_score, shipped_detectors
from talewright.checking.findings import Finding, Report
from talewright.checking.fluency import DEFAULT_FLUENCY
from talewright.checking.hard_words import find_hard_words, find_unlisted_words
from talewright.errors import StoryError, warn
from talewright.files.drafts import read_draft
from talewright.files.language import may_be_english
from talewright.files.reading import StrPath
from talewright.files.word_lists import read_word_list, split_words
from talewright.reading.difficulty import check_age
from talewright.story import Story


def check(
    draft: StrPath,
    *,
    age: int | None = None,
    words: StrPath | None = None,
    method: str = "default",
    model: StrPath | None = None,
) -> Report:
    """Find the slips in a draft or a book, and the words that its reader may not know.

    The arguments are those of `talewright check`.
    """
    method = _resolve_method(method, model)
    if age is not None:
        check_age(age)
    known = None if words is None else read_word_list(Path(words))
    source = read_draft(draft)
    return _build_report(source.pages, source.book.story if source.book else None, age, known, method, model)


def check_story(story: Story) -> Report:
    """Check a story that is open already, by the default method."""
    return _build_report([page.text for page in story.pages], story, None, None, METHODS[0], None)


def _build_report(
    pages: Sequence[str],
    story: Story | None,
    age: int | None,
    known: frozenset[str] | None,
    method: str,
    model: StrPath | None,
) -> Report:
    cast = story.cast if story else ()
    names = [name for member in cast for name in (member.name, *member.aliases) if not name.islower()]
    findings: list[Finding]
    if may_be_english("\n".join(pages)):
        with Checker(method, None if model is None else os.fspath(model)) as reader:
            tale, findings, score = reader.check(pages, cast)
        names += [word.text for word in tale.words if word.is_name]
        # A class's list says what it can read better than its age does.
        age = story.age if story and age is None and known is None else age
        if age is not None:
            findings += find_hard_words(
                pages, _casefolded_words(names), age, shipped_detectors().words.percentages
            )
    else:
        warn("This text does not seem to be English, so only repeated pages and --words are checked.")
        findings = list(repeats.find_repeated_pages(pages))
        score = coherence_score(DEFAULT_FLUENCY, findings, len(pages))
    if known is not None:
        findings += find_unlisted_words(pages, _casefolded_words(names), known)
    findings.sort(key=lambda finding: finding.page)
    return Report(score=round(score, 3), findings=tuple(findings), method=method)


def _resolve_method(name: str, model: StrPath | None) -> str:
    if name not in ("default", *METHODS):
        raise StoryError(f'There is no method "{name}" to check with. Choose from: {", ".join(METHODS)}.')
    if model is not None and name != "nli":
        raise StoryError("--model names an entailment model. Add --method nli, or leave it out.")
    return METHODS[0] if name == "default" else name


def _casefolded_words(names: Sequence[str]) -> set[str]:
    return {word.casefold() for word in split_words(" ".join(names))}
