"""Link prediction and recommendation."""

from dataclasses import dataclass
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.config.errors import InputError
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.sampling.batch.link_batch import LinkBatch
from gigl_like.tasks.link_model import MLP_WIDTH, LinkModel
from gigl_like.tasks.spec import ModelingTaskSpec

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
            return self.link_scores(src[:, None], own, batch.edge_type)[:, 0].float() / args.temperature

        self._check_size(batch, candidates)
        positive = scores(batch.positives[:, None])
        is_negative, log_frequency = batch.is_negative, batch.log_frequency
        if args.num_negatives:
            usable = is_negative.view(torch.uint8).amax(dim=0).float() + 1e-20
            places = torch.multinomial(usable, len(batch) * args.num_negatives, replacement=True).view(len(batch), -1)
            shared, is_negative, log_frequency = scores(places), is_negative.gather(1, places), log_frequency[places]
        else:
            shared = self.link_scores(src, candidates, batch.edge_type).float() / args.temperature
        groups = [(shared, is_negative)]
        if batch.hard_negatives.numel():
            groups.append((scores(batch.hard_negatives.clamp(min=0)), batch.hard_negatives >= 0))
        if args.loss == "retrieval":
            if args.correct_frequency:  # A hard negative counts as much as the positive.
                groups[0] = (shared + (batch.log_frequency[batch.positives, None] - log_frequency), is_negative)
            logits = torch.cat([positive, *(each.where(is_there, -torch.inf) for each, is_there in groups)], dim=1)
            return F.cross_entropy(logits, torch.zeros_like(batch.positives))
        has_negative = is_negative.any(dim=1) | (batch.hard_negatives >= 0).any(dim=1)
        total = F.softplus(-positive[:, 0]) * has_negative if args.loss == "binary" else 0
        for each, is_there in groups:
            losses = F.softplus(each) if args.loss == "binary" else (args.margin + each - positive).relu()
            total = total + (losses * is_there).sum(dim=1) / is_there.sum(dim=1).clamp(min=1)
        return torch.as_tensor(total).mean()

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
