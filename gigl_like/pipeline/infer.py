"""The inferencer, as one rank runs it."""

import shutil

from gigl_like.config.config import Config
from gigl_like.data.store import statistics
from gigl_like.inference.skipped import write_skipped
from gigl_like.pipeline.outputs.claims import claim_results
from gigl_like.pipeline.outputs.model_folder import SavedModel
from gigl_like.pipeline.outputs.publishing import replacing
from gigl_like.pipeline.outputs.results import write_results
from gigl_like.pipeline.setup import partitions, specs
from gigl_like.pipeline.setup.binding import bind_saved
from gigl_like.pipeline.setup.broken_feed import refuse_broken_feed
from gigl_like.pipeline.setup.inference_config import inference_config
from gigl_like.pipeline.setup.prepare import graph_of
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Host


def infer(given: Config, host: Host) -> None:
    saved = SavedModel.of(given)
    config = inference_config(given, saved)
    spec, target = specs.make_spec(config, for_inference=True), "inference"
    claim_results(config, target)
    graph = graph_of(config, str(host.device), saved)
    if "splits" not in (found := graph.statistics()):  # Otherwise they are the training graph's.
        statistics.show(found)
    refuse_broken_feed(config, graph)
    listed = {}
    if config.pb.inferencer_config.only_ids:
        from gigl_like.data.ingest.id_lists import listed_ids  # It imports DuckDB, which a cached run can do without.

        listed = listed_ids(config, graph)
    ranks = partitions.meet(host, graph)
    saved.require_same_on(ranks)
    listed = ranks.broadcast_object(listed)  # Each rank read the list on its own, and it may have changed in between.
    bind_saved(spec, config, graph, ranks, saved)
    partitions.share_out_vectors(spec, is_training=False)
    with replacing(config, target, ranks) as folder:
        written = write_results(spec, folder, listed)
        if ranks.is_first:
            write_skipped(graph, folder)
            shutil.copyfile(graph.folder / "dataset.json", folder / "dataset.json")
    terminal.say(f"Wrote results for {written} to {config.output_uri}/{target}")
