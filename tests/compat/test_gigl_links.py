"""A link spec in GiGL's manner."""

import pytest
import torch
from link_jobs import as_shop, purchases, top_k
from torch_geometric.data import Data

from gigl_like import compat

SPEC = """
    import itertools
    import torch
    from torch.distributed.algorithms.join import Join

    from gigl_like.compat import *

    class Spec(BaseTrainer, NodeAnchorBasedLinkPredictionBaseInferencer):
        def __init__(self, **kwargs):
            super().__init__()
            self._loaders = NodeAnchorBasedLinkPredictionDatasetDataloaders(dict.fromkeys(DataloaderTypes, 20), {})

        def init_model(self, wrapper, state_dict=None):
            self._types, widths = wrapper.graph_metadata_pb_wrapper, wrapper.preprocessed_metadata_pb_wrapper
            assert self._types.is_heterogeneous
            encoder = os_utils.import_obj("gigl.src.common.models.pyg.heterogeneous.HGT")(
                dict(zip(self._types.node_types, widths.condensed_node_type_to_feature_dim_map.values())),
                dict(zip(self._types.edge_types, widths.condensed_edge_type_to_feature_dim_map.values())),
                hid_dim=8, out_dim=8, num_layers=1, should_l2_normalize_embedding_layer_output=True,
            )
            tasks = NodeAnchorBasedLinkPredictionTasks()
            tasks.add_task(Retrieval(temperature=0.2), weight=1.0)
            self.model, self._tasks = LinkPredictionGNN(encoder, LinkPredictionDecoder(), tasks), tasks
            if state_dict:
                self.model.load_state_dict(state_dict)
            return self.model

        def setup_for_training(self):
            self._adam = torch.optim.Adam(self.model.parameters(), 0.03)

        def train(self, wrapper, device):
            loaders = self._loaders.get_training_dataloaders(wrapper, GraphBackend.PYG, device)
            stopper, steps = EarlyStopper(2, True, self.model), zip(loaders.train_main, loaders.train_random_negative)
            with Join([self.model]):
                for number, (links, negatives) in enumerate(steps, 1):
                    ((node_type, rows),) = negatives.condensed_node_type_to_root_node_indices_map.items()
                    assert self._types.node_types[node_type] == "item" and len(rows) == 20
                    self._adam.zero_grad()
                    inputs = infer_task_inputs(self.model, wrapper, links, negatives, False, device)
                    self._tasks.calculate_losses(inputs, wrapper, False, device)[0].backward()
                    self._adam.step()
                    if number % 10 == 0 and stopper.step(self._hits(wrapper, loaders.val_main, device))[1]:
                        break
            self.model.load_state_dict(stopper.best_model_state_dict)

        @no_grad_eval
        def _hits(self, wrapper, loader, device):
            hits = torch.stack([
                hit_rate_at_k(scores.pos_scores, scores.random_neg_scores, torch.tensor([5]))
                for links in itertools.islice(loader, 2)
                for by_type in infer_task_inputs(self.model, wrapper, links, None, True, device).batch_scores
                for scores in by_type.values()
            ]).mean()
            torch.distributed.all_reduce(hits)
            return float(hits) / get_world_size()

        def eval(self, wrapper, device):
            loader = self._loaders.get_test_dataloaders(wrapper, GraphBackend.PYG, device).test_main
            return EvalMetricsCollection([EvalMetric("HitRate_at_5", self._hits(wrapper, loader, device))])

        @no_grad_eval
        def infer_batch(self, batch, device):
            ((number, rows),) = batch.condensed_node_type_to_root_node_indices_map.items()
            name = self._types.condensed_node_type_to_node_type_map[number]
            return InferBatchResults(embeddings=self.model(batch.graph, [name], device)[name][rows], predictions=None)
"""


def test_a_gigl_link_spec_trains_on_two_ranks_and_writes_lists(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.dataset["nodes"] = {}
    for name, count in (("user", 80), ("item", 40)):
        ids = [f"{name[0]}{number}" for number in range(count)]
        job.write(f"{name}.parquet", {"id": ids, "taste": torch.eye(4).repeat(count // 4, 1).tolist()})
        job.dataset["nodes"][name] = {"uri": f"{name}.parquet", "features": ["taste"]}
    job.write("theirs.py", SPEC)
    job.config["trainer_config"] = {"trainerClsPath": "theirs.Spec", "should_run_baselines": False}
    job.run("inferencer_config.top_k=1", nproc=2)
    assert job.json("metrics.json")["test"]["HitRate_at_5"] > 0.9
    assert all(int(user[1:]) % 4 == int(rows[0]["dst"][1:]) % 4 for user, rows in top_k(job).items())


@pytest.mark.parametrize("name", ["GraphSAGE", "GAT", "GATv2", "GIN", "GINE", "Transformer"])
@pytest.mark.parametrize("edge_dim", [None, 2])
def test_each_encoder_takes_the_link_specs_arguments(name, edge_dim):
    build = compat.os_utils.import_obj(f"gigl.src.common.models.pyg.homogeneous.{name}")
    encoder = build(3, 6, 4, {}, edge_dim, num_layers=2, should_l2_normalize_embedding_layer_output=True)
    graph = Data(torch.randn(5, 3), torch.tensor([[0, 1], [1, 2]]), torch.randn(2, 2))
    torch.testing.assert_close(encoder(data=graph).norm(dim=1), torch.ones(5))


def test_a_class_that_is_not_offered_is_named():
    with pytest.raises(ImportError, match=r"SimpleHGN.*GraphSAGE"):
        compat.os_utils.import_obj("gigl.src.common.models.pyg.heterogeneous.SimpleHGN")


def test_a_tie_counts_half():
    positives, negatives = torch.tensor([[3.0, 1.0]]), torch.tensor([[2.0, 1.0, 1.0]])
    assert compat.mean_reciprocal_rank(positives, negatives) == pytest.approx((1 + 1 / 3) / 2)
    assert compat.hit_rate_at_k(positives, negatives, torch.tensor([1, 2, 500])).tolist() == [0.5, 0.5, 1]
