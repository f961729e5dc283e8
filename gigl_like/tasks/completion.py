"""Knowledge graph completion."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from gigl_like.config.errors import InputError, quote, suggest
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn.softmax import logsumexp_and_picks
from gigl_like.sampling.batch.triple_batch import TripleBatch
from gigl_like.tasks.spec import ModelingTaskSpec
from gigl_like.tasks.triple_model import DECODERS, TripleModel


class KnowledgeGraphCompletion(ModelingTaskSpec):
    """Trains each answer to win a softmax over the entities, with a penalty on the cubes of the triple's vectors."""

    @dataclass
    class Args:
        decoder: str = "complex"  # Or `distmult`, `transe` or `rotate`.
        regularization: float = 0.05  # The weight of the N3 penalty.

        def __post_init__(self) -> None:
            self.decoder = self.decoder.lower()
            if self.decoder not in DECODERS:
                problem = f"decoder cannot be {quote(self.decoder)}. {suggest(self.decoder, DECODERS)}"
                raise InputError(f"trainer_args: {problem}")
            if self.regularization < 0:
                raise InputError("trainer_args: regularization must be 0 or more.")

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        return TripleModel(config, self.args.decoder)

    def triple_scores(self, entities: Tensor, relations: Tensor, candidates: Tensor) -> Tensor:
        """[questions, candidates], from the embeddings of the questions' entities and those of the candidates.

        `relations` is as in a `TripleBatch`. The loss, the metrics and the written answers all use these scores.
        """
        return self._decoder(entities, relations, candidates)

    def loss(self, batch: TripleBatch) -> Tensor:
        embeddings = self.model(batch)
        # One lookup, since the gradient of each is as large as all the embeddings.
        rows = torch.cat([batch.entity_indices, batch.positives + batch.candidates.start])
        used, count = embeddings.index_select(0, rows), len(batch.entity_indices)
        scores = self.triple_scores(used[:count], batch.relations, _rows(embeddings, batch.candidates))
        picks = torch.stack([batch.questions, batch.positives])
        totals, positives = logsumexp_and_picks(scores, -batch.log_frequency, batch.loops, picks)
        losses = totals.index_select(0, batch.questions) - positives
        if not self.args.regularization:
            return losses.mean()
        cubes = self._decoder.cubes(used)
        of_questions = cubes[:count] + self._decoder.relation_cubes().index_select(0, batch.relations)
        penalties = of_questions.index_select(0, batch.questions) + cubes[count:]
        return (losses + self.args.regularization * penalties).mean()

    @property
    def _decoder(self) -> Any:
        return getattr(self.model, "module", self.model).decoder  # It is wrapped if a subclass has its own loop.


def _rows(table: Tensor, part: slice) -> Tensor:
    """A slice's gradient is a copy, even if it is the whole table."""
    return table if part.stop - part.start == len(table) else table[part]
