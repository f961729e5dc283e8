"""Lets a neighbour's effect depend on its relation, with no weight matrix for each relation."""

from torch import Tensor, nn

from gigl_like.nn.fused import linear

_RANK = 64


class RelationMessages(nn.Module):
    """U (a(eᵢⱼ) ⊙ V xⱼ): a matrix U diag(a) V for each relation, of which only the vector a is its own.

    `forward` stops before U, which is `output`, so that the messages can be summed first.
    """

    def __init__(self, node_dim: int, edge_dim: int, out_dim: int) -> None:
        super().__init__()
        self.sources, self.scales = nn.Linear(node_dim, _RANK, bias=False), nn.Linear(edge_dim, _RANK)
        self.output = nn.Linear(_RANK, out_dim, bias=False)
        nn.init.normal_(self.scales.weight, std=0.5)  # The default would leave one-hot relations nearly alike.

    def forward(self, x: Tensor, col: Tensor, edge_x: Tensor) -> Tensor:
        """[edges, rank]. `col` has each source's row of `x`, which may be the table of all nodes."""
        if len(x) > len(col):
            rows, col = col.unique(return_inverse=True)
            x = x.index_select(0, rows)
        return linear(x.float(), self.sources.weight).index_select(0, col) * self.scales(edge_x)
