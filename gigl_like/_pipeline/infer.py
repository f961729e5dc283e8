"""The inferencer, as one rank runs it."""

from contextlib import ExitStack
from pathlib import Path

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._ingest.cache import prepared_graph
from gigl_like._pipeline import specs
from gigl_like._pipeline.inference_config import inference_config
from gigl_like._pipeline.model_folder import SavedModel
from gigl_like._pipeline.outputs import INFERENCE_MARKER, claim_inference, output_lock
from gigl_like._pipeline.results import write_results
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Host
from gigl_like._runtime.staging import publish, staging
from gigl_like._runtime.tracker import Tracker
from gigl_like._store import statistics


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
        written = write_results(spec, work / "inference")
        if ranks.is_first:
            (work / "inference").mkdir(exist_ok=True)
            for marker in ("_SUCCESS", INFERENCE_MARKER):
                (work / "inference" / marker).touch()
            with output_lock(config):
                publish(work / "inference", target)
        ranks.gather("published")
    terminal.say(f"Wrote results for {written} to {target}")
