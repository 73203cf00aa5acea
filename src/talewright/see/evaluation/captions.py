"""The caption job."""

from dataclasses import replace

from talewright.corpora.captions import read_captions
from talewright.metrics.captions import ciders, meteor, rouge_l
from talewright.metrics.overlap import bleu_of_several
from talewright.metrics.scores import Scores
from talewright.metrics.splits import plain_words
from talewright.metrics.trials import Trial
from talewright.see.evaluation.examples import by_photo, chosen
from talewright.see.frozen.replying import FrozenCaptioner
from talewright.see.methods import open_captioner


def score(trial: Trial) -> Scores:
    splits = read_captions(trial.required_data("Flickr8k, COCO or Conceptual Captions"))
    examples, left_out = chosen(trial, splits, lambda each: each.picture)
    if not examples:
        return Scores(0, {}, left_out=left_out)
    captioner, pictures = open_captioner(trial.method, trial.model), [each.picture for each in examples]
    if isinstance(captioner, FrozenCaptioner):
        captioner.model.eye.study(pictures)
    written = [plain_words(text).split() for text in captioner.captions(pictures)]
    references = [[plain_words(text).split() for text in each.captions] for each in examples]
    values = {
        "cider": ciders(written, references),
        "meteor": list(map(meteor, written, references)),
        "rouge_l": list(map(rouge_l, written, references)),
    }
    scores = by_photo(pictures, values, left_out)
    overall = {
        "bleu": bleu_of_several(written, references),
        "bleu_1": bleu_of_several(written, references, order=1),
        "distinct": len(set(map(tuple, written))) / len(written),
    }
    return replace(scores, metrics={**scores.metrics, **overall})
