"""Records the first steps of training with torch's profiler."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from gigl_like.config.config import Config
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Ranks

_PROFILED_STEPS = 20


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
