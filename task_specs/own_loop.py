"""A spec in GiGL's manner: a stock PyG model on `batch.graph`, and its own loop under Join."""

import copy
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributed.algorithms.join import Join
from torch_geometric.nn import GCN

from gigl_like import Batch, GbmlConfigPbWrapper, InferBatchResults, ModelingTaskSpec
from gigl_like.nn import NodeInputs


class Network(nn.Module):
    def __init__(self, config: GbmlConfigPbWrapper) -> None:
        super().__init__()
        self.inputs = NodeInputs(config)
        (in_dim,) = self.inputs.dims.values()
        self.gcn = GCN(in_dim, 32, num_layers=2, out_channels=len(config.classes[0]))

    def forward(self, batch: Batch) -> Tensor:
        x = self.inputs(batch)[batch.root_node_type]
        return self.gcn(x, batch.graph.edge_index)[batch.root_node_indices]


class OwnLoop(ModelingTaskSpec):
    label_kind = "classes"

    @dataclass
    class Args:
        learning_rate: float = 0.01

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        return Network(config)

    def setup_for_training(self) -> None:
        self.optimizer = torch.optim.Adam(self.model.parameters(), self.args.learning_rate)

    def train(self, gbml_config_pb_wrapper: GbmlConfigPbWrapper, device: torch.device, profiler: Any = None) -> None:
        best: dict[str, Any] = {"score": -1.0, "weights": None}
        self.register_state(best=best)
        for _ in self.epochs(gbml_config_pb_wrapper.gbml_config_pb.trainer_config.num_epochs):
            self.model.train()
            with Join([self.model]):  # type: ignore[list-item]
                for batch in self.data_loader("train"):
                    assert batch.labels is not None
                    self.optimizer.zero_grad()
                    F.cross_entropy(self.model(batch), batch.labels).backward()
                    self.optimizer.step()
            # Outside Join: every rank takes part in scoring, and gets the same number.
            if (score := self.score(self.data_loader("val"), device)) >= best["score"]:
                best.update(score=score, weights=copy.deepcopy(self.model.state_dict()))
        if best["weights"]:
            self.model.load_state_dict(best["weights"])

    def infer_batch(self, batch: Batch, device: torch.device) -> InferBatchResults:
        return InferBatchResults(predictions=self.model(batch).argmax(dim=1))

    def metrics(self, predictions: Tensor, labels: Tensor) -> dict[str, float]:
        return {"acc": (predictions == labels).double().mean().item()}
