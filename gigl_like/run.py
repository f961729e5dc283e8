"""One job on one rank. The pipeline builds it whole, and estimators are fitted to it."""

from dataclasses import dataclass, replace

from gigl_like.config.config import Config
from gigl_like.data.store.graph import Graph
from gigl_like.runtime.ranks import Ranks
from gigl_like.runtime.trackers import Trackers
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.targets.target import Target
from gigl_like.training.checkpoints import Checkpoints


@dataclass(frozen=True)
class Run:
    target: Target
    source: BatchSource  # With the inferencer's settings.
    trackers: Trackers
    checkpoints: Checkpoints | None  # Only training has them.

    @property
    def config(self) -> Config:
        return self.target.config

    @property
    def graph(self) -> Graph:
        return self.target.graph

    @property
    def ranks(self) -> Ranks:
        return self.source.ranks

    def describe_ranks(self) -> str:
        return f"{self.ranks.size} {self.ranks.device.type} {'rank' if self.ranks.size == 1 else 'ranks'}"

    @property
    def training_source(self) -> BatchSource:
        trainer = self.config.pb.trainer_config
        return replace(self.source, loading=trainer.loading, batch_size=trainer.batch_size)

    @property
    def eval_source(self) -> BatchSource:
        trainer = self.config.pb.trainer_config
        size = trainer.eval_batch_size or self.source.batch_size
        if self.target.label_kind == "none":  # A self-supervised loss depends on the size of its batch.
            size = trainer.batch_size
        return replace(self.source, loading=trainer.eval_loading, batch_size=size)
