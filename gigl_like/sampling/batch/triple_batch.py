"""The batch that a knowledge graph task's `loss` receives."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gigl_like.data.store.triples import Questions
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.sample import Sample
from gigl_like.sampling.batch.tensors import GraphTensors


class TripleBatch(Batch):
    """Some examples, each a question with one of its answers, and the candidates that they share.

    A triple gives two examples: one asks for its tail, and one for its head. Examples with the same question share it.
    The model embeds the batch's entities in one table, which has those of the questions and the candidates.

    Attributes:
        entity_indices: int64 [questions]: the row of each question's entity in that table.
        relations: int64 [questions]: 2r asks for a tail of relation r of `config.relations`, and 2r + 1 for a head.
        candidates: The candidates' rows in that table, as a slice.
        log_frequency: float32 [candidates]: the log of each one's chance of being in a batch, to subtract from logits.
        questions: int64 [examples]: each example's place among the questions.
        positives: int64 [examples]: each example's answer, as a place among the candidates.
        loops: int64 [2, any]: the places of questions and of candidates that are those questions' own entities, where
            the relation never joins an entity to itself. They are left out of the softmax.
    """

    def __init__(
        self,
        data: GraphTensors,
        answer_type: str,
        questions: Questions,
        answers: np.ndarray,
        entities: np.ndarray,
        log_frequency: np.ndarray,
        seed: int,
        draw: Callable[[], Sample],
    ) -> None:
        """`questions` has an entry for each example. `entities` are ascending, and `log_frequency` is by entity."""
        super().__init__(data, answer_type, torch.from_numpy(answers), None, seed, draw, None, {})
        assert data.graph.triples
        numbers = data.graph.triples.entities[answer_type]
        self._entities = entities
        self.candidates = slice(*entities.searchsorted([numbers.start, numbers.stop]).tolist())
        _, first, places = np.unique(questions.keys, return_index=True, return_inverse=True)

        def send(array: np.ndarray, dtype: type = np.int64) -> Tensor:
            return data.send(torch.from_numpy(array.astype(dtype, copy=False)))

        distinct = questions[first]
        rows, excluded = entities.searchsorted(distinct.entity), data.graph.triples.cannot_answer_itself(distinct)
        self.entity_indices, self.relations = send(rows), send(distinct.relation)
        self.loops = send(np.stack([excluded, rows[excluded] - self.candidates.start]))
        self.log_frequency = send(log_frequency[self.candidates], np.float32)
        self.questions, self.positives = send(places), send(entities[self.candidates].searchsorted(answers))
