"""Link prediction and recommendation."""

from dataclasses import dataclass
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.config.errors import InputError
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn import masked_logsumexp
from gigl_like.sampling.batch.link_batch import LinkBatch
from gigl_like.tasks.link_model import MLP_WIDTH, LinkModel
from gigl_like.tasks.spec import ModelingTaskSpec

_Negatives = list[tuple[Tensor, Tensor]]  # Groups of scores [links, any], each with a mask of the usable ones.

_MOST_NEGATIVES = 16_384
_MOST_VALUES = 1 << 30  # In the vectors that a step makes, one for each pair that it scores apart.


class LinkPrediction(ModelingTaskSpec):
    """Scores a pair from the embeddings of its ends, and trains each link to outscore its negatives."""

    @dataclass
    class Args:
        decoder: Literal["gated_cosine", "cosine", "dot", "mlp"] = "gated_cosine"
        loss: Literal["retrieval", "margin", "binary"] = "retrieval"
        # Scores are divided by it in the loss. By default 0.1 for a cosine, which lies within ±1, and otherwise 1.
        temperature: float | None = None
        margin: float = 1.0
        # Whether the retrieval loss allows for popular nodes being in more batches.
        correct_frequency: bool = True
        # How many of the batch's negatives each link draws; 0 takes all. By default all, but 32 for mlp.
        num_negatives: int | None = None

        def __post_init__(self) -> None:
            if self.temperature is None:
                self.temperature = 0.1 if self.decoder.endswith("cosine") else 1.0
            if self.num_negatives is None:
                self.num_negatives = 32 if self.decoder == "mlp" else 0
            if self.temperature <= 0:
                raise InputError("trainer_args: temperature must be above 0.")
            if not 0 <= self.num_negatives <= _MOST_NEGATIVES:
                problem = f"num_negatives is {self.num_negatives:,}, and must be from 0 to {_MOST_NEGATIVES:,}."
                raise InputError(f"trainer_args: {problem} With 0, each link takes all of its batch's negatives.")

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        return LinkModel(config, self.args.decoder)

    def link_scores(self, src: Tensor, dst: Tensor, edge_type: tuple[str, str, str]) -> Tensor:
        model = getattr(self.model, "module", self.model)  # It is wrapped if a subclass has its own loop.
        return model.decode(src, dst, edge_type)  # type: ignore[operator]

    def loss(self, batch: LinkBatch) -> Tensor:
        args, (src, candidates) = self.args, self.model(batch)

        def scores(places: Tensor) -> Tensor:
            """[links, k], for k candidates of each link."""
            own = candidates.index_select(0, places.flatten()).view(*places.shape, candidates.shape[1])
            return self.link_scores(src[:, None], own, batch.edge_type)[:, 0].float()

        self._check_size(batch, candidates)
        positive = scores(batch.positives[:, None]) / args.temperature
        is_negative, log_frequency = batch.is_negative, batch.log_frequency
        if args.num_negatives:
            usable = is_negative.view(torch.uint8).amax(dim=0).float() + 1e-20
            places = torch.multinomial(usable, len(batch) * args.num_negatives, replacement=True).view(len(batch), -1)
            shared, is_negative, log_frequency = scores(places), is_negative.gather(1, places), log_frequency[places]
        else:
            shared = self.link_scores(src, candidates, batch.edge_type).float()
        negatives: _Negatives = []
        if batch.hard_negatives.numel():
            negatives.append((scores(batch.hard_negatives.clamp(min=0)) / args.temperature, batch.hard_negatives >= 0))
        if args.loss == "retrieval":
            # The shared negatives enter the softmax as one logit. A hard negative counts as much as the positive.
            offsets = -log_frequency if args.correct_frequency else torch.zeros_like(log_frequency)
            pooled = masked_logsumexp(shared, is_negative, 1 / args.temperature, offsets)
            if args.correct_frequency:
                pooled = pooled + batch.log_frequency[batch.positives]
            return _retrieval_loss(positive, pooled[:, None], negatives)
        negatives.insert(0, (shared / args.temperature, is_negative))
        if args.loss == "margin":
            return _margin_loss(positive, negatives, args.margin)
        return _binary_loss(positive, negatives)

    def _check_size(self, batch: LinkBatch, candidates: Tensor) -> None:
        negatives, width = self.args.num_negatives, candidates.shape[1]
        if self.args.decoder == "mlp":
            negatives, width = negatives or len(candidates), max(width, MLP_WIDTH)
        negatives += batch.hard_negatives.shape[1]
        if len(batch) * negatives * width > _MOST_VALUES:
            raise InputError(
                f"a step would make {width:,} values for each of {negatives:,} negatives of {len(batch):,} links, over "
                f"the limit of {_MOST_VALUES:,} in all. Lower trainer_args.num_negatives or batch_size."
            )


def _retrieval_loss(positive: Tensor, pooled: Tensor, hard_negatives: _Negatives) -> Tensor:
    """A softmax over each link's own score, its shared negatives `pooled` in one, and its hard ones."""
    hard = [scores.where(is_usable, -torch.inf) for scores, is_usable in hard_negatives]
    logits = torch.cat([positive, pooled, *hard], dim=1)
    return F.cross_entropy(logits, logits.new_zeros(len(logits), dtype=torch.int64))


def _margin_loss(positive: Tensor, negatives: _Negatives, margin: float) -> Tensor:
    losses = [_row_means((margin + scores - positive).relu(), is_usable) for scores, is_usable in negatives]
    return sum(losses[1:], losses[0]).mean()


def _binary_loss(positive: Tensor, negatives: _Negatives) -> Tensor:
    has_negative = torch.stack([is_usable.any(dim=1) for _, is_usable in negatives]).any(dim=0)
    losses = [_row_means(F.softplus(scores), is_usable) for scores, is_usable in negatives]
    return sum(losses, F.softplus(-positive[:, 0]) * has_negative).mean()


def _row_means(losses: Tensor, is_usable: Tensor) -> Tensor:
    return (losses * is_usable).sum(dim=1) / is_usable.sum(dim=1).clamp(min=1)
