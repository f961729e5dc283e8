"""Early stopping: remembers the best weights, and says when to give up on better ones."""

from dataclasses import asdict, dataclass
from typing import Any

from torch import Tensor, nn


@dataclass(frozen=True)
class Score:
    name: str
    value: float
    is_higher_better: bool
    stands_in: bool = False  # It is the loss, in place of a metric that is undefined.

    @property
    def merit(self) -> tuple[bool, float]:
        return not self.stands_in, self.value if self.is_higher_better else -self.value


@dataclass
class Monitor:
    """The metric that a run goes by, and `max` or `min`. Each is empty until it is settled."""

    name: str
    mode: str

    def state_dict(self) -> list[str]:
        return [self.name, self.mode]

    def load_state_dict(self, state: list[str]) -> None:
        self.name, self.mode = state[0] or self.name, state[1] or self.mode


class BestModel:
    def __init__(self, model: nn.Module, patience: int) -> None:
        self._model, self._patience = model, patience
        self._weights: dict[str, Tensor] = {}
        self._improved_at = 0
        self.score: Score | None = None
        self.position = 0

    def update(self, validation: int, score: Score | None, position: int = 0) -> bool:
        """Returns whether to stop. Of equal scores the later model is kept: a metric saturates before the loss does."""
        if score is None or not self._patience:
            return False
        if self.score is None or score.merit > self.score.merit:
            self._improved_at = validation
        if self.score is None or score.merit >= self.score.merit:
            self.score, self.position = score, position
            self._weights = {name: tensor.detach().clone() for name, tensor in self._model.state_dict().items()}
        return validation - self._improved_at >= self._patience

    def restore(self) -> None:
        if self._weights:
            self._model.load_state_dict(self._weights)

    def state_dict(self) -> dict[str, Any]:
        marks = {"improved_at": self._improved_at, "position": self.position}
        return marks | {"weights": self._weights, "score": self.score and asdict(self.score)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._weights, self._improved_at, self.position = state["weights"], state["improved_at"], state["position"]
        self.score = state["score"] and Score(**state["score"])
