"""What a query is compiled for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Purpose:
    """Attributes:
    has_labels: Whether the examples are the labelled ones, or those to predict now.
    has_saved_schema: Whether the schema is a model's, so that nothing is found from the data.
    times: Those of the labelled examples, in place of the split's.
    """

    has_labels: bool
    has_saved_schema: bool
    times: tuple[int, ...] = ()


TRAINING = Purpose(has_labels=True, has_saved_schema=False)
