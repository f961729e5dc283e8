"""The network's scores for questions to a knowledge graph: its spec's `triple_scores`, on the entities' embeddings."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.errors import InputError, RunError
from gigl_like.data.store.triples import Questions
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.tasks.completion import KnowledgeGraphCompletion
from gigl_like.training.modes import evaluating


class SpecTripleScorer:
    """Every answer ties for a relation that training lacks."""

    def __init__(self, spec: KnowledgeGraphCompletion, source: BatchSource, embeddings: Mapping[str, Tensor]) -> None:
        graph = source.data.graph
        assert graph.triples
        self._spec, self._triples, self._num_trained = spec, graph.triples, 2 * len(graph.schema.relations)
        tables = [embeddings[name] for name, numbers in graph.triples.entities.items() if numbers]
        self._table = (tables[0] if len(tables) == 1 else torch.cat(tables)).to(source.ranks.device)

    def __call__(self, questions: Questions, answer_type: str) -> np.ndarray:
        table, numbers = self._table, self._triples.entities[answer_type]
        is_new = questions.relation >= self._num_trained
        entities, relations = (
            torch.from_numpy(column).to(table.device, torch.int64)
            for column in (questions.entity, np.where(is_new, 0, questions.relation))
        )
        with evaluating(self._spec.model):
            given = self._spec.triple_scores(table[entities], relations, table[numbers.start : numbers.stop])
        if list(given.shape) != (shape := [len(questions), len(numbers)]):
            problem = f"triple_scores gave shape {list(given.shape)}. It must give {shape}"
            raise InputError(f"{problem}: a score for each question and candidate.")
        scores = given.float().contiguous().cpu().numpy()
        if np.isnan(scores.max(initial=0)):
            raise RunError("the model's triple scores hold NaN. Lower the optimizer's lr, or check the model.")
        loops = self._triples.cannot_answer_itself(questions)
        scores[loops, questions.entity[loops] - numbers.start] = -np.inf
        scores[is_new] = 0
        return scores
