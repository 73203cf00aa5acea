"""Naming a picture by how its features lie among those of a few named ones."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

_LOGISTIC_C = 10


def marks(method: str, supports: Tensor, names: Sequence[str], asked: Tensor) -> dict[str, Tensor]:
    """Return for each name a mark for each picture that is asked about. But for `logistic` it is a cosine."""
    supports, asked = normalize(supports), normalize(asked)
    if method == "logistic":
        from sklearn.linear_model import LogisticRegression

        fitted = LogisticRegression(C=_LOGISTIC_C, class_weight="balanced").fit(supports.numpy(), names)
        return dict(
            zip(fitted.classes_.tolist(), torch.tensor(fitted.predict_proba(asked.numpy())).T, strict=True)
        )
    own = {name: supports[[each == name for each in names]] for name in dict.fromkeys(names)}
    if method == "nearest":
        return {name: (asked @ vectors.T).amax(1) for name, vectors in own.items()}
    return {name: asked @ normalize(vectors.mean(0), dim=0) for name, vectors in own.items()}
