"""Scores a spec's model on a split. All ranks take part, each row counts once, and all ranks get the same result."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from gigl_like.config.errors import quote, suggest
from gigl_like.inference.metrics.direction import direction_by_name, direction_by_trial
from gigl_like.runtime import terminal
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.link_loader import LinkLoader
from gigl_like.sampling.loaders.loaders import InferenceLoader
from gigl_like.tasks import link_evaluation
from gigl_like.tasks.record import Recorder, recorded_split
from gigl_like.tasks.results import infer
from gigl_like.training.best import Score

if TYPE_CHECKING:
    from gigl_like.tasks.spec import ModelingTaskSpec

Metrics = dict[str, float | None]
_TRIAL_LINKS = 200  # Half are negatives.


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes:
            module.training = mode


def measure(spec: "ModelingTaskSpec", loader: Iterable[Batch], is_final: bool = True) -> Metrics:
    """Empty if there are no rows or no predictions. A final pass leaves its record on the run."""
    if isinstance(loader, LinkLoader):
        if loader.split == "train":
            raise ValueError("training links are in the graph, so they cannot be ranked. Score val or test")
        with evaluating(spec.model):
            return defined(link_evaluation.rank(spec, loader.periods, is_final).metrics) if loader.periods else {}
    recorder = _recorder(spec, loader) if is_final else None
    whole = _predictions_and_labels(spec, loader, recorder)
    if recorder:  # First, since a spec's metrics may change their arguments.
        spec._run.record = recorder.finish(spec._run.source.ranks, whole, spec.metrics)
    return defined(spec.metrics(*whole)) if whole else {}


def _predictions_and_labels(
    spec: "ModelingTaskSpec", loader: Iterable[Batch], recorder: Recorder | None = None
) -> list[Tensor]:
    """Those of all ranks. The list is empty if there are none."""
    own: list[tuple[Tensor, Tensor]] = []
    with evaluating(spec.model):
        for batch in loader:
            # Without its labels, as the inferencer gives it.
            labels, batch.labels = batch.labels, None
            results = infer(spec, batch)
            if results.predictions is not None and labels is not None:
                own.append((results.predictions.cpu().clone(), labels.cpu()))
            if recorder:
                recorder.add(batch, results.embeddings)
    # Batches were dealt to the ranks in turn. Put them back in order.
    turns = itertools.zip_longest(*spec._run.source.ranks.all_gather_object(own))
    batches = [batch for turn in turns for batch in turn if batch]
    return [torch.cat(part) for part in zip(*batches)]


def _recorder(spec: "ModelingTaskSpec", loader: Iterable[Batch]) -> Recorder | None:
    """For a pass over the split that the report shows."""
    graph = spec._run.source.data.graph
    roots = graph.split(split := recorded_split(graph))
    if not isinstance(loader, InferenceLoader) or not loader.num_batches:
        return None
    return Recorder(split, roots) if all(loader._roots.get(kind) is rows for kind, rows in roots.items()) else None


def defined(values: Mapping[str, Any]) -> Metrics:
    """As plain numbers, with None for those that are undefined."""
    return {
        name: float(value) if value is not None and math.isfinite(value) else None for name, value in values.items()
    }


def mean_loss(spec: "ModelingTaskSpec", loader: Iterable[Batch]) -> float:
    total, count = 0.0, 0
    device = spec._run.source.ranks.device
    # A loss that draws masks or negatives gets the same ones each time, so that its values can be compared.
    with evaluating(spec.model), torch.random.fork_rng([device] * (device.type == "cuda")):
        for batch in loader:
            torch.manual_seed(batch._seed + int(batch._rows[0]) & (2**63 - 1))
            if spec._run.labels == "classes" and (labels := batch.labels) is not None:
                # The model has no output for a class that training lacks, so it has no loss either.
                sizes = labels.new_tensor([len(classes) or 1 for classes in spec.config.classes])
                batch.labels = labels = labels.masked_fill(labels >= sizes, -1)
                if labels.dim() == 1 and labels.min() < 0:
                    batch = spec._run.source.subset(batch, labels >= 0)
            if len(batch):
                total, count = total + float(spec.loss(batch)) * len(batch), count + len(batch)
    totals, counts = zip(*spec._run.source.ranks.all_gather_object((total, count)))
    return sum(totals) / sum(counts) if sum(counts) else math.nan


def monitored(spec: "ModelingTaskSpec", loader: Iterable[Batch]) -> float:
    """The monitored metric. Where the config names none, the spec's first becomes it."""
    run = spec._run
    settings = run.config.pb.trainer_config
    found = {} if settings.monitor == "loss" else measure(spec, loader, is_final=False)
    settings.monitor = settings.monitor or next(iter(found), "loss")
    if settings.monitor == "loss":
        found = defined({"loss": mean_loss(spec, loader)})
    elif settings.monitor not in found and run.source.data.graph.split_size("val"):
        problem = f"the task has no metric {quote(settings.monitor)}. {suggest(settings.monitor, [*found, 'loss'])}"
        raise run.config.error("trainer_config.monitor", problem)
    run.log_scores("val", found)
    value = found.get(settings.monitor)
    return math.nan if value is None else value


def validate(spec: "ModelingTaskSpec", loader: Iterable[Batch]) -> Score | None:
    """What early stopping goes by: the spec's `score`, or else the loss. None with no validation rows."""
    run = spec._run
    settings, ranks = run.config.pb.trainer_config, run.source.ranks
    if not run.source.data.graph.split_size("val"):
        return None
    with evaluating(spec.model):
        value = ranks.broadcast_object(float(spec.score(loader, ranks.device)))
    if math.isnan(value):
        loss = mean_loss(spec, loader)
        return None if math.isnan(loss) else Score("loss", loss, is_higher_better=False, stands_in=True)
    name = settings.monitor or "score"
    settings.monitor_mode = settings.monitor_mode or _direction(spec, loader, name)
    return Score(name, value, settings.monitor_mode == "max")


def _direction(spec: "ModelingTaskSpec", loader: Iterable[Batch], name: str) -> str:
    if direction := direction_by_name(name):
        return direction
    if name == "score":  # A spec's own `score` is higher for a better model, as in GiGL.
        return "max"
    if isinstance(loader, LinkLoader):
        whole = [torch.zeros(_TRIAL_LINKS), torch.arange(_TRIAL_LINKS) % 2]
    else:
        whole = _predictions_and_labels(spec, loader)
    if whole and (direction := direction_by_trial(spec.metrics, name, *whole)):
        better = "higher" if direction == "max" else "lower"
        terminal.say(f"A {better} {name} is better, since right predictions score so. monitor_mode overrides this.")
        return direction
    terminal.tip(f"a higher {name} is taken to be better. If lower is, set trainer_config.monitor_mode: min.")
    return "max"
