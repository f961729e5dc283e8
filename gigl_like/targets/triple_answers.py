"""Writes the best answers to a knowledge graph's questions."""

import numpy as np

from gigl_like.config.config import Config
from gigl_like.config.graph_types import triple_task
from gigl_like.data.store.arrays import sorted_distinct
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import unpack
from gigl_like.data.store.triples import KnowledgeGraph, Questions, Triples
from gigl_like.inference.completion import TripleScorer, best_answers
from gigl_like.inference.scores import own_blocks
from gigl_like.inference.writer import PartWriter
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Ranks
from gigl_like.targets.target import Listed
from gigl_like.targets.triple_columns import triple_columns

DEFAULT_TOP_K = 10


def questions_of_tables(triples: KnowledgeGraph, listed: Listed) -> Questions:
    """Each head and relation that a triple has. With `listed`, only those of the listed heads."""
    questions = Questions(*unpack(sorted_distinct(triples.answers.question)))
    is_asked = ~questions.asks_for_head
    if listed:
        heads = np.concatenate([nodes + triples.entities[name].start for name, nodes in listed.items()])
        is_asked &= np.isin(questions.entity, heads)
    return questions[is_asked]


def write_answers(
    config: Config,
    graph: Graph,
    questions: Questions,
    scorer: TripleScorer,
    is_described: np.ndarray,
    k: int,
    ranks: Ranks,
    writer: PartWriter,
) -> int:
    """Returns how many questions were answered."""
    assert graph.triples
    can_answer = is_described[questions.entity] & (questions.relation < 2 * len(graph.schema.relations))
    if not can_answer.all():
        problem = f"{(~can_answer).sum():,} of {len(questions):,} questions get no answers"
        terminal.tip(f"{problem}, since training had no triple of their entity or their relation. Retrain to add them.")
    questions, allows_repeats = questions[can_answer], triple_task(config.pb).repeats == "allow"
    with terminal.progress("Answering", len(questions) // ranks.size) as advance:
        for name, places in graph.triples.by_answer_type(questions).items():
            numbers = graph.triples.entities[name]
            for block in own_blocks(len(places), len(numbers), ranks):
                asked = questions[places[block]]
                best = best_answers(graph, asked, name, scorer, is_described, k, allows_repeats)
                rows, positions = np.nonzero(best.dst >= 0)
                asked, answers = asked[rows], best.dst[rows, positions] + numbers.start
                heads = np.where(asked.asks_for_head, answers, asked.entity)
                tails = np.where(asked.asks_for_head, asked.entity, answers)
                columns = triple_columns(graph, Triples(heads, asked.relation // 2, tails))
                columns |= {"rank": (positions + 1).astype(np.int32), "score": best.scores[rows, positions]}
                if config.pb.inferencer_config.queries.dst:
                    columns["predicted"] = np.where(asked.asks_for_head, "src", "dst")
                writer.write(columns)
                advance(block.stop - block.start)
    return len(questions)
