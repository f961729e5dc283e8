"""Every estimator keeps one contract, and baselines are scored as the spec's network is."""

import numpy as np
import pytest
from link_jobs import as_shop, purchases

from gigl_like.config.load import checked_config
from gigl_like.estimators.baselines import make_baseline
from gigl_like.estimators.network.network import Network
from gigl_like.pipeline.setup.for_training import set_up_training
from gigl_like.pipeline.setup.specs import make_spec
from gigl_like.runtime.ranks import Host

WITH_BASELINES = "trainer_config.should_run_baselines=true"


@pytest.mark.parametrize("spec", ["node_classification", "node_regression", "link_prediction"])
def test_an_estimator_that_is_saved_and_loaded_scores_as_it_did(job, spec):
    job.communities()
    if spec == "link_prediction":
        as_shop(job)
        job.write("edges.csv", purchases())
    with Host("cpu") as host:
        network = set_up_training(checked_config(job.save(), [f"trainer_config.cls_path={spec}"]), host).blend.network
        run = network.run
        pairs = [(make_baseline(name, run), make_baseline(name, run)) for name in run.target.baselines]
        assert len(pairs) >= 2
        for fitted, loaded in [(network, Network(run, make_spec(run.config))), *pairs]:
            fitted.fit()
            loaded.load(fitted.save())
            first, second = (run.target.evaluate(model, run.eval_source, "test").metrics for model in (fitted, loaded))
            assert first and first == second


@pytest.mark.parametrize(
    ("predictions", "predicted_class"),
    [
        ("scores.argmax(dim=1)", "predictions"),
        ("scores.argmax(dim=1).float()", "predictions"),
        ("scores.log()", "predictions.argmax(dim=1)"),
        ("scores[:, 0]", "predictions < 0.5"),
    ],
)
def test_baselines_are_scored_on_a_specs_own_metric(job, predictions, predicted_class):
    job.communities(300)
    job.spec(f"""
        class Spec(NodeClassification):
            def infer_batch(self, batch, device):
                scores = super().infer_batch(batch, device).predictions
                return InferBatchResults(predictions={predictions})

            def metrics(self, predictions, labels):
                return {{"error": (({predicted_class}) != labels).double().mean().item()}}
    """)
    job.train(WITH_BASELINES, "trainer_config.num_epochs=30", nproc=2)
    baselines = job.json("metrics.json")["baselines"]
    assert baselines["no_graph"]["error"] == pytest.approx(1 - baselines["no_graph"]["acc"])
    assert baselines["no_graph"]["error"] < baselines["majority_class"]["error"]


def test_link_baselines_are_scored_on_a_specs_own_metric(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.spec("""
        class Spec(LinkPrediction):
            def metrics(self, predictions, labels):
                return {"gap": float(predictions[labels == 1].mean() - predictions[labels == 0].mean())}
    """)
    job.train()
    assert job.json("metrics.json")["baselines"]["common_neighbors"]["gap"] > 0


def test_link_scores_of_the_wrong_shape_are_refused_before_training(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.spec("""
        class Spec(LinkPrediction):
            def loss(self, batch):
                raise AssertionError("training began")

            def link_scores(self, src, dst, edge_type):
                return src @ dst.flatten(0, -2).T
    """)
    for command in ("trainer", "gigl-like validate"):
        assert "It must give [3, 1, 1]: a score for each pair" in job.refused(command=command)


def test_a_model_with_no_parameters_is_scored_and_written(job):
    nodes = job.communities()
    job.nodes["scaling"] = "none"
    job.spec("""
        class Spec(ModelingTaskSpec):
            def build_model(self, config):
                return torch.nn.Identity()

            def infer_batch(self, batch, device):
                return InferBatchResults(predictions=(batch.graph.x[batch.root_node_indices, 0] > 0.5).long())

            def metrics(self, predictions, labels):
                return {"acc": (predictions == labels).double().mean().item()}
    """)
    job.run(nproc=2)
    is_right = ((nodes["x"] > 0.5) == nodes["y"])[nodes["split"] == "test"]
    assert job.json("metrics.json")["test"]["acc"] == pytest.approx(np.mean(is_right))
    assert len(job.results()) == 120
