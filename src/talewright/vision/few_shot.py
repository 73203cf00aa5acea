"""Few-shot classification on image embeddings, by which `see --teach` recognises a user's dog or toy."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from talewright.errors import StoryError
from talewright.files import limits
from talewright.files.albums import PhotoPaths, photo_files
from talewright.vision.pictures import LabelledImage, Picture, drop_unreadable

if TYPE_CHECKING:
    from torch import Tensor

DEFAULT_ENCODER = "facebook/dinov2-small"
FEW_SHOT_METHODS = ("logistic", "prototypes", "nearest")

_MIN_SIMILARITY = 0.35
"""A photo gets no name if its cosine with the mean embedding of that name's photos is lower."""
_LOGISTIC_C = 10


def class_scores(
    method: str, supports: "Tensor", labels: Sequence[str], queries: "Tensor"
) -> dict[str, "Tensor"]:
    """Return each label's score for each query: a probability for `logistic`, and otherwise a cosine.

    `supports` and `queries` are (pictures, dim) embeddings, and `labels` has a label for each support.
    """
    import torch
    from torch.nn.functional import normalize

    supports, queries = normalize(supports), normalize(queries)
    if method == "logistic":
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(C=_LOGISTIC_C, class_weight="balanced").fit(supports.numpy(), labels)
        probs = torch.tensor(model.predict_proba(queries.numpy()))
        return dict(zip(model.classes_.tolist(), probs.T, strict=True))
    by_label = {label: supports[[each == label for each in labels]] for label in dict.fromkeys(labels)}
    if method == "nearest":
        return {label: (queries @ x.T).amax(1) for label, x in by_label.items()}
    return {label: queries @ normalize(x.mean(0), dim=0) for label, x in by_label.items()}


def read_supports(teach: Mapping[str, PhotoPaths]) -> list[LabelledImage]:
    """Return the readable photos of each name given to --teach."""
    supports = []
    for typed, paths in teach.items():
        if not (name := " ".join(typed.split())) or len(name) > limits.NAME_CHARACTERS:
            raise StoryError(
                f"A name to teach needs 1 to {limits.NAME_CHARACTERS} characters, as in Rex=rex.jpg."
            )
        if not (files := photo_files(paths)):
            raise StoryError(f"There is no photo to learn {name} from. Give one or more.")
        examples = [LabelledImage(Picture(file), name) for file in files]
        supports += drop_unreadable(examples, lambda each: each.picture)
    return supports


def recognise(
    supports: Sequence[LabelledImage], pictures: Sequence[Picture]
) -> list[list[tuple[str, float]]]:
    """Return for each picture a list of its best name and cosine similarity, which is empty if none fits."""
    if not supports:
        return [[] for _ in pictures]
    import torch

    from talewright.vision.features import ImageEmbedder

    embedder, labels = ImageEmbedder(DEFAULT_ENCODER), [support.label for support in supports]
    embedded, queries = embedder.embed([support.picture for support in supports]), embedder.embed(pictures)
    cosines = class_scores("prototypes", embedded, labels, queries)
    scores = class_scores("logistic", embedded, labels, queries) if len(cosines) > 1 else cosines
    best = [list(scores)[i] for i in torch.stack([*scores.values()]).argmax(0).tolist()]
    matches = [(name, float(cosines[name][i])) for i, name in enumerate(best)]
    return [[match] if match[1] >= _MIN_SIMILARITY else [] for match in matches]
