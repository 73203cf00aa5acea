"""A head start for a table of word vectors: a small corpus teaches slowly what words mean."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from talewright.runtime.parser import load_word_vectors

# spaCy gives rarer words the vector of a commoner one, and they must be able to part.
_OWN_SHARE = 0.3


@torch.no_grad()
def init_from_word_vectors(weight: Tensor, words: Sequence[str]) -> None:
    """Add to each word's row the main axes of its vector in spaCy, if it has one."""
    known = load_word_vectors().vocab
    table = torch.tensor(np.array([known.get_vector(word) for word in words]))
    has_one = table.any(1)
    meanings = normalize(table[has_one])
    meanings -= meanings.mean(0)
    axes = torch.linalg.svd(meanings, full_matrices=False).Vh[: weight.shape[1]]
    weight[has_one] *= _OWN_SHARE
    weight[has_one, : len(axes)] += normalize(meanings @ axes.T)
