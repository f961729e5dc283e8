"""The default settings of knowledge graph completion."""

import math

from gigl_like.config.config import Config
from gigl_like.config.errors import shown_size
from gigl_like.config.graph_types import triple_task
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.schema import FIRST_CODE
from gigl_like.runtime import terminal
from gigl_like.targets.defaults import fill, fill_hops, within

_NEGATIVES = 512
_FEW_ENTITIES = 2048
_SCORE_BYTES = 12  # A score, its softmax and its gradient.


def choose(config: Config, graph: Graph) -> tuple[float, float]:
    """Returns AdamW's rate and decay. They are for an encoder: learned vectors alone do better with Adagrad."""
    model, trainer, task = config.pb.model_config, config.pb.trainer_config, triple_task(config.pb)
    if not model.conv.name and any(features.columns for features in graph.schema.nodes.values()):
        model.conv.name = "sage"
        terminal.say("Conv: sage, since the entities have features")
    if model.conv.name:
        fill(model, hidden_dim=128, dropout=0, norm="layer", residual=True, edge_direction=True)
        fill_hops(config, [10])
    else:
        _refuse_sampling(config)
        fill(model, hidden_dim=256)
        fill_hops(config, [0])
        trainer.optimizer.name = trainer.optimizer.name or "adagrad"
    if trainer.optimizer.name.lower() == "adagrad" and "lr" not in trainer.optimizer.args:
        trainer.optimizer.args["lr"] = 0.1

    examples = 2 * graph.split_size("train")
    fill(task, num_uniform_negatives=_NEGATIVES if _count_entities(graph) > _FEW_ENTITIES else 0)
    task.metric_cutoffs[:] = task.metric_cutoffs or [1, 3, 10]
    fill(trainer, batch_size=within(examples / 40, 16, 512), monitor="mrr")
    steps = math.ceil(examples / trainer.batch_size)
    fill(trainer, num_epochs=within(12_000 / steps, 5, 200))
    fill(trainer, early_stop_patience=within(2000 / (trainer.val_every_num_steps or steps), 3, 30))
    return 0.01, 0.0


def check_memory(config: Config, graph: Graph, memory: int) -> None:
    rows = min(config.pb.trainer_config.batch_size, 2 * graph.split_size("train"))
    columns = min(triple_task(config.pb).num_uniform_negatives or math.inf, _count_entities(graph))
    if (size := rows * columns * _SCORE_BYTES) > memory:
        need = f"a step of {rows:,} examples against {columns:,} entities needs {shown_size(size)} of memory"
        remedy = "Lower batch_size, or set the task's num_uniform_negatives to a few thousand."
        raise config.error("trainer_config.batch_size", f"{need}, and a rank has {shown_size(memory)}. {remedy}")


def _count_entities(graph: Graph) -> int:
    """Those of the training triples, so that no held-out triple changes a setting."""
    assert graph.triples
    return graph.triples.num_codes - FIRST_CODE


def _refuse_sampling(config: Config) -> None:
    sampling = config.pb.dataset_config.sampling
    if any(sampling.num_neighbors) or sampling.by_edge_type:
        problem = "these entities have learned vectors and no encoder, so no neighbours are read."
        raise config.error("dataset_config.sampling", f"{problem} Remove sampling, or name a model_config.conv.")
