"""Where each node lies in the whole graph, with all node types and relations as one undirected graph."""

import numpy as np
from scipy import sparse

from gigl_like.sampling.loaders.source import BatchSource

_DIFFUSION_STEPS = 20


class WholeGraph:
    """For a graph with no times.

    Attributes:
        spans: The rows of each node type, in every array here.
    """

    def __init__(self, source: BatchSource) -> None:
        graph = source.data.graph
        ends = np.cumsum([len(nodes) for nodes in graph.nodes.values()])
        self.spans = {name: slice(end - len(nodes), end) for (name, nodes), end in zip(graph.nodes.items(), ends)}
        self.size = int(ends[-1])
        adjacency = sparse.csr_array((self.size, self.size), dtype=np.float32)
        for edge_type in source.fanouts.used:
            nodes = np.arange(len(graph.nodes[edge_type.dst]), dtype=np.int32)
            edges = source.view.draw(edge_type, nodes, None, -1, 0, "uniform")
            dst = np.repeat(nodes, np.diff(edges.ptr)) + self.spans[edge_type.dst].start
            src = edges.source + self.spans[edge_type.src].start
            weights = np.ones(len(dst), np.float32)
            if edges.weight is not None and edges.weight.any():  # Each relation has its own unit of weight.
                weights = edges.weight / np.float32(edges.weight.mean(dtype=np.float64))
            adjacency += sparse.csr_array((weights, (dst, src)), adjacency.shape)
        adjacency = adjacency + adjacency.T
        degrees = adjacency.sum(axis=1)
        # The mean degree is added so that small, loosely joined clusters do not take the leading eigenvectors.
        scale = sparse.diags_array(((degrees + degrees.mean() + 1e-12) ** -0.5).astype(np.float32))
        self._adjacency = (scale @ adjacency @ scale).tocsr()

    def embedding(self, width: int) -> np.ndarray:
        """[nodes, at most width]: the leading singular vectors, each times its singular value."""
        from sklearn.utils.extmath import randomized_svd

        left, values, _ = randomized_svd(self._adjacency, width, n_iter=12, random_state=0)
        return left * values

    def diffuse(self, seeds: np.ndarray) -> np.ndarray:
        """What reaches each node from the seeds, over walks of one step or more."""
        heat = self._adjacency @ seeds
        for _ in range(_DIFFUSION_STEPS - 1):
            heat = self._adjacency @ (seeds + heat)
        return heat


def unit_rows(x: np.ndarray) -> np.ndarray:
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), np.float32(1e-12))
