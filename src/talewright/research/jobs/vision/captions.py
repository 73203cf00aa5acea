"""The caption job."""

from dataclasses import replace

from talewright.papers.frozen.replying import FrozenCaptioner
from talewright.research.datasets.captions import read_captions
from talewright.research.job import EvalRequest
from talewright.research.jobs.vision.examples import by_photo, chosen
from talewright.research.metrics.scores import Scores
from talewright.research.metrics.text import cider_d, meteor, multi_reference_bleu, rouge_l
from talewright.story.fingerprints import text_key
from talewright.vision.methods import load_captioner


def score(request: EvalRequest) -> Scores:
    splits = read_captions(request.require_data("Flickr8k, COCO or Conceptual Captions"))
    examples, left_out = chosen(request, splits, lambda each: each.picture)
    if not examples:
        return Scores(0, {}, left_out=left_out)
    captioner, pictures = load_captioner(request.method, request.model), [each.picture for each in examples]
    if isinstance(captioner, FrozenCaptioner):
        captioner.model.eye.study(pictures)
    written = [text_key(text).split() for text in captioner.caption(pictures)]
    references = [[text_key(text).split() for text in each.captions] for each in examples]
    values = {
        "cider": cider_d(written, references),
        "meteor": list(map(meteor, written, references)),
        "rouge_l": list(map(rouge_l, written, references)),
    }
    scores = by_photo(pictures, values, left_out)
    overall = {
        "bleu": multi_reference_bleu(written, references),
        "bleu_1": multi_reference_bleu(written, references, order=1),
        "distinct": len(set(map(tuple, written))) / len(written),
    }
    return replace(scores, metrics={**scores.metrics, **overall})
