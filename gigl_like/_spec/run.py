"""What the pipeline lends a spec for one run: its data, its ranks and its tracker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from torch import nn

from gigl_like._batch.batch import ExactEmbeddings
from gigl_like._config.config import Config
from gigl_like._config.errors import quote, suggest
from gigl_like._inference.layerwise import Layerwise, can_run_layerwise
from gigl_like._loading.loaders import BatchSource, InferenceLoader, LabelKind, Roots, TrainingLoader
from gigl_like._runtime.tracker import Tracker
from gigl_like._store.graph import SPLITS
from gigl_like.nn import Encoder


@dataclass
class Run:
    config: Config
    source: BatchSource
    tracker: Tracker
    labels: LabelKind
    _training: TrainingLoader | None = field(default=None, init=False)

    def log_scores(self, scores: Mapping[str, float | None]) -> None:
        self.tracker.log("val", scores, self.training_loader().epoch)

    def training_loader(self) -> TrainingLoader:
        """Always the same one, so that asking again does not repeat an epoch's order."""
        roots, size = self.source.data.graph.split("train"), self.config.pb.trainer_config.batch_size
        if self._training is None:
            self._training = TrainingLoader(self.source, roots, size, self.labels)
        return self._training

    def split_loader(self, split: str, model: Callable[[], nn.Module]) -> InferenceLoader:
        if split not in SPLITS:
            raise ValueError(f"there is no split {quote(split)}. {suggest(split, SPLITS)}")
        return self.inference_loader(self.source.data.graph.split(split), model, self.labels)

    def inference_loader(
        self, roots: Roots, model: Callable[[], nn.Module], labels: LabelKind | None
    ) -> InferenceLoader:
        plan = cache(lambda: Layerwise(self.source, roots))

        def embed() -> ExactEmbeddings:
            return {each: plan().embed(each) for each in self.exact_encoders(model()) if not each.training}

        return InferenceLoader(self.source, roots, self.config.pb.inferencer_config.inference_batch_size, labels, embed)

    def exact_encoders(self, model: nn.Module) -> list[Encoder]:
        """Those of the model's encoders that run layer by layer. Raises InputError if `mode` asks for more."""
        mode = self.config.pb.inferencer_config.mode
        encoders = [each for each in model.modules() if isinstance(each, Encoder)]
        exact = [each for each in encoders if mode != "sampled" and can_run_layerwise(each, self.source)]
        if mode == "layerwise" and (not encoders or exact != encoders):
            raise self.config.error(
                "inferencer_config.mode",
                "layerwise needs gigl_like.nn.Encoder, with a conv that reads one hop and no edge type that is skipped "
                "on some hops only. Use mode: auto or sampled.",
            )
        return exact
