"""Attention of one head, from any states to any others."""

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)

    def forward(self, asking: Tensor, states: Tensor, allowed: Tensor) -> Tensor:
        """Return a mean of `states` for each of `asking`, or zeros where none is allowed.

        Args:
            asking: (rows, steps, width)
            states: (rows, length, width)
            allowed: (rows, length), or (rows, steps, length).
        """
        mask = allowed if allowed.dim() == 3 else allowed[:, None]
        return scaled_dot_product_attention(self.query(asking), states, states, mask)
