"""Transforms are fitted on training rows, saved with the model, and never fitted again."""

import numpy as np
import pytest
from harness import LABELS, stored_features

# Its embedding is the root's input, so the output shows what the model is given.
IDENTITY = """
    class Spec(ModelingTaskSpec):
        def build_model(self, config):
            return torch.nn.Linear(1, 1)

        def loss(self, batch):
            return self.model.weight.sum()

        def infer_batch(self, batch, device):
            return InferBatchResults(embeddings=batch.graph.x[batch.root_node_indices])
"""


def inputs(job):
    return {key: value.tolist() for key, value in job.embeddings().items()}


def test_each_column_keeps_its_own_training_statistics(job):
    job.spec(IDENTITY)
    job.nodes["features"] = ["small", "large"]
    job.write("nodes.csv", "id,small,large,y,split\na,0,0,0,train\nb,10,1000,1,train\nc,99,5,0,val\nd,-7,5,1,test\n")
    job.train()
    job.write("nodes.csv", "large,id,small\n1000,a,5\n500,b,20\n0,c,0\n0,d,10\n")
    job.infer()
    assert inputs(job) == {"a": [0, 1], "b": [3, 0], "c": [-1, -1], "d": [1, -1]}
    job.write("nodes.csv", "id,small\na,1\n")
    assert 'there is no column "large"' in job.refused(command="inferencer")


def test_missing_and_unknown_values_have_slots_of_their_own(job):
    job.spec(IDENTITY)
    job.nodes.update(features=["x", "same"], categorical=["colour"])
    job.write(
        "nodes.csv",
        "id,x,same,colour,y,split\na,1,7,red,0,train\nb,3,7,blue,1,train\nc,NaN,7,,0,train\nd,inf,7,green,1,test\n",
    )
    job.run()
    # x, whether it is missing, the constant; then unknown, missing, blue, red.
    assert inputs(job) == {
        "a": [-1, 0, 0, 0, 0, 0, 1],
        "b": [1, 0, 0, 0, 0, 1, 0],
        "c": [0, 1, 0, 0, 1, 0, 0],
        "d": [0, 1, 0, 1, 0, 0, 0],
    }
    counts = job.json("dataset.json")["nodes"]["node"]
    assert (counts["missing"], counts["unknown"]) == ({"x": 2, "colour": 1}, {"colour": 1})


def test_output_rows_follow_their_ids_on_two_ranks(job):
    job.spec(IDENTITY)
    job.write("nodes.parquet", {"id": [2, 0, 1], "x": [20, 0, 10], "y": [0, 1, 0], "split": ["train"] * 3})
    job.write("edges.csv", "src,dst\n0,1\n")
    job.nodes.update(uri="nodes.parquet", scaling="none")
    job.run("inferencer_config.inference_batch_size=1", nproc=2)
    assert inputs(job) == {2: [20], 0: [0], 1: [10]}


def test_large_integers_stay_distinct(job):
    big = [16777216, 16777217] * 2
    job.write("nodes.csv", {"id": list("abcd"), "x": big, "code": big, "y": [0, 1] * 2, "split": ["train"] * 4})
    job.nodes["categorical"] = ["code"]
    found = stored_features(job.prepare())
    assert (found["a"], found["b"]) == ([-1, 0, 0, 1, 0], [1, 0, 0, 0, 1])


@pytest.mark.parametrize("name", ["nodes.parquet", "nodes.csv"])
def test_vectors_are_scaled_and_checked(job, name):
    def write(vectors):
        column = vectors if name.endswith("parquet") else [each and str(each) for each in vectors]
        job.write(name, {"id": list("abcd"), "x": column, "y": [0, 1] * 2, "split": ["train", "train", "train", "val"]})

    job.nodes["uri"] = name
    write([[1.0, 10.0], [3.0, 30.0], None, [5.0, 20.0]])
    assert stored_features(job.prepare()) == {"a": [-1, -1, 0], "b": [1, 1, 0], "c": [0, 0, 1], "d": [3, 0, 0]}
    write([[1.0, 10.0], [3.0], [1.0, 2.0], [5.0, 20.0]])
    assert "does not have 2 numbers" in job.refused()


def test_a_label_is_never_a_feature(job):
    job.write("nodes.csv", "id,x,y,y2,split\na,1,0,u,train\nb,2,1,v,train\nc,3,0,w,train\n")
    job.write("edges.csv", "src,dst\na,b\n")
    job.nodes["features"] = ["*"]
    graph = job.prepare(f"{LABELS}=[y, y2]")
    assert graph.schema.nodes["node"].columns == ["x"]
    assert graph.nodes["node"].labels.classes.tolist() == [[0, 0], [1, 1], [0, 2]]
    assert '"y" is the label' in job.refused("dataset_config.nodes.node.features=[x, Y]")


def test_many_categories_get_learned_vectors_that_carry_their_signal(job):
    shop = np.arange(1500) % 100
    splits = ["train"] * 1100 + ["val"] * 200 + ["test"] * 200
    job.write("nodes.csv", {"id": range(1500), "shop": shop, "y": shop % 2, "split": splits})
    job.write("edges.csv", "src,dst\n0,1\n")
    job.nodes.update(features=[], categorical=["shop"])
    trusted = "task_metadata.node_based_task_metadata.trusted_features=[shop]"
    job.train("trainer_config.num_epochs=40", "model_config.hidden_dim=32", trusted)
    assert job.json("metrics.json")["test"]["acc"] > 0.95


def test_edge_features_reach_the_default_model_and_are_saved_with_it(job):
    random = np.random.default_rng(0)
    amount = random.normal(size=200)
    job.write(
        "nodes.csv",
        {"id": range(200), "x": [1] * 200, "y": amount > 0, "split": ["train", "train", "val", "test"] * 50},
    )
    job.write("edges.csv", {"src": range(200), "dst": ["shop"] * 200, "amount": amount, "how": ["card", "cash"] * 100})
    job.edges.update(dst_node_type="shop", features=["amount"], categorical=["how"])
    job.train("trainer_config.num_epochs=60", "model_config.hidden_dim=32")
    job.infer("trainer_config.seed=9")
    results = job.results()
    accuracy = np.mean([results[str(node)]["prediction"] == (amount[node] > 0) for node in range(3, 200, 4)])
    assert accuracy == job.json("metrics.json")["test"]["acc"] > 0.9
