"""The baseline of a knowledge graph."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from torch import Tensor

from gigl_like.data.store.triples import Questions
from gigl_like.estimators.run_estimator import RunEstimator
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.targets.model import TriplePredictions


class RelationPopularity(RunEstimator):
    """An entity's score is how often it answers the relation in training, whatever the other end."""

    def predict_triples(self, source: BatchSource, embeddings: Mapping[str, Tensor] | None = None) -> TriplePredictions:
        triples = self.run.graph.triples
        assert triples
        trained, answers = triples.splits["train"].both_ways()
        shape = 2 * len(triples.relations), len(triples.code)
        counts = sparse.csr_array((np.ones(len(answers), np.float32), (trained.relation, answers)), shape)
        by_type = {name: counts[:, numbers.start : numbers.stop] for name, numbers in triples.entities.items()}

        def scorer(questions: Questions, answer_type: str) -> np.ndarray:
            return by_type[answer_type][questions.relation].toarray()

        return TriplePredictions(scorer)
