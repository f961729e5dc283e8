"""The training loop that every spec shares, unless it writes its own."""

import math
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.distributed.algorithms.join import Join

from gigl_like._config.errors import RunError
from gigl_like._loading.link_loader import LinkLoader
from gigl_like._loading.loaders import TrainingLoader
from gigl_like._proto.gbml_config_pb2 import TrainerConfig
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Ranks
from gigl_like._runtime.tracker import Tracker
from gigl_like._sampling.seeds import derive_seed
from gigl_like._training.best import BestModel, Score
from gigl_like._training.gradient import Gradient, tensor_float
from gigl_like._training.sparse_rows import sparse_tables
from gigl_like._training.step_sync import StepSync

_SECONDS_BETWEEN_LINES = 5
# A node task steps a smaller table whole. That costs little, and decay then reaches the vectors that few labels touch.
_LARGE_TABLE = 1 << 22


def fit(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    loader: TrainingLoader | LinkLoader,
    gradient: Gradient,
    validate: Callable[[], Score | None],
    settings: TrainerConfig,
    ranks: Ranks,
    tracker: Tracker,
    profiler: Any = None,
) -> None:
    """Leaves the best weights in the model. `validate` gives the same score on every rank."""
    best = BestModel(model, settings.early_stop_patience)
    said_at, note, least = -math.inf, "", 0 if isinstance(loader, LinkLoader) else _LARGE_TABLE
    with (
        sparse_tables(model, optimizer, least if gradient.can_be_sparse else math.inf) as tables,
        terminal.progress("Training", settings.num_epochs * len(loader)) as advance,
    ):
        sync = StepSync(model, optimizer, tables, ranks)
        for epoch in range(1, settings.num_epochs + 1):
            model.train()
            torch.manual_seed(derive_seed(settings.seed, epoch, ranks.rank))
            total, count = torch.zeros((), dtype=torch.float64, device=ranks.device), 0
            with Join([sync], enable=ranks.size > 1), tensor_float(ranks.device):
                for batch in loader:
                    total.add_(gradient(batch), alpha=len(batch))
                    count += len(batch)
                    sync.step(len(batch))
                    advance(note=note)
                    if profiler:
                        profiler.step()
            mean_loss = mean_of_ranks(float(total), count, ranks)
            if not math.isfinite(mean_loss):
                raise RunError(
                    f"the training loss is {mean_loss} in epoch {epoch}. Lower the optimizer's lr, or check the loss."
                )
            tracker.log("train", {"loss": mean_loss}, epoch)
            score = validate()
            should_stop = best.update(epoch, score)
            note = f"Epoch {epoch}: loss {mean_loss:.4f}" + (f", val {score.name} {score.value:.4f}" if score else "")
            if should_stop or epoch == settings.num_epochs or time.monotonic() - said_at > _SECONDS_BETWEEN_LINES:
                terminal.say(note)
                said_at = time.monotonic()
            if should_stop:
                break
    best.restore()
    if best.score:
        terminal.say(f"Keeping epoch {best.epoch} of {epoch}, with val {best.score.name} {best.score.value:.4f}")


def mean_of_ranks(total: float, count: int, ranks: Ranks) -> float:
    totals, counts = zip(*ranks.gather((total, count)))
    return sum(totals) / sum(counts) if sum(counts) else math.nan
