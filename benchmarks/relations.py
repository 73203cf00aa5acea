"""A training step of the relation module against the textbook's, which builds every pair whole.

python benchmarks/relations.py
"""

import statistics
import sys
import time

import torch
from processes import timed

from talewright.papers.relation_network.config import LayerSizes
from talewright.papers.relation_network.model import RelationModule
from talewright.research.training.run import disable_malloc_trim
from talewright.runtime.hardware import has_bfloat16

# The paper's sizes: g, an object's width, the question's, the batch, and the fewest and most objects.
CASES = {
    "CLEVR pixels, 64 objects": ("256,256,256,256", 26, 128, 32, 64, 64),
    "CLEVR states, 3 to 10 objects": ("512,512,512,512", 18, 256, 64, 3, 10),
    "bAbI, 2 to 20 objects": ("256,256,256,256", 52, 32, 64, 2, 20),
    "physics, 10 objects": ("1000,1000,1000,500", 42, 0, 64, 10, 10),
}
LARGE = ("256,256,256,256", 26, 128, 32, 256, 256)
ROUNDS = 7


class Textbook(RelationModule):
    def summed(self, objects, mask, question):
        shape = (-1, objects.shape[1], objects.shape[1], -1)
        parts = objects[:, :, None], objects[:, None], question[:, None, None]
        pairs = torch.cat([part.expand(shape) for part in parts], dim=3)
        for layer in self.g:
            pairs = layer(pairs).relu_()
        if mask is not None:
            pairs = pairs * (mask[:, :, None] & mask[:, None])[..., None]
        return pairs.sum((1, 2))


def stepper(kind, case, halved=False):
    g, width, asked, batch, fewest, most = case
    torch.manual_seed(0)
    module = kind(LayerSizes(g=g), width, asked, 28, most)
    optimiser = torch.optim.AdamW(module.parameters(), 1e-4, fused=True)
    objects, question = (
        torch.randn(batch, *shape, requires_grad=True) for shape in ((most, width), (asked,))
    )
    mask = torch.arange(most) < torch.randint(fewest, most + 1, (batch, 1)) if fewest < most else None
    answers = torch.randint(28, (batch,))

    def step():
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            loss = torch.nn.functional.cross_entropy(module(objects, mask, question), answers)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return time.perf_counter() - start

    return step


def main():
    disable_malloc_trim()
    if sys.argv[1:] == ["large"]:
        stepper(RelationModule, LARGE)()
        return
    if sys.argv[1:] == ["large-textbook"]:
        stepper(Textbook, (*LARGE[:3], LARGE[3] // 8, *LARGE[4:]))()
        return
    # A child's peak counts its parent's size, so these go first.
    print(f"256 objects, a batch of 32: {timed(__file__, 'large')[1]:.2f} GB")
    print(f"The textbook, on an eighth of that batch: {timed(__file__, 'large-textbook')[1]:.2f} GB")
    for name, case in CASES.items():
        steps = {"textbook": stepper(Textbook, case), "float32": stepper(RelationModule, case)}
        if has_bfloat16(torch.device("cpu")):
            steps["bfloat16"] = stepper(RelationModule, case, halved=True)
            steps["textbook in bfloat16"] = stepper(Textbook, case, halved=True)
        rounds = [[step() for step in steps.values()] for _ in range(ROUNDS + 1)][1:]
        base, *others = map(statistics.median, zip(*rounds, strict=True))
        ratios = [f"{kind} {base / each:.2f}x" for kind, each in zip([*steps][1:], others, strict=True)]
        print(f"{name}: textbook {base * 1000:.0f} ms; {', '.join(ratios)}")


if __name__ == "__main__":
    main()
