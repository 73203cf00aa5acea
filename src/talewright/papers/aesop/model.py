"""Building and training any of AESOP's networks."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch

from talewright.drawing.art import BUILTIN_PREFIX, all_art
from talewright.drawing.backgrounds.backdrop import TIMES, WEATHERS
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.doll.figure import EXPRESSIONS, POSES
from talewright.errors import StoryError
from talewright.papers.aesop import ILLUSTRATE, learner_of
from talewright.papers.aesop.data import Lessons, stories_to_learn
from talewright.papers.aesop.from_books import PLACE_PREFIX
from talewright.papers.aesop.illustrator import Illustrator
from talewright.papers.aesop.network import PanelNetwork
from talewright.papers.aesop.numbering import NAME, PLURAL, SLOTS
from talewright.papers.aesop.panels import every_page
from talewright.papers.aesop.settings import AesopSettings, AesopShape, Config
from talewright.papers.aesop.writer import Writer
from talewright.research.layers.resnet import ResNetBackbone
from talewright.research.layers.vocabulary import Vocabulary
from talewright.research.layers.word_vectors import init_from_word_vectors
from talewright.research.training.loop import train_loop
from talewright.research.training.run import Run
from talewright.runtime.checkpoints import SHIPPED, require_checkpoint

__all__ = ["Config", "build", "fit"]

_PAPERS_MOST_OBJECTS, _MOST_OBJECTS = 15, 30


def build(config: Config) -> PanelNetwork:
    return (Illustrator if config.makes == "picture" else Writer)(config)


def fit(data: Path, settings: AesopSettings, run: Run) -> PanelNetwork:
    earlier, seen = _earlier(settings.start, run) if settings.start else (None, ())
    if earlier and not _keeps_sizes(settings, earlier.config.shape):
        raise StoryError(
            "A model keeps the sizes of the one that it starts from. Leave them, or start, out of --set."
        )
    lessons = stories_to_learn(data, settings.held_out, run, earlier.config if earlier else None, seen)
    model = earlier or _new(lessons, settings, run)
    if model.pixels:
        model.pixels.look_at([*lessons.training, *lessons.validation])
    model.page_words, model.encoder.forgetting = settings.page_words, settings.forgetting
    training, validation = every_page(lessons.training), every_page(lessons.validation)
    train_loop(run, "panels", model, training, validation, settings, on_best=run.checkpointer(model))
    model.page_words = None
    return model


def _earlier(start: str, run: Run) -> tuple[PanelNetwork, Sequence[str]]:
    job, method = run.recipe.job, run.recipe.method
    folder = SHIPPED / job / method if start == "shipped" else Path(start)
    refusal = f"There is no {method} model for the {job} job at {start}. Mend start in --set."
    checkpoint = require_checkpoint(folder, [job], refusal, [method])
    if folder.resolve() == run.folder.resolve():
        raise StoryError(
            f"{run.folder} is the model to start from, which has to stay. Choose another folder."
        )
    return learner_of(job, method).load(folder), checkpoint.trained_on


def _keeps_sizes(settings: AesopSettings, kept: AesopShape) -> bool:
    """One by one, since a model may have been saved when a default was different."""
    fields = AesopShape.model_fields.items()
    return all(getattr(settings, name) in (field.default, getattr(kept, name)) for name, field in fields)


def _new(lessons: Lessons, settings: AesopSettings, run: Run) -> PanelNetwork:
    panels = [panel for board in lessons.training for panel in board.panels]
    items = [item for panel in panels for item in (panel.picture.background, *panel.picture.items)]
    poses, expressions = {item.pose for item in items}, {item.expression for item in items}
    art = lessons.training[0].art
    if art == "ours":
        # All that can be drawn, so that a model can go on to learn what a user adds.
        objects = dict.fromkeys(SLOTS, NAME) | {PLACE_PREFIX + name: name for name in BACKDROPS}
        objects |= {BUILTIN_PREFIX + name: (*each.words, name)[0] for name, each in all_art().items()}
        poses, expressions = {*poses, *POSES, *TIMES}, {*expressions, *EXPRESSIONS, *WEATHERS}
    else:
        objects = {
            item.id: item.noun or item.id.removeprefix(PLACE_PREFIX) for item in sorted(items, key=str)
        }
    counted = [word.text for panel in panels for word in panel.words if word.part != "name"]
    counted += [item.noun.rpartition(" ")[2] for item in items if item.noun]
    words = Vocabulary.from_tokens(counted, settings.words).words if run.recipe.method != "unimodal" else ()
    with run.downloading():
        pixel_width = ResNetBackbone.load(settings.trunk).width if run.recipe.method == "pixel" else 0
    config = Config.model_validate(
        {
            "shape": settings.shape,
            "makes": "picture" if run.recipe.job == ILLUSTRATE else "text",
            "design": run.recipe.method,
            "art": art,
            "words": tuple(dict.fromkeys([NAME, PLURAL, *words])),
            "objects": {id: noun.rpartition(" ")[2] for id, noun in objects.items()},
            "poses": sorted(filter(None, poses)),
            "expressions": sorted(filter(None, expressions)),
            "most_objects": min(
                max(_PAPERS_MOST_OBJECTS, *(len(panel.picture.items) for panel in panels)), _MOST_OBJECTS
            ),
            "centres": lessons.centres,
            "pixel_width": pixel_width,
        }
    )
    model = build(config)
    vocabulary = model.numbering.words
    if settings.vectors and words:
        with run.downloading():
            init_from_word_vectors(
                model.encoder.vectors.words.weight, vocabulary.decode(range(len(vocabulary)))
            )
    if isinstance(model, Writer):
        counts = Counter(vocabulary.to_ids(counted))
        seen = torch.tensor([counts[number] + 0.5 for number in range(len(model.chooser.bias))])
        model.chooser.bias.data.copy_((seen / seen.mean()).log())
    return model
