"""Answers from the bAbI network, for stories in bAbI's own small English."""

import re
from collections.abc import Sequence
from pathlib import Path

from talewright.errors import StoryError
from talewright.papers.relation_network.data.babi import WINDOW, BabiQuestion
from talewright.papers.relation_network.eval import open_network
from talewright.questions.answers import NOT_TOLD, Answer, make_answer
from talewright.questions.readers import Query, Reader
from talewright.research.layers.vocabulary import split_words
from talewright.runtime.checkpoints import (
    require_checkpoint,
    shipped_folder,
)

_WAYS = {"n": "north", "s": "south", "e": "east", "w": "west"}
_ASKED_ABOUT = re.compile(r"(?<= )[A-Z]\w+|(?<=the )(?<!in the )(?!left|right)\w+")
"""A story can show that someone is not in a place that it never names."""
_MOST_SHOWN = 3
_OTHER_WAY = "Leave --method out to ask about any story."


class ByRelations(Reader):
    def __init__(self, folder: Path | None) -> None:
        folder = folder or shipped_folder("babi", "rn")
        refusal = f"{folder} was not made by `train rn --job babi`. Give a folder that was."
        require_checkpoint(folder, ["babi"], refusal)
        self._network = open_network("babi", "rn", folder)

    def answers(self, queries: Sequence[Query]) -> list[Answer]:
        return [self._answer(query) for query in queries]

    def _answer(self, query: Query) -> Answer:
        story = tuple(_plain(line.text) + "." for line in query.lines)
        question = _plain(query.question) + "?"
        self._check(story, question)
        told = set(split_words(" ".join(story)))
        # The network has no way to say so itself.
        if not told.issuperset(map(str.lower, _ASKED_ABOUT.findall(question))):
            return NOT_TOLD
        # A sentence shows the answer if the answer fades without it.
        without = [(*story[:number], "", *story[number + 1 :]) for number in range(len(story))]
        logits = self._network.predict([BabiQuestion(0, each, question, "") for each in (story, *without)])
        best = int(logits[0].argmax())
        odds = logits[:, best] - logits[:, [n for n in range(logits.shape[1]) if n != best]].logsumexp(1)
        falls = (odds[0] - odds[1:]).tolist()
        shown = sorted(range(len(story)), key=lambda number: -falls[number])[:_MOST_SHOWN]
        evidence = [
            query.lines[number] for number in sorted(shown) if falls[number] >= falls[shown[0]] / 2 > 0
        ]
        answer = ", ".join(_WAYS.get(word, word) for word in self._network.config.answers[best].split(","))
        return make_answer(answer, evidence) if evidence else NOT_TOLD

    def _check(self, story: Sequence[str], question: str) -> None:
        words = dict.fromkeys(split_words(" ".join([question, *story])))
        if unknown := [f'"{word}"' for word in words if word not in self._network.vocabulary]:
            more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
            raise StoryError(
                f"The method rn knows only the {len(self._network.vocabulary.words)} words of bAbI, and not "
                f"{', '.join(unknown[:5])}{more}. {_OTHER_WAY}"
            )
        if len(story) > WINDOW:
            raise StoryError(
                f"The method rn reads {WINDOW} sentences, and this story has {len(story):,}. {_OTHER_WAY}"
            )


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text))


load_reader = ByRelations
