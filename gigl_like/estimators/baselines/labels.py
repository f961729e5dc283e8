"""Baselines for labels: the training labels' majority or mean, and a small network on an example's own features."""

import itertools

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.config.graph_types import RootType, label_task
from gigl_like.inference.metrics import label as label_metrics
from gigl_like.nn.by_type import ByType
from gigl_like.nn.inputs import Input
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.tasks.run import Run
from gigl_like.training.best import BestModel, Score

_WIDTH, _BATCH, _MAX_STEPS, _STEPS_A_CHECK, _PATIENCE, _CHECKED_ROWS = 64, 512, 1000, 10, 5, 2048


def label_baselines(run: Run) -> dict[str, dict[str, float]]:
    graph, targets = run.source.data.graph, _Targets(run)
    test = graph.split("test")
    constant = targets.constant().expand(graph.split_size("test"), -1, -1)
    found = {"majority_class" if targets.are_classes else "mean": targets.metrics(constant)}
    features = map(graph.schema.root_features, test)
    if all((each.dense_dim or each.coded) and not (each.identity or each.is_text_tuned) for each in features):
        with torch.random.fork_rng([]):
            torch.manual_seed(run.source.seed)
            model = _fit(_OwnFeatures(run, targets.shape), targets)
        with torch.no_grad():
            parts = [
                model(name, part) for name, rows in test.items() for part in np.array_split(rows, len(rows) // 4096 + 1)
            ]
        found["no_graph"] = targets.metrics(torch.cat(parts))
    return found


class _Targets:
    """Outputs are [rows, labels, classes] of logits, or [rows, labels, 1] of standardised numbers."""

    def __init__(self, run: Run) -> None:
        self.graph, self.are_classes, self._config = run.source.data.graph, run.labels == "classes", run.config.pb
        self._labels = labels = self.graph.schema.labels
        self._sizes = torch.tensor([len(label.classes) if self.are_classes else 1 for label in labels])
        self.shape = (len(labels), int(self._sizes.max()))
        self._mean, self._std = torch.tensor([[label.mean, label.std or 1] for label in labels]).T

    def of(self, name: RootType, rows: np.ndarray) -> Tensor:
        labels = self.graph.labels[name]
        return torch.from_numpy(labels.classes[rows].astype(np.int64) if self.are_classes else labels.numbers[rows])

    def constant(self) -> Tensor:
        if not self.are_classes:
            return torch.zeros(1, *self.shape)
        counts = [column[column >= 0].bincount(minlength=self.shape[1]) for column in self._of_split("train").T]
        return torch.stack(counts).log()[None]

    def loss(self, outputs: Tensor, labels: Tensor) -> Tensor:
        if self.are_classes:
            known = labels.masked_fill(labels >= self._sizes, -1)
            return F.cross_entropy(
                self._logits(outputs).transpose(1, 2), known, ignore_index=-1, reduction="none"
            ).mean()
        return ((outputs[..., 0] - ((labels - self._mean) / self._std).nan_to_num()) * ~labels.isnan()).square().mean()

    def metrics(self, outputs: Tensor) -> dict[str, float]:
        labels = self._of_split("test").numpy()
        if not self.are_classes:
            predicted = (outputs[..., 0] * self._std + self._mean).numpy()
            return label_metrics.regression(predicted, labels, [label.std for label in self._labels])
        positives = [label.positive if len(label.classes) == 2 else None for label in self._labels]
        precision = label_task(self._config).min_precision
        is_asked = self._config.trainer_config.monitor in label_metrics.RANKING
        return label_metrics.classification(
            self._logits(outputs).softmax(dim=2).numpy(), labels, positives, precision, is_asked
        )

    def _of_split(self, split: str) -> Tensor:
        return torch.cat([self.of(name, rows) for name, rows in self.graph.split(split).items()])

    def _logits(self, outputs: Tensor) -> Tensor:
        return outputs.masked_fill(torch.arange(self.shape[1]) >= self._sizes[:, None], -torch.inf)


class _OwnFeatures(nn.Module):
    def __init__(self, run: Run, shape: tuple[int, int]) -> None:
        super().__init__()
        graph = run.source.data.graph
        self._data, self._shape = GraphTensors(graph, torch.device("cpu")), shape
        inputs = {name: Input(graph.schema, name, 0, 8) for name in graph.labels}
        self.inputs = ByType(inputs)
        self.first = ByType({name: nn.Linear(each.dim, _WIDTH) for name, each in inputs.items()})
        self.rest = nn.Sequential(nn.ReLU(), nn.Dropout(0.2), nn.Linear(_WIDTH, shape[0] * shape[1]))

    def forward(self, name: RootType, rows: np.ndarray) -> Tensor:
        attributes, places = self._data.graph.own_attributes(name, rows)
        own = torch.tensor(places)
        x = self.inputs[name](self._data, attributes, own, self._data.take(attributes.dense, own))
        return self.rest(self.first[name](x)).view(len(rows), *self._shape)


def _fit(model: _OwnFeatures, targets: _Targets) -> _OwnFeatures:
    """Keeps the weights with the least validation loss, or the last if there is no validation."""
    train = [(name, rows) for name, rows in targets.graph.split("train").items() if len(rows)]
    val = [
        (name, rows[:: len(rows) // _CHECKED_ROWS + 1])
        for name, rows in targets.graph.split("val").items()
        if len(rows)
    ]
    optimizer = torch.optim.AdamW(model.parameters(), 0.01, fused=True)
    best = BestModel(model, _PATIENCE if val else 0)
    for step, (name, rows) in zip(range(1, _MAX_STEPS + 1), itertools.cycle(train)):
        rows = rows if len(rows) <= _BATCH else rows[torch.randint(len(rows), (_BATCH,)).numpy()]
        targets.loss(model.train()(name, rows), targets.of(name, rows)).backward()
        optimizer.step()
        optimizer.zero_grad()
        if val and step % _STEPS_A_CHECK == 0:
            with torch.no_grad():
                loss = sum(float(targets.loss(model.eval()(*each), targets.of(*each))) for each in val)
            if best.update(step // _STEPS_A_CHECK, Score("loss", loss, is_higher_better=False)):
                break
    best.restore()
    return model.eval()
