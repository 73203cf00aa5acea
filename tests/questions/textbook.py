"""The relation module as the paper writes it, with every pair built whole."""

import torch


def textbook_sum(module, objects, mask, question):
    count = objects.shape[1]
    firsts, seconds = (
        objects[:, :, None].expand(-1, -1, count, -1),
        objects[:, None].expand(-1, count, -1, -1),
    )
    pairs = torch.cat([firsts, seconds, question[:, None, None].expand(-1, count, count, -1)], dim=3)
    for layer in module.g:
        pairs = layer(pairs).relu()
    if mask is not None:
        pairs = pairs * (mask[:, :, None] & mask[:, None])[..., None]
    return pairs.sum((1, 2))
