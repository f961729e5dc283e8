"""Settles which estimators a job has, and finds their classes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from gigl_like.config.components import arguments, find_class
from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.config.graph_types import link_types
from gigl_like.config.proto.gbml_config_pb2 import Component
from gigl_like.estimators.blend import NETWORK, Blend
from gigl_like.estimators.estimator import Estimator
from gigl_like.estimators.label_blend import LabelBlend
from gigl_like.estimators.network.network import Network
from gigl_like.estimators.recommenders.blend import RANKER, RECOMMENDERS, LinkBlend
from gigl_like.estimators.recommenders.ranker import Ranker
from gigl_like.targets import Target
from gigl_like.tasks.classification import Classification
from gigl_like.tasks.regression import Regression
from gigl_like.tasks.spec import ModelingTaskSpec, is_built_in

_PATH = "model_config.estimators"
_BUILT_IN = {
    NETWORK: "",
    "trees": "gigl_like.estimators.trees.Trees",
    "propagation": "gigl_like.estimators.propagation.Propagation",
}
_OF_LINKS: dict[str, Any] = {**RECOMMENDERS, RANKER: Ranker}


def with_estimators(given: Target, spec: ModelingTaskSpec) -> Target:
    """Lists them all by name. It comes before the defaults, since those name a conv."""
    target = replace(given, config=given.config.copy())
    config, model = target.config, target.config.pb.model_config
    listed = list(given.config.pb.model_config.estimators)
    if not listed:
        listed = [Component(name=NETWORK if _asks_for_network(config, spec) else "auto")]
    entries: dict[str, Component] = {}
    for number, entry in enumerate(listed):
        name = entry.name if "." in entry.name else entry.name.lower()
        if name in ("auto", NETWORK):
            if len(entry.args):
                raise config.error(f"{_PATH}.{number}", f"{name} takes no args. Remove them.")
        else:
            _check_entry(target, number, entry, name)
        if name == "auto":
            entries = {own: Component(name=own) for own in target.estimators} | entries
        elif name in (earlier.name for earlier in listed[:number]):
            raise config.error(f"{_PATH}.{number}", f"{quote(name)} is listed twice. Remove one.")
        else:
            entries[name] = Component(name=name, args=entry.args if len(entry.args) else None)
    if others := [name for name in entries if name != NETWORK]:
        _require_blendable(target, spec, others[0])
    model.ClearField("estimators")
    model.estimators.extend(entries.values())
    return target


def _asks_for_network(config: Config, spec: ModelingTaskSpec) -> bool:
    pb = config.pb
    names_model = pb.model_config.conv.name or pb.trainer_config.warm_start_uri or pb.inferencer_config.cls_path
    monitors_link_loss = link_types(pb) and pb.trainer_config.monitor == "loss"  # Only the network has one.
    return bool(names_model or monitors_link_loss) or not is_built_in(spec)


def _require_blendable(target: Target, spec: ModelingTaskSpec, name: str) -> None:
    config = target.config
    if target.graph.links:
        if config.pb.trainer_config.monitor == "loss":
            raise config.error(_PATH, f"{name} has no loss to monitor. Monitor a metric, or set estimators: [network].")
    elif not isinstance(spec, Classification | Regression):
        problem = f"{name} can be blended only with a built-in classification or regression spec, or a subclass of one."
        raise config.error(_PATH, f"{problem} Remove it, or change trainer_config.cls_path.")
    if config.pb.inferencer_config.cls_path:
        raise config.error(_PATH, f"inferencer_config.cls_path replaces the predictions of {name}. Remove one of them.")


def _check_entry(target: Target, number: int, entry: Component, name: str) -> None:
    config, path = target.config, f"{_PATH}.{number}"
    if name in _OF_LINKS and not target.graph.links:
        raise config.error(path, f"{name} predicts links, and this task does not. Remove it.")
    if name in _OF_LINKS:
        _link_arguments(config, number, entry)
    elif target.graph.links:
        raise config.error(path, f"{quote(name)} is no estimator of links. {suggest(name, target.estimators)}")
    else:
        _class_and_arguments(config, number, entry)
        if target.estimators == [NETWORK]:
            raise config.error(_PATH, f"{name} predicts labels, and this task has none. Remove it.")


def _link_arguments(config: Config, number: int, entry: Component) -> dict[str, Any]:
    return arguments(config, f"{_PATH}.{number}.args", entry.args, _OF_LINKS[entry.name.lower()].Args)


def _class_and_arguments(config: Config, number: int, entry: Component) -> Callable[..., Estimator]:
    estimator_class = find_class(config, f"{_PATH}.{number}", entry.name, _BUILT_IN, Estimator)
    return partial(estimator_class, **arguments(config, f"{_PATH}.{number}.args", entry.args, estimator_class.Args))


def make_blend(network: Network) -> Blend:
    """A config with no list is that of a network alone."""
    config, has_classes = network.run.config.copy(), network.run.target.label_kind == "classes"
    entries = config.pb.model_config.estimators
    members = [(number, entry) for number, entry in enumerate(entries) if entry.name != NETWORK]
    if not members:
        return Blend(network)
    has_network = len(members) < len(entries)
    if network.run.graph.links:
        return LinkBlend(network, {entry.name: _link_arguments(config, n, entry) for n, entry in members}, has_network)
    makers = {
        entry.name: partial(_class_and_arguments(config, number, entry), network.spec.config, has_classes)
        for number, entry in members
    }
    return LabelBlend(network, makers, has_network)
