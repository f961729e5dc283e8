"""What the inferencer computes, and the folder that each kind of result goes to."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from gigl_like.config.graph_types import GRAPHS, EdgeType, RootType, link_task
from gigl_like.config.times import iso
from gigl_like.data.store.graph import Graph
from gigl_like.inference.class_values import class_values
from gigl_like.inference.top_k import top_k
from gigl_like.inference.writer import PartWriter, root_columns
from gigl_like.nn import Encoder
from gigl_like.runtime import terminal
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.source import BatchSource, LabelKind, Roots
from gigl_like.tasks.evaluation import evaluating
from gigl_like.tasks.link_evaluation import Embeddings, scorer
from gigl_like.tasks.results import infer
from gigl_like.tasks.spec import ModelingTaskSpec


def write_results(spec: ModelingTaskSpec, folder: Path, listed: Mapping[str, np.ndarray]) -> str:
    """All ranks take part. If any are `listed`, only those are written. Returns what was written, in words."""
    run, graph, settings = spec._run, spec._run.source.data.graph, spec._run.config.pb.inferencer_config
    nodes, examples = _roots(spec)
    if listed:
        nodes, examples = {name: listed[name] for name in listed if name in nodes}, _limited(graph, examples, listed)
    if graph.now is not None:
        terminal.say(f"Roots with no time of their own are seen as of {iso(graph.now)}")
    kept, source = Embeddings(run) if settings.top_k else None, replace(run.source, loading=settings.loading)
    with evaluating(spec.model):
        if nodes:
            _write_roots(spec, replace(source, reads_examples=False), nodes, folder, "nodes", None if listed else kept)
        if examples:
            _write_roots(spec, source, examples, folder, "examples", None)
        if kept:
            embeddings = embed_catalogue(spec, source, listed) if listed else kept.shared()
            _write_top_k(spec, embeddings, settings.top_k, folder / "top_k", listed)
    noun = "graphs" if graph.members else "edges" if graph.labelled_edges else "examples"
    parts = [
        f"{sum(map(len, roots.values())):,} {name}" for roots, name in ((nodes, "nodes"), (examples, noun)) if roots
    ]
    return " and ".join(parts) + f", with each source's top {settings.top_k}," * bool(kept)


def write_labelled(spec: ModelingTaskSpec, split: str, folder: Path) -> None:
    """A split's results, with their labels."""
    run = spec._run
    _write_roots(spec, run.eval_source, run.source.data.graph.split(split), folder, "nodes", None, run.labels)


def result_columns(spec: ModelingTaskSpec, batch: Batch) -> dict[str, Any]:
    """What the spec infers. Nodes that it does not supervise get the embeddings of the model's built-in encoder."""
    if batch._root_type not in _supervised(spec):
        return {"embedding": _encoders(spec)[0](batch)}
    results = infer(spec, batch)
    found = {} if results.embeddings is None else {"embedding": results.embeddings}
    return found if results.predictions is None else found | dict(spec.prediction_columns(results.predictions))


def result_types(spec: ModelingTaskSpec) -> list[str]:
    """The node types that get results."""
    return [
        name for name in spec._run.source.data.graph.nodes if len(_encoders(spec)) == 1 or name in _supervised(spec)
    ]


def _roots(spec: ModelingTaskSpec) -> tuple[Roots, Roots]:
    """All the nodes that get results, and all the other examples."""
    graph = spec._run.source.data.graph
    if graph.graphs is not None:
        return {}, {GRAPHS: np.arange(len(graph.graphs), dtype=np.int32)}
    nodes: dict[RootType, int] = {name: len(graph.nodes[name]) for name in result_types(spec)}
    if skipped := sorted(name for name in graph.nodes if name not in nodes):
        terminal.say(f"No results for {', '.join(skipped)}: the spec's model embeds only the supervised types")
    examples: dict[RootType, int] = {
        name: len(each.examples.node) for name, each in graph.nodes.items() if each.examples
    }
    examples |= {kind: len(each.row) for kind, each in graph.labelled_edges.items()}
    return _every(nodes), _every(examples)


def _limited(graph: Graph, examples: Roots, listed: Mapping[str, np.ndarray]) -> Roots:
    found: dict[RootType, np.ndarray] = {}
    for kind, rows in examples.items():
        if isinstance(kind, EdgeType):
            pairs = graph.labelled_edges[kind].pairs
            found[kind] = rows[
                np.isin(pairs.src, listed.get(kind.src, ())) | np.isin(pairs.dst, listed.get(kind.dst, ()))
            ]
        elif kind in listed:
            found[kind] = (
                listed[kind] if kind == GRAPHS else rows[np.isin(graph.nodes[kind].locate(rows)[0], listed[kind])]
            )
    return found


