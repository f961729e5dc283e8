"""Scores a spec's model on its own loaders. All ranks take part, and all get the same result."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import torch

from gigl_like.config.errors import quote, suggest
from gigl_like.inference.metrics.direction import direction_by_name, direction_by_trial
from gigl_like.run import Run
from gigl_like.runtime import terminal
from gigl_like.sampling.batch.batch import Batch
from gigl_like.targets.record import Evaluation, defined
from gigl_like.tasks.spec import ModelingTaskSpec, overrides
from gigl_like.training.best import Monitor, Score
from gigl_like.training.modes import evaluating

if TYPE_CHECKING:
    from gigl_like.estimators.network.network import Network


class Validation:
    """Attributes:
    monitor: What early stopping goes by. What the config leaves out is settled at the first validation.
    finals: The latest final evaluation of each split.
    """

    def __init__(
        self,
        run: Run,
        spec: ModelingTaskSpec,
        network: "Network",
        log_scores: Callable[[str, Mapping[str, float | None]], None],
    ) -> None:
        self._run, self._spec, self._network, self._log_scores = run, spec, network, log_scores
        self.monitor = Monitor(run.config.pb.trainer_config.monitor, run.config.pb.trainer_config.monitor_mode)
        self.finals: dict[str, Evaluation] = {}
        self._last_monitored = math.nan
        self._trial_value: float | None = None  # What `monitored` gives while the spec's own `score` is tried.
        self._is_logged = True

    def evaluate(self, loader: Iterable[Batch], is_final: bool = True) -> Evaluation:
        run, predicted = self._run, self._network.predict_batches(loader)
        split = getattr(loader, "split", "")
        evaluation = run.target.evaluate(self._network, run.eval_source, split, is_final, predicted)
        if is_final:
            self.finals[split] = evaluation
        return evaluation

    def mean_loss(self, loader: Iterable[Batch]) -> float:
        total, count, ranks = 0.0, 0, self._run.ranks
        # A loss that draws masks or negatives gets the same ones each time, so that its values can be compared.
        with evaluating(self._spec.model), torch.random.fork_rng([ranks.device] if ranks.device.type == "cuda" else []):
            for batch in loader:
                torch.manual_seed(batch._seed + int(batch._rows[0]) & (2**63 - 1))
                if len(batch := self._with_known_classes(batch)):
                    total, count = total + float(self._spec.loss(batch)) * len(batch), count + len(batch)
        totals, counts = zip(*ranks.all_gather_object((total, count)))
        return sum(totals) / sum(counts) if sum(counts) else math.nan

    def _with_known_classes(self, batch: Batch) -> Batch:
        """The model has no output for a class that training lacks, so it has no loss either."""
        if batch.labels is None:
            return batch
        target, source = self._run.target, self._run.source
        batch.labels = labels = target.known_labels(batch.labels)
        if labels.is_floating_point() or labels.dim() > 1 or labels.min() >= 0:
            return batch
        rows = batch._rows[labels.cpu() >= 0].numpy()
        subset = target.batch(source, batch._root_type, rows, None, source.inference_seed, True, batch._exact)
        subset.labels = labels[labels >= 0]
        return subset

    def monitored(self, loader: Iterable[Batch]) -> float:
        """The monitored metric, or NaN. Where the config names none, the spec's first becomes it."""
        if self._trial_value is not None:
            return self._trial_value
        monitor = self.monitor
        metrics = {} if monitor.name == "loss" else self.evaluate(loader, is_final=False).metrics
        monitor.name = monitor.name or next(iter(metrics), "loss")
        if monitor.name == "loss":
            metrics = defined({"loss": self.mean_loss(loader)})
        elif self._run.graph.split_size("val"):
            self.require_monitor(metrics)
        if self._is_logged:
            self._log_scores("val", metrics)
        value = metrics.get(monitor.name)
        self._last_monitored = math.nan if value is None else value
        return self._last_monitored

    def require_monitor(self, metrics: Mapping[str, float | None]) -> None:
        if (name := self.monitor.name) and name not in metrics:
            problem = f"the task has no metric {quote(name)}. {suggest(name, [*metrics, 'loss'])}"
            raise self._run.config.error("trainer_config.monitor", problem)

    def validate(self, loader: Iterable[Batch]) -> Score | None:
        """What early stopping goes by: the spec's `score`, or else the loss. None with no validation rows."""
        if not self._run.graph.split_size("val"):
            return None
        if math.isnan(value := self.score(loader)):
            loss = self.mean_loss(loader)
            return None if math.isnan(loss) else Score("loss", loss, is_higher_better=False, stands_in=True)
        self.monitor.mode = self.monitor.mode or self.direction(loader, value)
        name = "score" if overrides(self._spec, "score") else self.monitor.name
        return Score(name, value, self.monitor.mode == "max")

    def score(self, loader: Iterable[Batch], is_logged: bool = True) -> float:
        self._is_logged = is_logged
        with evaluating(self._spec.model):
            return self._run.ranks.broadcast_object(float(self._spec.score(loader, self._run.ranks.device)))

    def direction(self, loader: Iterable[Batch], value: float) -> str:
        """Whether `score`, which has just given this value, is to be maximised or minimised."""
        if not overrides(self._spec, "score"):
            return self.metric_direction(loader)
        if math.isnan(metric := self._last_monitored):  # It does not call the default. As in GiGL, more is then better.
            is_error = direction_by_name(self.monitor.name) == "min" and value >= 0
            return "min" if is_error else "max"
        # It is made from the monitored metric, so it is tried on a larger one, to see whether it rises or falls.
        self._trial_value = metric + 0.1 * abs(metric) + 0.1
        falls, self._trial_value = self.score(loader) < value, None
        return "max" if (self.metric_direction(loader) == "min") == falls else "min"

    def metric_direction(self, loader: Iterable[Batch]) -> str:
        if direction := direction_by_name(name := self.monitor.name):
            return direction
        evaluation = self.evaluate(loader, is_final=False)
        metrics = partial(self._network.metrics, extras=evaluation.extras)
        if evaluation.scored and (direction := direction_by_trial(metrics, name, *evaluation.scored)):
            better = "higher" if direction == "max" else "lower"
            terminal.say(f"A {better} {name} is better, since right predictions score so. monitor_mode overrides this.")
            return direction
        terminal.tip(f"a higher {name} is taken to be better. If lower is, set trainer_config.monitor_mode: min.")
        return "max"
