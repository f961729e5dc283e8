"""The public contract of an estimator that is blended with the network."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.estimators.examples import Examples


class Unsuited(Exception):
    """An estimator cannot learn from this job, and is left out. The message is the reason, as a clause."""


class Estimator:
    """A model of labels, listed under `model_config.estimators`. There is one instance for each labelled type.

    It is fitted in one process. A new instance then loads what it saved, and that one is scored and blended.

    Attributes:
        args: An instance of the nested dataclass `Args`, filled from the entry's `args`.
        config: As a task spec's.
        has_classes: Whether the labels are classes. Otherwise they are amounts.
    """

    @dataclasses.dataclass
    class Args:
        """A subclass declares its own arguments by replacing this class."""

    def __init__(self, config: GbmlConfigPbWrapper, has_classes: bool, **args: Any) -> None:
        self.config, self.has_classes = config, has_classes
        self.args: Any = self.Args(**args)

    def fit(self, train: Examples, val: Examples) -> None:
        """`val` may be empty. It is for choices such as when to stop, and its labels must not be learned."""
        raise NotImplementedError(f"{type(self).__name__} must define fit")

    def refit(self, examples: Examples) -> None:
        """For `refit`: learns again from all labels. It follows `load`, so the choices that `fit` saved are at hand.

        By default it calls `fit`, with no validation rows.
        """
        self.fit(examples, examples.sample(0))

    def predict(self, examples: Examples) -> np.ndarray:
        """Probabilities [rows, classes] or amounts [rows]. Several labels make it [rows, labels, most classes] or
        [rows, labels]. A row's result must not depend on the other rows.
        """
        raise NotImplementedError(f"{type(self).__name__} must define predict")

    def save(self) -> Mapping[str, np.ndarray | str]:
        """All that was learned, as arrays of numbers and as text. Nothing is pickled."""
        raise NotImplementedError(f"{type(self).__name__} must define save")

    def load(self, state: Mapping[str, Any]) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define load")

    def useful_inputs(self) -> dict[str, float]:
        """For the report: the inputs that helped most, each with its share."""
        return {}

    def contributions(self, examples: Examples, outputs: np.ndarray) -> Mapping[str, np.ndarray]:
        """By input, [rows]: how much it raised the first label's amount, or the probability of the row's `outputs`."""
        return {}
