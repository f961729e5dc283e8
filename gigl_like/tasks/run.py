"""What the pipeline lends a spec for one run: its data, its ranks and its trackers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from torch import nn

from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.config.graph_types import link_task
from gigl_like.config.times import split_instants
from gigl_like.data.store.arrays import SPLITS
from gigl_like.inference.layerwise import Layerwise, can_run_layerwise
from gigl_like.inference.tables import Space
from gigl_like.nn import Encoder
from gigl_like.runtime.trackers import Trackers
from gigl_like.sampling.batch.batch import ExactEmbeddings
from gigl_like.sampling.loaders.link_loader import LinkLoader
from gigl_like.sampling.loaders.loaders import InferenceLoader, TrainingLoader
from gigl_like.sampling.loaders.periods import Period, held_out_periods, training_periods
from gigl_like.sampling.loaders.source import BatchSource, LabelKind, Roots
from gigl_like.tasks.record import Record
from gigl_like.training.checkpoints import Checkpoints


@dataclass
class Run:
    config: Config
    source: BatchSource
    trackers: Trackers
    labels: LabelKind
    checkpoints: Checkpoints | None = None  # Only the trainer has them.
    warnings: list[str] = field(default_factory=list)  # Of features that give a label away.
    record: Record | None = None  # Of the last final evaluation, for the report.
    _training: TrainingLoader | LinkLoader | None = field(default=None, init=False)

    def log_scores(self, split: str, scores: Mapping[str, float | None]) -> None:
        self.trackers.log(split, scores, self.trackers.position or (self._training.epoch if self._training else 0))

    @property
    def eval_source(self) -> BatchSource:
        return replace(self.source, loading=self.config.pb.trainer_config.eval_loading)

    @property
    def eval_batch_size(self) -> int:
        return self.config.pb.trainer_config.eval_batch_size or self.config.pb.inferencer_config.inference_batch_size

    def training_loader(self) -> TrainingLoader | LinkLoader:
        """Always the same one, so that asking again does not repeat an epoch's order."""
        graph, config = self.source.data.graph, self.config.pb
        source = replace(self.source, loading=config.trainer_config.loading)
        if self._training is None and graph.links:
            self._training = LinkLoader(
                source, "train", training_periods(graph, link_task(config).num_snapshots), config
            )
        elif self._training is None:
            self._training = TrainingLoader(source, graph.split("train"), config.trainer_config.batch_size, self.labels)
            self._training.accumulation_steps = config.trainer_config.accumulation_steps
        return self._training

    def split_loader(self, split: str, model: Callable[[], nn.Module]) -> InferenceLoader | LinkLoader:
        if split not in SPLITS:
            raise ValueError(f"there is no split {quote(split)}. {suggest(split, SPLITS)}")
        if self.source.data.graph.links:
            return LinkLoader(self.eval_source, split, self.held_out_periods(split), self.config.pb)
        return self.inference_loader(
            self.eval_source, self.source.data.graph.split(split), model, self.labels, self.eval_batch_size
        )

    def held_out_periods(self, split: str) -> list[Period]:
        starts = dict(zip(SPLITS[1:], split_instants(self.config) or ()))
        return held_out_periods(self.source.data.graph, split, starts.get(split))

    def inference_loader(
        self,
        source: BatchSource,
        roots: Roots,
        model: Callable[[], nn.Module],
        labels: LabelKind | None,
        batch_size: int = 0,
    ) -> InferenceLoader:
        plan = cache(lambda: Layerwise(source, source.nodes_of(roots), Space(self.config)))

        def embed() -> ExactEmbeddings:
            return {
                each: plan().embed(each, number)
                for number, each in enumerate(self.exact_encoders(model(), source))
                if not each.training
            }

        return InferenceLoader(
            source, roots, batch_size or self.config.pb.inferencer_config.inference_batch_size, labels, embed
        )

    def exact_encoders(self, model: nn.Module, source: BatchSource) -> list[Encoder]:
        """Those of the model's encoders that run layer by layer. Raises InputError if `mode` asks for more."""
        if source.data.graph.members:  # Small graphs are read whole.
            return []
        mode = self.config.pb.inferencer_config.mode
        encoders = [each for each in model.modules() if isinstance(each, Encoder)]
        exact = [each for each in encoders if mode != "sampled" and can_run_layerwise(each, source)]
        if mode == "layerwise" and (not encoders or exact != encoders):
            raise self.config.error(
                "inferencer_config.mode",
                "layerwise needs gigl_like.nn.Encoder, with a conv that reads one hop, no edge type that is skipped "
                "on some hops only, no recent sampling and no roots with times of their own. "
                "Use mode: auto or sampled.",
            )
        return exact
