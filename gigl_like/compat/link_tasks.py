"""GiGL's way from a batch of links to a loss."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.compat.data import GiglConfigWrapper
from gigl_like.sampling.batch.link_batch import LinkBatch
from gigl_like.training.own_loop import unwrapped


@dataclass(frozen=True)
class BatchScores:
    """Those of one link, each [1, any]."""

    pos_scores: Tensor
    hard_neg_scores: Tensor
    random_neg_scores: Tensor


@dataclass(frozen=True)
class NodeAnchorBasedLinkPredictionTaskInputs:
    """`scores` are [links, candidates]."""

    main_batch: LinkBatch
    scores: Tensor
    condensed_edge_type: int

    @cached_property
    def batch_scores(self) -> list[dict[int, BatchScores]]:
        """For each link. Its source's known links are not among its negatives."""
        batch, by_link = self.main_batch, []
        uniform = batch.uniform_negatives
        for scores, positive, hard, is_allowed in zip(
            self.scores[:, None], batch.positives[:, None], batch.hard_negatives, batch.is_negative[:, uniform]
        ):
            own = BatchScores(scores[:, positive], scores[:, hard[hard >= 0]], scores[:, uniform[is_allowed]])
            by_link.append({self.condensed_edge_type: own})
        return by_link


def infer_task_inputs(
    model: nn.Module,
    gbml_config_pb_wrapper: GiglConfigWrapper,
    main_batch: LinkBatch,
    random_neg_batch: Any,
    should_eval: bool,
    device: torch.device,
) -> NodeAnchorBasedLinkPredictionTaskInputs:
    """The main batch holds its own random negatives, so one forward pass embeds everything."""
    src_type, _, dst_type = main_batch.edge_type
    by_type = model(data=main_batch.graph, output_node_types=list(dict.fromkeys([src_type, dst_type])), device=device)
    decoding: Any = unwrapped(model)
    sources, candidates = main_batch.root_node_indices, main_batch.candidate_indices
    scores = decoding.decode(by_type[src_type][sources], by_type[dst_type][candidates])
    numbers = gbml_config_pb_wrapper.graph_metadata_pb_wrapper.edge_type_to_condensed_edge_type_map
    return NodeAnchorBasedLinkPredictionTaskInputs(main_batch, scores, numbers[main_batch.edge_type])


class NodeAnchorBasedLinkPredictionBaseTask(nn.Module):
    """`forward` returns the sum of the losses, and how many they are."""

    @property
    def task_name(self) -> str:
        return type(self).__name__


class Retrieval(NodeAnchorBasedLinkPredictionBaseTask):
    """A softmax over the batch's candidates. An accidental hit is a candidate that the source is known to link to."""

    def __init__(self, temperature: float = 0.07, remove_accidental_hits: bool = True) -> None:
        super().__init__()
        self._temperature, self._removes_hits = temperature, remove_accidental_hits

    def forward(self, task_input: NodeAnchorBasedLinkPredictionTaskInputs, **unused: Any) -> tuple[Tensor, int]:
        batch, logits = task_input.main_batch, task_input.scores / self._temperature
        if self._removes_hits:
            own = torch.cat([batch.positives[:, None], batch.hard_negatives], dim=1)
            is_kept = batch.is_negative.scatter(1, torch.where(own >= 0, own, own[:, :1]), True)
            logits = logits.masked_fill(~is_kept, -math.inf)
        return F.cross_entropy(logits, batch.positives, reduction="sum"), len(batch)


class NodeAnchorBasedLinkPredictionTasks(nn.Module):
    """The weighted sum of some tasks' mean losses."""

    def __init__(self) -> None:
        super().__init__()
        self._tasks = nn.ModuleDict()
        self._weights: dict[str, float] = {}

    def add_task(self, task: NodeAnchorBasedLinkPredictionBaseTask, weight: float) -> None:
        self._tasks[task.task_name], self._weights[task.task_name] = task, weight

    def calculate_losses(
        self,
        batch_results: NodeAnchorBasedLinkPredictionTaskInputs,
        gbml_config_pb_wrapper: GiglConfigWrapper,
        should_eval: bool,
        device: torch.device,
    ) -> tuple[Tensor, dict[str, float]]:
        losses = {}
        for name, task in self._tasks.items():
            total, count = task(
                task_input=batch_results,
                gbml_config_pb_wrapper=gbml_config_pb_wrapper,
                should_eval=should_eval,
                device=device,
            )
            losses[name] = self._weights[name] * total / count
        return torch.stack(list(losses.values())).sum(), {name: loss.item() for name, loss in losses.items()}
