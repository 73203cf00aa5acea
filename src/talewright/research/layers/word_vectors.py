"""Initialising word embeddings from spaCy's vectors, since a small corpus learns them slowly."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from talewright.runtime.parser import load_word_vectors

# spaCy maps rare words to a commoner word's vector. Keeping some random initialisation tells them apart.
_RANDOM_INIT_SCALE = 0.3


@torch.no_grad()
def init_from_word_vectors(weight: Tensor, words: Sequence[str]) -> None:
    """Add to each word's row the leading principal components of its spaCy vector, if it has one."""
    spacy_vocab = load_word_vectors().vocab
    table = torch.tensor(np.array([spacy_vocab.get_vector(word) for word in words]))
    has_vector = table.any(1)
    vectors = normalize(table[has_vector])
    vectors -= vectors.mean(0)
    components = torch.linalg.svd(vectors, full_matrices=False).Vh[: weight.shape[1]]
    weight[has_vector] *= _RANDOM_INIT_SCALE
    weight[has_vector, : len(components)] += normalize(vectors @ components.T)
