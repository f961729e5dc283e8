"""Finds a job's task spec, and gives it its arguments."""

import dataclasses
from typing import Any

from google.protobuf.struct_pb2 import Struct

from gigl_like import tasks
from gigl_like.config.components import arguments, find_class, parameters
from gigl_like.config.config import Config
from gigl_like.config.graph_types import target_name
from gigl_like.data.store.schema import Schema
from gigl_like.sampling.loaders.source import LabelKind
from gigl_like.tasks.spec import ModelingTaskSpec

# Each built-in spec, with the targets that it is for.
_BUILT_IN = {
    "node_classification": (tasks.NodeClassification, ["node"]),
    "node_regression": (tasks.NodeRegression, ["node"]),
    "link_prediction": (tasks.LinkPrediction, ["link"]),
    "edge_classification": (tasks.EdgeClassification, ["edge"]),
    "edge_regression": (tasks.EdgeRegression, ["edge"]),
    "graph_classification": (tasks.GraphClassification, ["graph"]),
    "graph_regression": (tasks.GraphRegression, ["graph"]),
    "knowledge_graph_completion": (tasks.KnowledgeGraphCompletion, ["triple"]),
    "masked_pretraining": (tasks.MaskedPretraining, ["node", "graph"]),
    "contrastive_pretraining": (tasks.ContrastivePretraining, ["node", "graph"]),
}
_PATHS = {name: f"gigl_like.tasks.{spec_class.__name__}" for name, (spec_class, _) in _BUILT_IN.items()}


def make_spec(config: Config, for_inference: bool = False) -> ModelingTaskSpec:
    """Records in `config` the folder of the spec's module and, for training, the defaults of its arguments."""
    trainer, inferencer = config.pb.trainer_config, config.pb.inferencer_config
    is_replaced = for_inference and bool(inferencer.cls_path)
    path, name = ("inferencer_config", inferencer.cls_path) if is_replaced else ("trainer_config", trainer.cls_path)
    spec_class, target = find_class(config, f"{path}.cls_path", name, _PATHS, ModelingTaskSpec), target_name(config.pb)
    suited = [targets for built_in, targets in _BUILT_IN.values() if issubclass(spec_class, built_in)]
    if target and any(target not in targets for targets in suited):
        raise config.error(f"{path}.cls_path", f"{name} is not for {target} tasks. Change it, or task_metadata.")
    if target == "triple" and not suited:
        problem = f"{name} must be a subclass of gigl_like.tasks.KnowledgeGraphCompletion, to score triples."
        raise config.error(f"{path}.cls_path", problem)
    if "__annotations__" in vars(spec_class.Args) and "__dataclass_fields__" not in vars(spec_class.Args):
        problem = f"{spec_class.__name__}.Args is not a dataclass. Put @dataclass above it."
        raise config.error(f"{path}.cls_path", problem)
    # GiGL's specs take their arguments in the constructor.
    receiver = spec_class if parameters(spec_class) else spec_class.Args
    given = Struct()
    for name, value in trainer.trainer_args.items():
        if not is_replaced or spec_class._takes_text_args or name in parameters(receiver):
            given[name] = value
    if for_inference:
        given.update(dict(inferencer.inferencer_args.items()))
    is_overridden = for_inference and len(inferencer.inferencer_args)
    args_path = "inferencer_config.inferencer_args" if is_overridden else "trainer_config.trainer_args"
    if spec_class._takes_text_args:
        args = arguments(config, args_path, given, receiver, also=list(given.keys()))
        for name in args.keys() - parameters(receiver).keys():
            typed = config.as_typed(f"{args_path}.{name}", given[name])
            args[name] = typed if isinstance(typed, str) else str(args[name])
        return spec_class(**args)
    spec = spec_class(**arguments(config, args_path, given, receiver))
    if not for_inference and dataclasses.is_dataclass(own := getattr(spec, "args", None)):
        trainer.trainer_args.update(
            {name: value for name, value in vars(own).items() if name in parameters(receiver) and _is_plain(value)}
        )
    return spec


def inference_class_path(config: Config) -> str:
    """The dotted path of the spec that writes the predictions, however the config names it."""
    name = config.pb.inferencer_config.cls_path or config.pb.trainer_config.cls_path
    return _PATHS.get(name.lower(), name)


def label_kind(spec: ModelingTaskSpec, schema: Schema) -> LabelKind:
    return spec.label_kind or ("numbers" if any(label.is_fractional for label in schema.labels) else "classes")


def _is_plain(value: Any) -> bool:
    """Whether the resolved config can hold the value and give it back."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e15)
