"""Scores a saved model on a split of the tables that the config names now, as one rank runs it."""

import json
from pathlib import Path

import numpy as np

from gigl_like.config.config import Config
from gigl_like.config.proto.gbml_config_pb2 import TrainerConfig
from gigl_like.data.store.label_problems import refuse_misread_labels
from gigl_like.inference.writer import PartWriter, end_columns
from gigl_like.pipeline.outputs.claims import claim_results
from gigl_like.pipeline.outputs.model_folder import SavedModel
from gigl_like.pipeline.outputs.publishing import replacing
from gigl_like.pipeline.outputs.results import write_labelled
from gigl_like.pipeline.setup import partitions, specs, trained_examples
from gigl_like.pipeline.setup.binding import bind_saved
from gigl_like.pipeline.setup.inference_config import inference_config
from gigl_like.pipeline.setup.prepare import graph_of, subsample
from gigl_like.pipeline.setup.repeats import settle_repeats
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Host
from gigl_like.sampling.loaders.link_loader import LinkLoader
from gigl_like.tasks import evaluation, link_evaluation
from gigl_like.tasks.spec import ModelingTaskSpec


def evaluate(given: Config, host: Host, split: str) -> None:
    saved = SavedModel.of(given)
    config = inference_config(given, saved, with_supervision=True)
    if saved.schema.links and split == "train":
        raise config.error("", "training links are in the graph, so they cannot be ranked. Use --split val or test.")
    if given.is_split_default:
        terminal.say("The split is that of the saved model")
    spec, target = specs.make_spec(config, for_inference=True), f"evaluation/{split}"
    claim_results(config, target)
    graph = graph_of(config, str(host.device), saved, with_supervision=True)
    if spec.label_kind == "none":
        raise config.error("", "this model reads no labels, so there is nothing to score it against.")
    refuse_misread_labels(graph, specs.label_kind(spec, graph.schema))
    trained = trained_examples.of_model(saved, config, str(host.device))
    ranks = partitions.meet(host, graph)
    saved.require_same_on(ranks)
    if graph.links:
        settle_repeats(config, graph)
    left_out = 0 if split == "train" else trained_examples.leave_out(trained, graph, config, split)
    subsample(given, graph)
    for name in ("eval_batch_size", "eval_loading"):
        if given.pb.trainer_config.HasField(name):
            config.pb.trainer_config.MergeFrom(TrainerConfig(**{name: getattr(given.pb.trainer_config, name)}))
    if not graph.split_size(split):
        raise config.error("dataset_config.split", f"the {split} split is empty. Check the split, and the labels.")
    bind_saved(spec, config, graph, ranks, saved)
    partitions.share_out_vectors(spec, is_training=False)
    loader = spec._run.split_loader(split, lambda: spec.model)
    with replacing(config, target, ranks) as folder, evaluation.evaluating(spec.model):
        if isinstance(loader, LinkLoader):
            metrics = _links(spec, loader, folder / "links")
        else:
            metrics = evaluation.measure(spec, loader)
            write_labelled(spec, split, folder)
        found = metrics | {"count": graph.split_size(split)}
        if left_out:
            found["left_out_as_trained"] = left_out
        if ranks.is_first:
            (folder / "metrics.json").write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")
    terminal.table(["", split], found.items())
    terminal.say(f"Wrote the metrics, and each prediction beside its label, to {config.output_uri}/{target}")


def _links(spec: ModelingTaskSpec, loader: LinkLoader, folder: Path) -> evaluation.Metrics:
    ranking, source = link_evaluation.rank(spec, loader.periods, is_final=True), spec._run.source
    with PartWriter(folder, source.ranks.rank, {}) as writer:
        for period, scores, ranks in ranking.links if source.ranks.is_first else ():
            ends = end_columns(source.data.graph, period.link_type, period.pairs.src, period.pairs.dst)
            writer.write(ends | {"score": scores.astype(np.float32), "rank": ranks})
    return evaluation.defined(ranking.metrics)
