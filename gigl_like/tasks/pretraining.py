"""Self-supervised tasks, for nodes and for graphs. They read no label, and can warm-start another task."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.config.errors import InputError
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn import Encoder
from gigl_like.sampling.batch.batch import Batch
from gigl_like.tasks.results import InferBatchResults
from gigl_like.tasks.spec import ModelingTaskSpec


def _head(width: int, out: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), nn.GELU(), nn.Linear(width, out))


class _MaskedModel(nn.Module):
    def __init__(self, config: GbmlConfigPbWrapper) -> None:
        super().__init__()
        self.encoder = Encoder(config)
        dims = self.encoder.node_inputs.dims.values()
        self.masks = nn.ParameterList(torch.zeros(dim) for dim in dims)
        self.decoders = nn.ModuleList(_head(self.encoder.out_dim, dim) for dim in dims)

    def forward(self, batch: Batch, mask_rate: float) -> Tensor:
        """For each masked root, or each masked node of a graph: the cosine between its inputs and the guess at them."""
        inputs = self.encoder.node_inputs(batch)
        is_masked = {name: torch.rand(len(x), device=x.device) < mask_rate for name, x in inputs.items()}
        masked = {name: mask.where(is_masked[name][:, None], x) for (name, x), mask in zip(inputs.items(), self.masks)}
        cosines = []
        for (name, embeddings), decoder in zip(self.encoder.embed_nodes(batch, masked).items(), self.decoders):
            rows = is_masked[name][: len(embeddings)].nonzero().flatten()
            cosines.append(F.cosine_similarity(decoder(embeddings[rows]), inputs[name][rows].detach()))
        return torch.cat(cosines)


class _ContrastiveModel(nn.Module):
    def __init__(self, config: GbmlConfigPbWrapper) -> None:
        super().__init__()
        self.encoder = Encoder(config)
        self.projection = _head(self.encoder.out_dim, self.encoder.out_dim)

    def forward(self, batch: Batch, mask_rate: float) -> list[Tensor]:
        """Two views of the roots, of unit length. Each view masks some nodes, and some inputs of all nodes."""
        inputs = self.encoder.node_inputs(batch)

        def view(x: Tensor) -> Tensor:
            return x * (torch.rand(x.shape[1], device=x.device) >= mask_rate) * (torch.rand_like(x[:, :1]) >= mask_rate)

        views = ({name: view(x) for name, x in inputs.items()} for _ in range(2))
        return [F.normalize(self.projection(self.encoder(batch, noisy)), dim=1) for noisy in views]


class _Pretraining(ModelingTaskSpec):
    label_kind = "none"

    def infer_batch(self, batch: Batch, device: torch.device) -> InferBatchResults:
        model: Any = getattr(self.model, "module", self.model)  # It is wrapped if a subclass has its own loop.
        return InferBatchResults(embeddings=model.encoder(batch))


class MaskedPretraining(_Pretraining):
    """Hides the inputs of some nodes, and guesses them from their neighbours. The loss is (1 - cosine)²."""

    @dataclass
    class Args:
        mask_rate: float = 0.5

        def __post_init__(self) -> None:
            if not 0 < self.mask_rate < 1:
                raise InputError("trainer_args: mask_rate must be between 0 and 1.")

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        return _MaskedModel(config)

    def loss(self, batch: Batch) -> Tensor:
        cosines = self.model(batch, self.args.mask_rate)
        return (1 - cosines).square().sum() / max(len(cosines), 1)


class ContrastivePretraining(_Pretraining):
    """Two noisy views of a root are a pair, and the batch's other roots are its negatives. The loss is InfoNCE."""

    @dataclass
    class Args:
        mask_rate: float = 0.3
        temperature: float = 0.5

        def __post_init__(self) -> None:
            if not 0 <= self.mask_rate < 1 or self.temperature <= 0:
                raise InputError("trainer_args: mask_rate must be from 0 to below 1, and temperature above 0.")

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        return _ContrastiveModel(config)

    def loss(self, batch: Batch) -> Tensor:
        first, second = self.model(batch, self.args.mask_rate)
        logits, own = first @ second.T / self.args.temperature, torch.arange(len(batch), device=first.device)
        return (F.cross_entropy(logits, own) + F.cross_entropy(logits.T, own)) / 2
