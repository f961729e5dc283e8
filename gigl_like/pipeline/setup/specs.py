"""Finds a job's task spec, gives it its arguments, and checks that the labels suit it."""

import dataclasses
from typing import Any

from google.protobuf.struct_pb2 import Struct

from gigl_like import tasks
from gigl_like.config.components import arguments, find_class, parameters
from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, quote
from gigl_like.config.graph_types import target_name, task_path
from gigl_like.data.store.schema import Schema
from gigl_like.sampling.loaders.source import LabelKind
from gigl_like.tasks.spec import ModelingTaskSpec

# Each built-in spec, with the kinds of task that it is for.
_BUILT_IN = {
    "node_classification": (tasks.NodeClassification, ["node"]),
    "node_regression": (tasks.NodeRegression, ["node"]),
    "link_prediction": (tasks.LinkPrediction, ["link"]),
    "edge_classification": (tasks.EdgeClassification, ["edge"]),
    "edge_regression": (tasks.EdgeRegression, ["edge"]),
    "graph_classification": (tasks.GraphClassification, ["graph"]),
    "graph_regression": (tasks.GraphRegression, ["graph"]),
    "masked_pretraining": (tasks.MaskedPretraining, ["node", "graph"]),
    "contrastive_pretraining": (tasks.ContrastivePretraining, ["node", "graph"]),
}
_PATHS = {name: f"gigl_like.tasks.{each.__name__}" for name, (each, _) in _BUILT_IN.items()}


def make_spec(config: Config, for_inference: bool = False) -> ModelingTaskSpec:
    trainer, inferencer = config.pb.trainer_config, config.pb.inferencer_config
    is_replaced = for_inference and bool(inferencer.cls_path)
    path, name = ("inferencer_config", inferencer.cls_path) if is_replaced else ("trainer_config", trainer.cls_path)
    found, kind = find_class(config, f"{path}.cls_path", name, _PATHS, ModelingTaskSpec), target_name(config.pb)
    if kind and any(issubclass(found, each) and kind not in kinds for each, kinds in _BUILT_IN.values()):
        problem = f"{name} is not for {'an' if kind == 'edge' else 'a'} {kind} task. Change it, or task_metadata."
        raise config.error(f"{path}.cls_path", problem)
    if "__annotations__" in vars(found.Args) and "__dataclass_fields__" not in vars(found.Args):
        raise config.error(f"{path}.cls_path", f"{found.__name__}.Args is not a dataclass. Put @dataclass above it.")
    # GiGL's specs take their arguments in the constructor.
    target = found if parameters(found) else found.Args
    given = Struct()
    given.update(
        {
            name: value
            for name, value in trainer.trainer_args.items()
            if not is_replaced or found._takes_text_args or name in parameters(target)
        }
    )
    if for_inference:
        given.update(dict(inferencer.inferencer_args.items()))
    is_overridden = for_inference and len(inferencer.inferencer_args)
    args_path = "inferencer_config.inferencer_args" if is_overridden else "trainer_config.trainer_args"
    if found._takes_text_args:
        args = arguments(config, args_path, given, target, also=list(given.keys()))
        for name in args.keys() - parameters(target).keys():
            typed = config.as_typed(f"{args_path}.{name}", given[name])
            args[name] = typed if isinstance(typed, str) else str(args[name])
        return found(**args)
    spec = found(**arguments(config, args_path, given, target))
    if not for_inference and dataclasses.is_dataclass(own := getattr(spec, "args", None)):
        trainer.trainer_args.update(
            {name: value for name, value in vars(own).items() if name in parameters(target) and _is_plain(value)}
        )
    return spec


def label_kind(spec: ModelingTaskSpec, schema: Schema) -> LabelKind:
    return spec.label_kind or ("numbers" if any(label.is_fractional for label in schema.labels) else "classes")


def check_labels(config: Config, spec: ModelingTaskSpec, schema: Schema) -> None:
    """Raises InputError if the labels cannot be read as the spec reads them."""
    path, kind = f"{task_path(config.pb)}.labels", target_name(config.pb)
    if label_kind(spec, schema) == "none":
        return
    if not (schema.labels or schema.links):
        raise config.error(path, f"{path} is required. Add it, or set cls_path: masked_pretraining, which needs none.")
    for label in schema.labels:
        if label_kind(spec, schema) == "numbers":
            if label.not_numbers:
                raise InputError(label.not_numbers)
            if 0 < label.std < 1e-5 * abs(label.mean):
                problem = f"{quote(label.name)} varies by {label.std:.3g} around {label.mean:.10g}"
                raise config.error(path, f"{problem}, which float32 cannot resolve. Subtract a constant from it.")
        elif not label.classes:
            problem = (
                f"{quote(label.name)} has too many values to be classes. For amounts, set cls_path: {kind}_regression."
            )
            raise config.error(path, problem)
        elif len(label.classes) == 1:
            problem = (
                f"every training {kind} has {label.name} {quote(label.classes[0])}, so there is nothing to tell apart."
            )
            raise config.error(path, f"{problem} Label the other class too, or check the split.")


def _is_plain(value: Any) -> bool:
    """Whether the resolved config can hold the value and give it back."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e15)
