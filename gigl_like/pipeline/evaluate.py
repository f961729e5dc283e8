"""Scores a saved model on a split of the tables that the config names now, as one rank runs it."""

import json
from dataclasses import replace

from gigl_like.config.config import Config
from gigl_like.pipeline.outputs.claims import claim_results
from gigl_like.pipeline.outputs.publishing import replacing
from gigl_like.pipeline.setup import trained_examples
from gigl_like.pipeline.setup.for_inference import load_model, meet_with_model, open_saved_job
from gigl_like.pipeline.setup.prepare import graph_of, subsample, with_split
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Host


def evaluate(given: Config, host: Host, split: str) -> None:
    job, name = open_saved_job(given, with_supervision=True), f"evaluation/{split}"
    if job.spec.label_kind == "none":
        raise job.config.error("", "this model reads no labels, so there is nothing to score it against.")
    if given.is_split_default:
        terminal.say("The split is that of the saved model")
    claim_results(job.config, name)
    graph = graph_of(job.config, str(host.device), job.saved, with_supervision=True)
    job = replace(job, config=with_split(job.config, graph))
    trained = trained_examples.of_model(job.saved, job.config, str(host.device))
    ranks, target = meet_with_model(host, graph, job.saved), job.target(graph)
    target.select_examples()
    left_out = 0 if split == "train" else trained_examples.leave_out(trained, target, split)
    subsample(given, graph)
    if not graph.split_size(split):
        raise job.config.error("dataset_config.split", f"the {split} split is empty. Check the split, and the labels.")
    model = load_model(job, target, ranks)
    with replacing(job.config, name, ranks) as folder:
        evaluation = target.write_labelled(model, model.run.eval_source, split, folder)
        metrics = evaluation.metrics | {"count": graph.split_size(split)}
        if left_out:
            metrics["left_out_as_trained"] = left_out
        if ranks.is_first:
            (folder / "metrics.json").write_text(json.dumps(metrics, indent=1) + "\n", encoding="utf-8")
    terminal.table(["", split], metrics.items())
    terminal.say(f"Wrote the metrics, and each prediction beside its label, to {job.config.output_uri}/{name}")
