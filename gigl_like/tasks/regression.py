"""Regression on nodes, edges and graphs. The encoder embeds whichever a batch's roots are."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.inference.metrics import label as label_metrics
from gigl_like.sampling.batch.batch import Batch
from gigl_like.tasks.label_model import LabelModel, weighted_mean
from gigl_like.tasks.results import InferBatchResults
from gigl_like.tasks.spec import ModelingTaskSpec


class Regression(ModelingTaskSpec):
    """One or several targets. The loss is the squared error of standardised targets; predictions are in their units."""

    label_kind = "numbers"
    _statistics: Tensor | None = None

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        return LabelModel(config, len(config.label_names))

    def loss(self, batch: Batch) -> Tensor:
        assert batch.labels is not None
        _, outputs = self.model(batch)
        mean, std = self._scale(outputs)
        targets = (batch.labels.view_as(outputs) - mean) / std
        losses = ((outputs - targets.nan_to_num()) * ~targets.isnan()).square()
        return weighted_mean(losses, batch.weights, self.config)

    def infer_batch(self, batch: Batch, device: torch.device) -> InferBatchResults:
        embeddings, outputs = self.model(batch)
        mean, std = self._scale(outputs)
        return InferBatchResults(embeddings, (outputs * std + mean).squeeze(1))

    def metrics(self, predictions: Tensor, labels: Tensor, weights: Tensor | None = None) -> Mapping[str, float]:
        predicted, truth = predictions.view(len(labels), -1).numpy(), labels.view(len(labels), -1).numpy()
        amounts = None if weights is None else weights.double().numpy()
        return label_metrics.regression(predicted, truth, self.config.label_stds, amounts)

    def _scale(self, like: Tensor) -> Tensor:
        """Means and deviations. They are copied to the device once, since a copy in each step would stall it."""
        if self._statistics is None:
            stds = [std or 1 for std in self.config.label_stds]
            self._statistics = torch.tensor([self.config.label_means, stds], device=like.device)
        return self._statistics


class NodeRegression(Regression):
    """For `node_based_task_metadata`."""


class EdgeRegression(Regression):
    """For `link_based_task_metadata`. It writes no embeddings of edges, which would dwarf the predictions."""

    def infer_batch(self, batch: Batch, device: torch.device) -> InferBatchResults:
        return InferBatchResults(predictions=super().infer_batch(batch, device).predictions)


class GraphRegression(Regression):
    """For `graph_based_task_metadata`."""
