"""What validation settled about a model's scores. It is saved with the model, and is part of the model format."""

import json
from dataclasses import asdict, dataclass, field

from gigl_like.decisions.calibration import Scaling
from gigl_like.decisions.score_drift import ScoreCounts


@dataclass(frozen=True)
class Policy:
    """By default, scores are left as they are."""

    scalings: list[Scaling | None] = field(default_factory=list)  # By label.
    threshold: float | None = None
    val_scores: ScoreCounts | None = None  # What later scores are compared with.

    @property
    def is_calibrated(self) -> bool:
        return any(self.scalings)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Policy":
        saved = json.loads(text)
        scalings = [scaling and Scaling(**scaling) for scaling in saved["scalings"]]
        return cls(scalings, saved["threshold"], saved["val_scores"] and ScoreCounts(**saved["val_scores"]))
