"""What the inferencer computes, and the folder that each kind of result goes to."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from gigl_like._config.times import iso
from gigl_like._inference.top_k import top_k
from gigl_like._inference.writer import PartWriter, node_columns
from gigl_like._loading.source import BatchSource, LabelKind, Roots
from gigl_like._runtime import terminal
from gigl_like._spec.columns import class_values
from gigl_like._spec.evaluation import evaluating
from gigl_like._spec.link_evaluation import Embeddings, scorer
from gigl_like._spec.results import infer
from gigl_like._spec.spec import ModelingTaskSpec
from gigl_like.nn import Encoder


def write_results(spec: ModelingTaskSpec, folder: Path) -> str:
    """All ranks take part. Returns what was written, in words."""
    run, graph = spec._run, spec._run.source.data.graph
    has_encoder = sum(isinstance(each, Encoder) for each in spec.model.modules()) == 1
    nodes = {name: len(each) for name, each in graph.nodes.items() if has_encoder or name in _supervised(spec)}
    if skipped := sorted(set(graph.nodes) - set(nodes)):
        terminal.say(f"No results for {', '.join(skipped)}: the spec's model embeds only the supervised types")
    examples = {name: len(each.examples.node) for name, each in graph.nodes.items() if each.examples}
    if graph.now is not None:
        terminal.say(f"Roots with no time of their own are seen as of {iso(graph.now)}")
    k = run.config.pb.inferencer_config.top_k
    kept = Embeddings(run.source) if k else None
    source = replace(run.source, loading=run.config.pb.inferencer_config.loading)
    with evaluating(spec.model):
        _write_roots(spec, replace(source, reads_examples=False), _every(nodes), folder / "nodes", kept)
        if examples:
            _write_roots(spec, source, _every(examples), folder / "examples", None)
        if kept:
            _write_top_k(spec, kept.shared(), k, folder / "top_k")
    parts = [f"{sum(nodes.values()):,} nodes"] + [f"{sum(examples.values()):,} examples"] * bool(examples)
    return " and ".join(parts) + f", with each source's top {k}," * bool(k)


def write_labelled(spec: ModelingTaskSpec, split: str, folder: Path) -> None:
    """A split's results, with their labels."""
    _write_roots(spec, spec._run.eval_source, spec._run.source.data.graph.split(split), folder, None, spec._run.labels)


def _every(counts: Mapping[str, int]) -> Roots:
    return {name: np.arange(count, dtype=np.int32) for name, count in counts.items()}


def _supervised(spec: ModelingTaskSpec) -> set[str]:
    schema = spec._run.source.data.graph.schema
    return {*schema.supervised, *(end for kind in schema.links for end in (kind.src, kind.dst))}


def _write_roots(
    spec: ModelingTaskSpec,
    source: BatchSource,
    roots: Roots,
    folder: Path,
    kept: Embeddings | None,
    labels: LabelKind | None = None,
) -> None:
    """Supervised types get what the spec infers. The others get the embeddings of the model's one built-in encoder."""
    graph, supervised = source.data.graph, _supervised(spec)
    encoders = [each for each in spec.model.modules() if isinstance(each, Encoder)]
    is_exact = spec._run.exact_encoders(spec.model, source)
    terminal.say(f"Inferring {folder.name} {'layer by layer' if is_exact else 'from sampled neighbourhoods'}")
    loader = spec._run.inference_loader(source, roots, lambda: spec.model, labels)
    with ExitStack() as stack, terminal.progress("Inferring", len(loader)) as advance:
        writers = {
            name: stack.enter_context(PartWriter(folder / name, source.ranks.rank, _describe(spec, name)))
            for name in roots
        }
        for batch in loader:
            name, columns = batch.root_node_type, {}
            if (truth := batch.root_node_labels) is not None:
                batch.root_node_labels = None
                columns["label"] = (
                    class_values(truth, spec.config.classes, may_be_unknown=True) if labels == "classes" else truth
                )
            if name not in supervised:
                columns["embedding"] = encoders[0](batch)
            else:
                results = infer(spec, batch)
                if results.embeddings is not None:
                    columns["embedding"] = results.embeddings
                if results.predictions is not None:
                    columns |= spec.prediction_columns(results.predictions)
                if kept:
                    kept.add(batch, results.embeddings)
            nodes, times = source.locate(name, batch._rows.numpy())
            writers[name].write(node_columns(graph, name, nodes, times if source.as_of is None else None, columns))
            advance()


def _write_top_k(spec: ModelingTaskSpec, embeddings: Mapping[str, Tensor], k: int, folder: Path) -> None:
    graph, ranks = spec._run.source.data.graph, spec._run.source.ranks
    with PartWriter(folder, ranks.rank, {}) as writer:
        for kind in graph.links:
            if kind.src in embeddings and kind.dst in embeddings:  # A type may have no nodes today.
                created = graph.links[kind].created
                exists = created <= (created.max() if graph.now is None else graph.now)
                for columns in top_k(graph, kind, scorer(spec, kind, embeddings, exists), k, ranks):
                    writer.write(columns)


def _describe(spec: ModelingTaskSpec, name: str) -> dict[str, Any]:
    """For the Parquet metadata."""
    if name not in spec._run.source.data.graph.schema.supervised:
        return {}
    names, classes = spec.config.label_names, spec.config.classes
    return {"labels": names} | (
        {"classes": classes[0] if len(names) == 1 else classes} if spec._run.labels == "classes" else {}
    )
