"""A new task in a few methods: predict a range for each node, and not a single value."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gigl_like import Batch, GbmlConfigPbWrapper, InferBatchResults, ModelingTaskSpec
from gigl_like.nn import Encoder


class QuantileRegression(ModelingTaskSpec):
    label_kind = "numbers"

    @dataclass
    class Args:
        coverage: float = 0.8

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        encoder = Encoder(config)
        return nn.Sequential(encoder, nn.ReLU(), nn.Linear(encoder.out_dim, 2))

    def loss(self, batch: Batch) -> Tensor:
        assert batch.labels is not None
        error = batch.labels[:, None] - self.bounds(batch)
        level = error.new_tensor([1 - self.args.coverage, 1 + self.args.coverage]) / 2
        return torch.maximum(level * error, (level - 1) * error).mean()

    def infer_batch(self, batch: Batch, device: torch.device) -> InferBatchResults:
        return InferBatchResults(predictions=self.bounds(batch))

    def metrics(self, predictions: Tensor, labels: Tensor) -> dict[str, float]:
        low, high = predictions.T
        return {
            "covered": ((low <= labels) & (labels <= high)).float().mean().item(),
            "width": (high - low).mean().item(),
        }

    def bounds(self, batch: Batch) -> Tensor:
        return self.model(batch) * self.config.label_stds[0] + self.config.label_means[0]
