"""The few-shot job."""

from collections.abc import Sequence
from dataclasses import replace

from talewright.errors import StoryError
from talewright.papers.frozen.episodes import Episode, naming_episodes, question_episodes
from talewright.papers.frozen.prompts import naming_prompt
from talewright.papers.frozen.replying import reply_and_choice
from talewright.research.datasets.boxes import read_boxes
from talewright.research.datasets.labelled import read_labelled
from talewright.research.job import EvalRequest
from talewright.research.jobs.vision.examples import by_photo, chosen
from talewright.research.metrics.scores import Scores
from talewright.research.metrics.text import normalise_answer
from talewright.runtime.progress import track
from talewright.vision.features import Features
from talewright.vision.few_shot.likeness import marks
from talewright.vision.few_shot.settings import DEFAULT_ENCODER, LIKENESS_METHODS, EpisodeSettings
from talewright.vision.methods import open_frozen


def score(request: EvalRequest) -> Scores:
    settings, data = (
        EpisodeSettings.from_overrides(request.settings),
        request.require_data("labelled pictures or boxes"),
    )
    whole, is_by_likeness = replace(request, limit=None), request.method in LIKENESS_METHODS
    if settings.has_questions and is_by_likeness:
        raise StoryError(f"{request.method} cannot read a question. Give --model DIR, from `train frozen`.")
    if settings.has_questions:
        scenes, left_out = chosen(whole, read_boxes(data), lambda each: each.picture)
        episodes = question_episodes(scenes, settings)[: request.limit]
    else:
        examples, left_out = chosen(whole, read_labelled(data), lambda each: each.picture)
        episodes = naming_episodes(examples, settings)[: request.limit]
    values = _by_likeness(episodes, request) if is_by_likeness else _by_frozen(episodes, request, settings)
    scores = by_photo([each.picture for each in episodes], values, left_out)
    return replace(scores, metrics={**scores.metrics, "chance": 1 / len(episodes[0].names)})


def _by_likeness(episodes: Sequence[Episode], request: EvalRequest) -> dict[str, list[bool]]:
    rows = [[*(each.picture for each in episode.supports), episode.picture] for episode in episodes]
    places = {picture: place for place, picture in enumerate(dict.fromkeys(p for row in rows for p in row))}
    vectors, right = Features(request.model or DEFAULT_ENCODER).cached(list(places)), []
    for episode, row in zip(episodes, rows, strict=True):
        own = vectors[[places[picture] for picture in row]]
        marked = marks(request.method, own[:-1], [each.label for each in episode.supports], own[-1:])
        right.append(max(marked, key=lambda name: float(marked[name])) == episode.answer)
    return {"accuracy": right}


def _by_frozen(
    episodes: Sequence[Episode], request: EvalRequest, settings: EpisodeSettings
) -> dict[str, list[bool]]:
    """A name counts only if it is all that the model says. An answer is first given VQA's normal form."""

    def form(text: str) -> str:
        return normalise_answer(text) if settings.has_questions else text.removesuffix(".")

    model = open_frozen(request.method, request.model)
    prompts = [
        naming_prompt(e.supports, e.picture, e.question, induction=settings.induction) for e in episodes
    ]
    model.study(prompts)
    values: dict[str, list[bool]] = {"accuracy": [], "gave_a_name": [], "forced_choice": []}
    for episode, prompt in zip(track("Answering", episodes), prompts, strict=True):
        reply, choice = reply_and_choice(model, prompt, episode.names)
        values["accuracy"].append(reply.ended and form(reply.text) == form(episode.answer))
        values["gave_a_name"].append(reply.ended and form(reply.text) in map(form, episode.names))
        values["forced_choice"].append(choice == episode.answer)
    return values
