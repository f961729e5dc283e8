"""Gives one rank its share of a split's triples, with their candidates and a sample that cannot see them."""

from functools import partial

import numpy as np

from gigl_like.config.graph_types import triple_task
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.data.store.arrays import SPLITS, sorted_distinct
from gigl_like.data.store.links import pair_keys
from gigl_like.data.store.triples import Questions
from gigl_like.sampling import kernels
from gigl_like.sampling.batch.sample import Sample
from gigl_like.sampling.batch.triple_batch import TripleBatch
from gigl_like.sampling.loaders.loaders import EpochLoader, Plan
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.sampling.sampler import sample
from gigl_like.sampling.seeds import derive_seed
from gigl_like.sampling.view import View

_MANY_ENTITIES = 4096


class TripleLoader(EpochLoader):
    """A batch's answers are of one node type.

    Where each of many entities is scored, nearly all the work is in each question's row of scores. The examples of one
    question then stay together, so that an epoch computes that row once.
    """

    def __init__(self, source: BatchSource, split: str, config: GbmlConfig) -> None:
        graph = source.data.graph
        assert graph.triples
        self._triples, triples = graph.triples, graph.triples.splits[split]
        self._questions, self._answers = triples[triples.relation < len(graph.schema.relations)].both_ways()
        self._examples = self._triples.by_answer_type(self._questions)
        self._sizes = {name: -(-len(own) // config.trainer_config.batch_size) for name, own in self._examples.items()}
        self._counts = {  # By answer type, how many examples each entity is in.
            name: np.bincount(np.r_[self._questions.entity[own], self._answers[own]], minlength=len(self._triples.code))
            for name, own in self._examples.items()
        }
        self._num_negatives = triple_task(config).num_uniform_negatives
        self.reads_every_vector = not self._num_negatives and len(self._examples) == 1
        self._question_numbers = None
        scores_many = not self._num_negatives and self._triples.num_codes > _MANY_ENTITIES
        if scores_many and not source.fanouts.used:  # An encoder must see a question's other answers.
            self._question_numbers = np.unique(self._questions.keys, return_inverse=True)[1]
        known = np.flatnonzero(self._triples.known_in <= SPLITS.index(split))
        self._pools = {
            name: known[(known >= numbers.start) & (known < numbers.stop)]
            for name, numbers in self._triples.entities.items()
        }
        super().__init__(source, split, sum(self._sizes.values()))

    def plan(self, epoch: int) -> Plan:
        seed = self._source.seed
        random = np.random.default_rng([seed, epoch])
        batches = [
            (name, rows)
            for name, examples in self._examples.items()
            for rows in np.array_split(self._shuffled(examples, random), self._sizes[name])
        ]
        order = random.permutation(len(batches))

        def load(number: int) -> TripleBatch:
            answer_type, rows = batches[order[number]]
            return self._batch(answer_type, rows, derive_seed(seed, self.split, epoch, number))

        return load

    def _shuffled(self, examples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        if (numbers := self._question_numbers) is None:
            return random.permutation(examples)
        return examples[np.argsort(random.permutation(numbers.max() + 1)[numbers[examples]], kind="stable")]

    def _batch(self, answer_type: str, rows: np.ndarray, seed: int) -> TripleBatch:
        questions, answers, pool = self._questions[rows], self._answers[rows], self._pools[answer_type]
        drawn = pool
        if 0 < self._num_negatives < len(pool):
            drawn = pool[np.random.default_rng(seed % 2**64).choice(len(pool), self._num_negatives, replace=False)]
        entities = sorted_distinct(np.r_[questions.entity, answers, drawn])
        chance_unused = (1 - len(rows) / len(self._examples[answer_type])) ** self._counts[answer_type][entities]
        log_frequency = np.log1p(-chance_unused * (1 - len(drawn) / len(pool)))
        draw = partial(self._sample, questions, answers, entities, seed)
        return TripleBatch(self._source.data, answer_type, questions, answers, entities, log_frequency, seed, draw)

    def _sample(self, questions: Questions, answers: np.ndarray, entities: np.ndarray, seed: int) -> Sample:
        source = self._source
        roots = {
            name: entities[(entities >= numbers.start) & (entities < numbers.stop)] - numbers.start
            for name, numbers in self._triples.entities.items()
        }
        view = self._without(questions.entity, answers) if source.fanouts.used else source.view
        return sample(source.data, source.fanouts, roots, seed, False, view, source.common_time)

    def _without(self, first: np.ndarray, second: np.ndarray) -> View:
        """The view with no edge between these pairs of entities, in either direction."""
        graph, hidden = self._source.data.graph, {}
        src, dst = np.r_[first, second], np.r_[second, first]
        for edge_type, edges in graph.edges.items():
            sources, destinations = (self._triples.entities[end] for end in (edge_type.src, edge_type.dst))
            is_here = (src >= sources.start) & (src < sources.stop)
            is_here &= (dst >= destinations.start) & (dst < destinations.stop)
            keys = sorted_distinct(pair_keys(dst[is_here] - destinations.start, src[is_here] - sources.start))
            places = kernels.find_edges(edges.indptr, edges.source, keys, edges.time is None)
            hidden[edge_type] = (places, kernels.filter_of(keys >> 32))
        return View(graph, self._source.window, hidden)
