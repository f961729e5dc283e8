"""The model of the built-in tasks that predict labels, and the mean of their losses."""

from torch import Tensor, nn

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn import Encoder
from gigl_like.sampling.batch.batch import Batch


class LabelModel(nn.Module):
    """The encoder, then a head with the norm and dropout of its hidden layers."""

    def __init__(self, config: GbmlConfigPbWrapper, num_outputs: int) -> None:
        super().__init__()
        model = config.gbml_config_pb.model_config
        self.encoder = Encoder(config)
        norm = nn.LayerNorm(model.out_dim) if model.norm == "layer" else nn.Identity()
        self.head = nn.Sequential(norm, nn.GELU(), nn.Dropout(model.dropout), nn.Linear(model.out_dim, num_outputs))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Embeddings [roots, out_dim], and outputs [roots, num_outputs]."""
        embeddings = self.encoder(batch)
        return embeddings, self.head(embeddings)


def weighted_mean(losses: Tensor, weights: Tensor | None, config: GbmlConfigPbWrapper) -> Tensor:
    """`losses` are in order of root. The weights are not scaled within the batch, so a root counts alike in any."""
    if weights is None:
        return losses.mean()
    return (losses.view(len(weights), -1) * (weights / config.mean_weight)[:, None]).mean()
