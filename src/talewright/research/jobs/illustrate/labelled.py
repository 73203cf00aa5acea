"""On the labelled pages: do the pictures show who and what the text puts on each page, and nothing else?"""

from collections import defaultdict
from itertools import groupby
from pathlib import Path

from talewright.drawing.illustrators import choose_illustrator
from talewright.errors import StoryError
from talewright.reading import read_pages
from talewright.research.job import EvalRequest
from talewright.research.jobs.illustrate.judging import judge
from talewright.research.jobs.illustrate.storybooks import SPLITS, labels, read_storybook
from talewright.research.metrics.scores import Scores, ratio_scores

_DATA = "the folder that holds the storybooks' asp and pb folders"


def score_labelled(request: EvalRequest) -> Scores:
    folder = request.require_data(_DATA)
    chosen = labels(request.split or SPLITS[0])[: request.limit]
    _, illustrate = choose_illustrator(request.method, Path(request.model) if request.model else None)
    ratios: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for file, group in groupby(chosen, key=lambda label: label.file):
        if not (folder / file).is_file():
            raise StoryError(f"{folder} has no {file}. Give --data {_DATA}.")
        draft = read_storybook(folder / file)
        story = illustrate(draft, read_pages([page.text for page in draft.pages]), {})
        pages = [(label, label.page_in(story).scene) for label in group]
        verdicts = [judge(scene, story.cast, label) for label, scene in pages]
        peopled = [verdict for verdict, (label, _) in zip(verdicts, pages, strict=True) if label.characters]
        things = sum(len(label.things) for label, _ in pages)
        ratios["characters_shown"].append(
            (sum(not each.missing_characters for each in peopled), len(peopled))
        )
        ratios["things_drawn"].append((things - sum(len(each.missing_things) for each in verdicts), things))
        ratios["wrong_figures"].append(
            (sum(len(each.wrong_figures) for each in verdicts), sum(len(scene.figures) for _, scene in pages))
        )
    return ratio_scores(len(chosen), ratios)
