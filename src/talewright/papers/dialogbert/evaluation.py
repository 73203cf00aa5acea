"""The dialogue job: how well a method expects real replies, and how like them its own are."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from talewright.errors import StoryError
from talewright.papers.dialogbert.dailydialog import Dialogue, find_splits
from talewright.papers.dialogbert.data import Exchange, exchanges, name_of, reply_length, with_replies
from talewright.papers.dialogbert.speaker import Speaker
from talewright.research.job import EvalRequest
from talewright.research.layers.vocabulary import split_words
from talewright.research.metrics.ranking import order_ratios, seeded_permutation
from talewright.research.metrics.scores import Scores, perplexity_scores, ratio_scores
from talewright.research.metrics.text import bleu_and_nist
from talewright.story.fingerprints import fingerprint


def unseen_dialogues(data: Path, trial: EvalRequest) -> tuple[list[Dialogue], int]:
    """Those that also stand in the training split are left out for every method, so all meet the same."""
    splits = find_splits(data)
    wanted = [trial.split] if trial.split in ("test", "validation") else ["test", "validation", "all"]
    if "all" in splits and f"_{wanted[0]}." in splits["all"].name:
        wanted = ["all"]
    if not (name := next((name for name in wanted if name in splits), None)):
        raise StoryError(f"{data} has no {wanted[0]} split. Leave --split out, or give the file as --data.")
    if "train" in splits:
        copies = {fingerprint(name_of(dialogue)) for dialogue in with_replies(splits["train"])}
        trial = replace(trial, trained_on=trial.trained_on | copies)
    return trial.select(with_replies(splits[name]), name_of)


def with_wrong_contexts(dialogues: Sequence[Dialogue]) -> list[Exchange]:
    """Give each reply the start of the next dialogue in a fixed shuffle, as long as its own if it can be."""
    order = random.Random(0).sample(range(len(dialogues)), len(dialogues))
    other = {one: dialogues[following] for one, following in pairwise([*order, order[0]])}
    return [
        Exchange(other[number][: len(context)], reply)
        for number, dialogue in enumerate(dialogues)
        for context, reply in exchanges([dialogue])
    ]


def score(speaker: Speaker, dialogues: Sequence[Dialogue]) -> Scores:
    real = exchanges(dialogues)
    bounds = list(pairwise(accumulate((len(dialogue) - 1 for dialogue in dialogues), initial=0)))
    lengths = [reply_length(each.reply) for each in real]
    asked = {"perplexity": real}
    if len(dialogues) > 1:
        asked["perplexity_wrong_context"] = with_wrong_contexts(dialogues)
    nats = {name: speaker.surprises(each) for name, each in asked.items()}
    scores = perplexity_scores(
        len(dialogues),
        {name: [(sum(nats[name][a:b]), sum(lengths[a:b])) for a, b in bounds] for name in nats},
    )
    written = speaker.generate([each.context for each in real])
    overlap = bleu_and_nist([*map(split_words, written)], [split_words(each.reply) for each in real])
    overlap["distinct_replies"] = len(set(written)) / len(written)
    order = _order_scores(speaker, dialogues)
    return Scores(
        len(dialogues),
        {**scores.metrics, **overlap, **order.metrics},
        {**scores.intervals, **order.intervals},
    )


def _order_scores(speaker: Any, dialogues: Sequence[Dialogue]) -> Scores:
    if not hasattr(speaker, "ranks") or speaker.config.shape.utterances < 2:
        return Scores(0, {})
    starts = [dialogue[: speaker.config.shape.utterances] for dialogue in dialogues]
    places = list(map(seeded_permutation, starts))
    ranks = speaker.ranks(
        [[start[place] for place in each] for start, each in zip(starts, places, strict=True)]
    )
    return ratio_scores(len(starts), {"kendall_tau": order_ratios(places, ranks)["kendall_tau"]})
