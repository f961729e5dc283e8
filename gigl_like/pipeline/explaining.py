"""Writes reasons beside the predictions, as `inferencer_config.explain` asks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gigl_like.config.errors import InputError
from gigl_like.estimators.blend import Blend
from gigl_like.estimators.network.attribution import NOTHING
from gigl_like.estimators.reasons import reasons
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.targets.model import Predictions
from gigl_like.targets.target import Annotator


def explainers(model: Blend) -> list[Annotator]:
    """There is none unless the config asks for reasons."""
    asked, schema = model.run.config.pb.inferencer_config.explain, model.run.graph.schema

    def with_reasons(source: BatchSource, part: Predictions) -> Mapping[str, Any]:
        if part.root_type not in model.run.target.root_types:
            return {}
        if part.predictions is None or not part.predictions.is_floating_point():
            raise InputError(f"inferencer_config.explain: {NOTHING}")
        is_wanted = np.ones(len(part.rows), bool)
        if asked.only_flagged:
            is_wanted = model.network.decide(part.predictions).cpu().numpy() == schema.positives[0]
        return {"reasons": reasons(model, source, part, asked.top, is_wanted)}

    return [with_reasons] if asked.top else []
