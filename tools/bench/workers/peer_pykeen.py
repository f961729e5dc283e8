"""PyKEEN's side of the `triples` suite: `ranks FILE`, or `steps TABLE WIDTH BATCH_SIZE`."""

# mypy: disable-error-code="import-not-found, import-untyped"
import sys
from typing import Any

import numpy as np
import pandas as pd
import torch
from pace import Pacer
from pykeen.evaluation import RankBasedEvaluator
from pykeen.losses import CrossEntropyLoss
from pykeen.models import ComplEx, FixedModel
from pykeen.training import LCWATrainingLoop
from pykeen.training.callbacks import TrainingCallback
from pykeen.triples import CoreTriplesFactory, TriplesFactory
from torch import Tensor


class GivenScores(FixedModel):
    """The rows of `scores` are for the tails of the test triples, and then for their heads."""

    def give(self, test: Tensor, scores: np.ndarray) -> None:
        of_tails, of_heads = torch.from_numpy(scores).chunk(2)
        self._tails = dict(zip(map(tuple, test[:, :2].tolist()), of_tails))
        self._heads = dict(zip(map(tuple, test[:, 1:].tolist()), of_heads))

    def score_t(self, hr_batch: Tensor, **unused: Any) -> Tensor:
        return torch.stack([self._tails[tuple(question)] for question in hr_batch.tolist()])

    def score_h(self, rt_batch: Tensor, **unused: Any) -> Tensor:
        return torch.stack([self._heads[tuple(question)] for question in rt_batch.tolist()])


def ranks(file: str) -> None:
    given = np.load(file)
    train, val, test = (torch.from_numpy(given[split]).long() for split in ("train", "val", "test"))
    model = GivenScores(triples_factory=CoreTriplesFactory.create(torch.cat([train, val, test])))
    model.give(test, given["scores"])
    evaluator = RankBasedEvaluator(clear_on_finalize=False)
    evaluator.evaluate(model, test, batch_size=len(test), additional_filter_triples=[train, val], use_tqdm=False)
    theirs, best = (
        np.concatenate([*evaluator.ranks["tail", rank_type], *evaluator.ranks["head", rank_type]])
        for rank_type in ("realistic", "optimistic")
    )
    equal, tied = (theirs == given["ranks"]).sum(), (theirs != best).sum()
    print(f"\n### Filtered ranks on UMLS\n\n{equal:,} of {len(theirs):,} equal PyKEEN's. {tied:,} of them have ties.")
    sys.exit(int(equal < len(theirs)))


class CrossEntropyByTriple(CrossEntropyLoss):
    """PyKEEN's own gives each question one weight. This gives each triple one, as ours does, and costs no more."""

    def process_lcwa_scores(self, predictions: Tensor, labels: Tensor, *unused: Any, **also_unused: Any) -> Tensor:
        return -(predictions.log_softmax(dim=1) * labels).sum() / labels.sum()


class Paced(TrainingCallback):
    def __init__(self) -> None:
        super().__init__()
        self._pacer = Pacer()

    def pre_batch(self, **unused: Any) -> None:
        self._pacer.tick()


def steps(table: str, width: str, batch_size: str) -> None:
    rows = pd.read_parquet(table).query("split == 'train'")[["head", "relation", "tail"]].to_numpy(str)
    factory = TriplesFactory.from_labeled_triples(rows, create_inverse_triples=True)
    model = ComplEx(
        triples_factory=factory, embedding_dim=int(width) // 2, loss=CrossEntropyByTriple(), regularizer=None
    )
    optimizer = torch.optim.Adagrad(model.parameters(), lr=0.1)
    loop = LCWATrainingLoop(
        model=model, triples_factory=factory, optimizer=optimizer, automatic_memory_optimization=False
    )
    loop.train(factory, num_epochs=1000, batch_size=int(batch_size), use_tqdm=False, callbacks=Paced())


if __name__ == "__main__":
    if sys.argv[1] == "ranks":
        ranks(sys.argv[2])
    else:
        steps(*sys.argv[2:])
