"""How many neighbours each edge type gives on each hop."""

from dataclasses import dataclass, replace

from gigl_like.config.graph_types import EdgeType, message_types
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig


@dataclass(frozen=True)
class Fanouts:
    num_hops: int
    by_type: dict[EdgeType, list[int]]  # From the roots outward; -1 takes all.
    strategy: str
    reads_direction: bool = False  # Whether a sample must be able to say which way each edge runs.
    restart: float = 0.25  # These two are for `ppr`.
    tolerance: float = 1e-3

    @classmethod
    def of(cls, config: GbmlConfig) -> "Fanouts":
        sampling = config.dataset_config.sampling
        given = {EdgeType.of(entry): entry.num_neighbors for entry in sampling.by_edge_type}
        by_type = {
            edge_type: list(given.get(edge_type, given.get(table, sampling.num_neighbors)))
            for edge_type, table in message_types(config).items()
        }
        walks = sampling.ppr_restart or cls.restart, sampling.ppr_tolerance or cls.tolerance
        return cls(len(sampling.num_neighbors), by_type, sampling.strategy, config.model_config.edge_direction, *walks)

    @property
    def used(self) -> list[EdgeType]:
        """The edge types that the config has not switched off."""
        return [edge_type for edge_type, by_hop in self.by_type.items() if any(by_hop)]

    @property
    def skips_some_hops(self) -> bool:
        """Whether an edge type is used on some hops only. A node's state then depends on its distance from the root."""
        return any(0 in by_hop and any(by_hop) for by_hop in self.by_type.values())

    @property
    def approximates_all(self) -> bool:
        """Whether a sample stands for all neighbours. The latest ones, or PageRank's, are a choice of their own."""
        return self.strategy not in ("recent", "ppr")

    def unsampled(self) -> "Fanouts":
        """Every hop whole, as layer-wise inference reads them."""
        by_type = {edge_type: by_hop * self.num_hops for edge_type, by_hop in self.all_neighbours().by_type.items()}
        return replace(self, by_type=by_type)

    def all_neighbours(self) -> "Fanouts":
        """One whole hop, along the edge types that are in use."""
        by_type = {edge_type: [-1 if any(by_hop) else 0] for edge_type, by_hop in self.by_type.items()}
        return replace(self, num_hops=1, by_type=by_type)