def _every(counts: Mapping[RootType, int]) -> Roots:
    return {name: np.arange(count, dtype=np.int32) for name, count in counts.items()}


def _encoders(spec: ModelingTaskSpec) -> list[Encoder]:
    return [each for each in spec.model.modules() if isinstance(each, Encoder)]


def _supervised(spec: ModelingTaskSpec) -> set[RootType]:
    schema = spec._run.source.data.graph.schema
    ends = (end for kind in schema.links for end in (kind.src, kind.dst))
    return {*schema.supervised, *schema.labelled_edges, *ends, GRAPHS}


def _write_roots(
    spec: ModelingTaskSpec,
    source: BatchSource,
    roots: Roots,
    folder: Path,
    for_nodes: str,
    kept: Embeddings | None,
    labels: LabelKind | None = None,
) -> None:
    """Edges go to `folder/edges`, graphs to `folder/graphs`, and nodes to a folder for each type in `for_nodes`."""
    places = {
        kind: Path("edges" if isinstance(kind, EdgeType) else "graphs" if kind == GRAPHS else f"{for_nodes}/{kind}")
        for kind in roots
    }
    how = "layer by layer" if spec._run.exact_encoders(spec.model, source) else "from sampled neighbourhoods"
    terminal.say("Inferring graphs" if GRAPHS in roots else f"Inferring {next(iter(places.values())).parts[0]} {how}")
    loader = spec._run.inference_loader(source, roots, lambda: spec.model, labels)
    with ExitStack() as stack, terminal.progress("Inferring", len(loader)) as advance:
        writers = {
            place: stack.enter_context(PartWriter(folder / place, source.ranks.rank, _describe(spec, kind)))
            for place, kind in {place: kind for kind, place in places.items()}.items()
        }
        for batch in loader:
            columns, truth, batch.labels = {}, batch.labels, None
            if truth is not None:
                columns["label"] = (
                    class_values(truth, spec.config.classes, may_be_unknown=True) if labels == "classes" else truth
                )
            columns |= result_columns(spec, batch)
            if kept and batch._root_type in _supervised(spec):
                kept.add(batch, columns.get("embedding"))
            writers[places[batch._root_type]].write(
                root_columns(source, batch._root_type, batch._rows.numpy(), columns)
            )
            advance()


def embed_catalogue(spec: ModelingTaskSpec, source: BatchSource, more: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    """Every destination of a link task, and these nodes too. All ranks take part."""
    graph, found = source.data.graph, Embeddings(spec._run)
    roots: dict[RootType, np.ndarray] = {kind.src: more[kind.src] for kind in graph.links if kind.src in more}
    roots |= _every({kind.dst: len(graph.nodes[kind.dst]) for kind in graph.links})
    for batch in spec._run.inference_loader(source, roots, lambda: spec.model, None):
        found.add(batch, infer(spec, batch).embeddings)
    return found.shared()


def present_destinations(graph: Graph, kind: EdgeType) -> np.ndarray:
    """A catalogue may list what is yet to come."""
    created = graph.links[kind].created
    return created <= (created.max() if graph.now is None else graph.now)


def _write_top_k(
    spec: ModelingTaskSpec, embeddings: Mapping[str, Tensor], k: int, folder: Path, listed: Mapping[str, np.ndarray]
) -> None:
    graph, ranks = spec._run.source.data.graph, spec._run.source.ranks
    allows_repeats = link_task(spec._run.config.pb).repeats == "allow"
    with PartWriter(folder, ranks.rank, {}) as writer:
        for kind in graph.links:
            # A type may have no nodes today.
            if kind.src in embeddings and kind.dst in embeddings and (kind.src in listed or not listed):
                sources = listed[kind.src] if listed else np.arange(len(graph.nodes[kind.src]))
                scores = scorer(spec, kind, embeddings, present_destinations(graph, kind))
                for columns in top_k(graph, kind, sources, scores, k, allows_repeats, ranks):
                    writer.write(columns)


def _describe(spec: ModelingTaskSpec, kind: RootType) -> dict[str, Any]:
    """For the Parquet metadata."""
    if kind not in _supervised(spec) or not spec.config.label_names or spec._run.labels == "none":
        return {}
    names, classes = spec.config.label_names, spec.config.classes
    return {"labels": names} | (
        {"classes": classes[0] if len(names) == 1 else classes} if spec._run.labels == "classes" else {}
    )
