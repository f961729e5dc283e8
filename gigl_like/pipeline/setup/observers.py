"""Sets up what watches a training run: its trackers and the profiler."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from google.protobuf.json_format import MessageToDict

from gigl_like.config.components import arguments, find_class
from gigl_like.config.config import Config
from gigl_like.config.errors import InputError
from gigl_like.data.store.graph import Graph
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Ranks
from gigl_like.runtime.trackers import GuardedTracker, Tracker, report_failure

_BUILT_IN = {
    "tensorboard": "gigl_like.runtime.tensorboard_tracker.TensorBoard",
    "mlflow": "gigl_like.runtime.mlflow_tracker.Mlflow",
}
_PROFILED_STEPS = 20


def make_trackers(config: Config, ranks: Ranks) -> list[Tracker]:
    """Every rank checks the entries, and only the first makes them."""
    given = config.pb.trainer_config.trackers
    trackers: list[Tracker] = []
    if not any(each.name.lower() == "tensorboard" for each in given):
        entry = given.add(name="tensorboard")
        if folder := config.pb.shared_config.trained_model_metadata.tensorboard_logs_uri:
            entry.args["log_dir"] = str(folder)
    for number, entry in enumerate(given):
        path = f"trainer_config.trackers.{number}"
        tracker_class = find_class(config, f"{path}.name", entry.name, _BUILT_IN, Tracker)
        args = arguments(config, f"{path}.args", entry.args, tracker_class)
        if not ranks.is_first:
            continue
        try:
            trackers.append(GuardedTracker(entry.name, tracker_class(**args)))
        except InputError:
            raise
        except Exception as error:  # A constructor may connect to a service.
            report_failure(entry.name, "start", error)
    return trackers


@contextmanager
def tracking(trackers: Sequence[Tracker], config: Config, graph: Graph) -> Iterator[None]:
    """The model must be saved by the end of the block."""
    saved: list[Path] = []
    with ExitStack() as stack:
        for each in trackers:
            each.start(
                config.output_dir, MessageToDict(config.pb, preserving_proto_field_name=True), graph.statistics()
            )
            stack.callback(lambda tracker: tracker.finish(saved[0] if saved else None), each)
        yield
        saved.append(config.model_dir)


@contextmanager
def profiling(config: Config, ranks: Ranks) -> Iterator[Any]:
    """Yields a profiler that records the first steps, or None."""
    if not config.pb.profiler_config.should_enable_profiler:
        yield None
        return
    folder = Path(config.pb.profiler_config.profiler_log_dir or config.output_dir / "profile")

    def write(profiler: Any) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            profiler.export_chrome_trace(str(folder / f"rank-{ranks.rank}.pt.trace.json"))
        except (OSError, RuntimeError) as error:
            terminal.say(f"The profiler's trace cannot be written to {folder}. The run goes on. {error}", "red")
        else:
            terminal.say(f"Wrote the profiler's trace to {folder}")

    with warnings.catch_warnings(action="ignore"):  # That there is no warm-up, which a short run could not spare.
        schedule = torch.profiler.schedule(wait=0, warmup=0, active=_PROFILED_STEPS, repeat=1)
    with torch.profiler.profile(
        schedule=schedule, on_trace_ready=write, record_shapes=True, acc_events=True
    ) as profiler:
        yield profiler
