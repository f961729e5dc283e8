"""A link task of your own: Bayesian personalised ranking (Rendle et al., 2009) on the built-in encoder."""

import torch.nn.functional as F
from torch import Tensor

from gigl_like import LinkBatch, ModelingTaskSpec


class Bpr(ModelingTaskSpec):
    """The model, the embeddings, the dot-product scores and the metrics are the defaults."""

    def loss(self, batch: LinkBatch) -> Tensor:
        sources, candidates = self.model(batch)
        scores = self.link_scores(sources, candidates, batch.edge_type)
        losses = F.softplus(scores - scores.gather(1, batch.positives[:, None])) * batch.is_negative
        return (losses.sum(dim=1) / batch.is_negative.sum(dim=1).clamp(min=1)).mean()
