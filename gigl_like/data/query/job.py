"""Writes a plan into a config, as the tables and the task that any job has."""

import re
from pathlib import Path
from typing import Any

from gigl_like.config.compiled_query import COMPILED_FIELDS, EXAMPLES
from gigl_like.config.config import Config
from gigl_like.config.graph_types import EDGE_TYPE_FIELDS, link_task
from gigl_like.config.query.settings import in_query, parsed_query
from gigl_like.data.query.binding import BoundQuery
from gigl_like.data.query.plan import KNOWN_AT, EdgePart, NodePart, Plan


def plan_of(config: Config) -> Plan:
    """For a config whose schema is filled in."""
    schema = {name: table for name, table in config.pb.dataset_config.database.tables.items() if not table.skip}
    with in_query(config):
        return Plan(BoundQuery(parsed_query(config.pb), schema, config.pb.task_metadata.predictive_query.via))


def part_files(plan: Plan, folder: Path) -> list[tuple[NodePart | EdgePart, Path]]:
    """Each is named after its table, for messages."""
    parts = plan.parts
    names = (re.sub(r"\W", "_", part.table, flags=re.ASCII)[:40] for part in parts)
    return [(part, folder / f"{name}-{number}.parquet") for number, (part, name) in enumerate(zip(parts, names))]


def describe_job(config: Config, plan: Plan, folder: Path) -> None:
    """`folder` holds the tables."""
    dataset, bound = config.pb.dataset_config, plan.bound
    for name in COMPILED_FIELDS:
        dataset.ClearField(name)
    for part, file in part_files(plan, folder):
        table: Any
        if isinstance(part, NodePart):
            table = dataset.nodes[part.node_type]
            table.id = part.id
        else:
            table = dataset.edges.add(
                src=part.src.name, dst=part.dst.name, **dict(zip(EDGE_TYPE_FIELDS, part.edge_type))
            )
            if part.is_timeless:
                table.timeless = True
            if part.is_ranked:
                table.sign = ""
        table.uri = str(file)
        if part.time:
            table.time = part.time
        for name, form in part.inputs:
            getattr(table, {"category": "categorical", "text": "text"}.get(form, "features")).append(name)
            if form == "category":
                table.sets[name].separator = bound.schema[part.table].separators.get(name, "")
    if bound.ranked:
        _describe_ranking(config, plan)
        return
    task = config.pb.task_metadata.node_based_task_metadata
    task.supervision_node_types[:], task.labels[:] = [bound.entity], [plan.label]
    task.ClearField("known_at")
    if not bound.query.fills_column:
        dataset.label_tables[bound.entity].uri = str(folder / EXAMPLES)
    if plan.label_known_at or not bound.query.fills_column:
        task.known_at = KNOWN_AT


def _describe_ranking(config: Config, plan: Plan) -> None:
    task, top_k = link_task(config.pb), plan.bound.query.top_k
    task.ClearField("supervision_edge_types")
    task.supervision_edge_types.add(**dict(zip(EDGE_TYPE_FIELDS, plan.edges[-1].edge_type)))
    task.repeats, task.evaluate_as_of = "allow", "split_start"
    config.pb.inferencer_config.top_k = top_k
    config.pb.trainer_config.monitor = config.pb.trainer_config.monitor or f"ndcg@{top_k}"
