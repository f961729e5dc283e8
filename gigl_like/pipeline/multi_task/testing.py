"""A label task trains without the links that other tasks hold out. Its test split is scored with them.

Its test metrics then describe what the inferencer writes. Nothing that is saved depends on that graph.
"""

from dataclasses import replace

import numpy as np

from gigl_like.config.config import Config
from gigl_like.config.multi_task import with_all_links
from gigl_like.data.store.graph import Graph
from gigl_like.estimators.blend import Blend
from gigl_like.estimators.network.network import Network
from gigl_like.pipeline.setup import specs, trained_examples
from gigl_like.pipeline.setup.estimators import make_blend
from gigl_like.pipeline.setup.prepare import graph_with_transforms, subsample
from gigl_like.pipeline.setup.runs import make_run


def graph_for_test(of_task: Config, trained_on: Graph, device: str) -> Graph | None:
    """None if the task's own will do."""
    config = with_all_links(of_task)
    is_tested = trained_on.split_size("test") and not config.pb.shared_config.should_skip_model_evaluation
    if not is_tested or len(config.other_tasks) == len(of_task.other_tasks):
        return None
    return graph_with_transforms(config, device, trained_on.transforms_dir, with_supervision=True)


def copy_onto(blend: Blend, graph: Graph, earlier_examples: np.ndarray) -> Blend:
    """The blend has been fitted, and not yet weighed. `earlier_examples` trained the model of a warm start."""
    run = blend.run
    target = replace(run.target, graph=graph)
    target.select_examples()
    trained_examples.leave_out(earlier_examples, target, "test")
    subsample(run.config, graph)
    network = Network(make_run(target, run.ranks), specs.make_spec(run.config))
    network.load(blend.network.save())
    network.lifecycle.validation.monitor = blend.network.lifecycle.validation.monitor
    if not blend.members:
        return Blend(network)
    copy = make_blend(network)
    copy.load(blend.save())
    return copy
