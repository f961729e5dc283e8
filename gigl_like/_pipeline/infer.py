"""The inferencer, as one rank runs it."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from gigl_like._batch.batch import Batch
from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._inference.writer import NodeWriter
from gigl_like._ingest.cache import prepared_graph
from gigl_like._pipeline import specs
from gigl_like._pipeline.inference_config import inference_config
from gigl_like._pipeline.model_folder import SavedModel
from gigl_like._pipeline.outputs import INFERENCE_MARKER, claim_inference, output_lock
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Host, Ranks
from gigl_like._runtime.staging import publish, staging
from gigl_like._runtime.tracker import Tracker
from gigl_like._spec import evaluation
from gigl_like._spec.spec import ModelingTaskSpec
from gigl_like._store import statistics
from gigl_like._store.graph import Graph
from gigl_like.nn import Encoder


def infer(given: Config, host: Host) -> None:
    saved = SavedModel.load(given.model_dir)
    config = inference_config(given, saved)
    spec, target = specs.make_spec(config, for_inference=True), config.output_dir / "inference"
    claim_inference(config, target)
    graph = prepared_graph(config, saved.transforms_dir)
    if "splits" not in (found := graph.statistics()):  # Otherwise they are the training graph's.
        statistics.show(found)
    ranks = host.meet()
    with ExitStack() as stack:
        try:
            specs.start(spec, config, graph, ranks, Tracker(None), saved.weights)
        except RuntimeError as error:
            if "state_dict" not in str(error):
                raise
            raise InputError(
                f"{given.model_dir}: the spec no longer builds the model that was saved. Retrain. {error}"
            ) from None
        work = ranks.share(stack.enter_context(staging(config.output_dir)) if ranks.is_first else Path())
        if not all(ranks.gather(work.is_dir())):
            raise config.error(
                "shared_config.output_dir", "every host must see the same output_dir. Use a shared folder."
            )
        written = sum(ranks.gather(_write_nodes(spec, graph, ranks, work / "inference" / "nodes")))
        if ranks.is_first:
            (work / "inference").mkdir(exist_ok=True)
            for marker in ("_SUCCESS", INFERENCE_MARKER):
                (work / "inference" / marker).touch()
            with output_lock(config):
                publish(work / "inference", target)
        ranks.gather("published")
    terminal.say(f"Wrote results for {written:,} nodes to {target}")


def _write_nodes(spec: ModelingTaskSpec, graph: Graph, ranks: Ranks, folder: Path) -> int:
    """Supervised types get what the spec infers. The others get embeddings, if the model has one built-in encoder."""
    encoders = [each for each in spec.model.modules() if isinstance(each, Encoder)]
    names = [name for name in graph.nodes if name in graph.schema.supervised or len(encoders) == 1]
    if skipped := sorted(set(graph.nodes) - set(names)):
        terminal.say(f"No results for {', '.join(skipped)}: the spec's model embeds only the supervised types")
    terminal.say(
        "Inferring layer by layer" if spec._run.exact_encoders(spec.model) else "Inferring from sampled neighbourhoods"
    )
    roots = {name: np.arange(len(graph.nodes[name]), dtype=np.int32) for name in names}
    loader, written = spec._run.inference_loader(roots, lambda: spec.model, None), 0
    with (
        ExitStack() as stack,
        evaluation.evaluating(spec.model),
        terminal.progress("Inferring", len(loader)) as advance,
    ):
        writers = {}
        for name in names:
            metadata = _describe(spec) if name in graph.schema.supervised else {}
            writers[name] = stack.enter_context(
                NodeWriter(graph, name, folder / name / f"part-{ranks.rank:05}.parquet", metadata)
            )
        for batch in loader:
            is_supervised = batch.root_node_type in graph.schema.supervised
            columns = _columns(spec, batch) if is_supervised else {"embedding": encoders[0](batch)}
            writers[batch.root_node_type].write(batch._roots.numpy(), columns)
            written += len(batch)
            advance()
    return written


def _columns(spec: ModelingTaskSpec, batch: Batch) -> dict[str, Any]:
    results = evaluation.infer(spec, batch)
    columns = {} if results.embeddings is None else {"embedding": results.embeddings}
    return columns if results.predictions is None else columns | dict(spec.prediction_columns(results.predictions))


def _describe(spec: ModelingTaskSpec) -> dict[str, Any]:
    """For the Parquet metadata."""
    names, classes = spec.config.label_names, spec.config.classes
    return {"labels": names} | (
        {"classes": classes[0] if len(names) == 1 else classes} if spec._run.labels == "classes" else {}
    )
