"""Link prediction through the commands: what it learns, what it writes, and what it refuses."""

import numpy as np
import pytest
import torch
from harness import ROOT, assert_close
from link_jobs import BUYS, TASK, add_table, as_links, as_shop, purchases, top_k

LONGER = ["trainer_config.num_epochs=25", "trainer_config.batch_size=128"]


@pytest.mark.parametrize(
    ("args", "conv"),
    [
        ("{}", "gcn"),
        ("{decoder: dot, loss: binary}", "sage"),
        ("{loss: margin, num_negatives: 4}", "gat"),
        ("{decoder: mlp}", "gcn"),
    ],
)
def test_each_decoder_and_loss_learns_tastes_that_popularity_cannot(job, args, conv):
    as_shop(job)
    job.write("edges.csv", purchases(160))
    job.train(*LONGER, f"trainer_config.trainer_args={args}", f"model_config.conv={conv}")
    found = job.json("metrics.json")
    assert found["test"]["roc_auc"] > 0.9 and found["baselines"]["popularity"]["roc_auc"] < 0.6
    assert found["baselines"]["common_neighbors"]["roc_auc"] > 0.9


def test_top_k_is_exact_unseen_and_the_same_on_two_ranks(job):
    as_shop(job)
    edges = purchases(600, 12, 2, 3)  # More sources than one block holds.
    edges = {"src": edges["src"] + ["all"] * 12, "dst": edges["dst"] + [f"i{item}" for item in range(12)]}
    job.write("edges.csv", edges)
    job.dataset.pop("split")
    assert "linked to every destination" in job.run(
        "inferencer_config.top_k=10", "dataset_config.split.hash={val: 0, test: 0}"
    )
    users, items, found = job.embeddings("user"), job.embeddings("item"), top_k(job)
    seen = set(zip(edges["src"], edges["dst"]))
    assert found.keys() == users.keys() - {"all"}
    for user, rows in found.items():
        scores = {item: users[user] @ vector for item, vector in items.items() if (user, item) not in seen}
        assert [row["rank"] for row in rows] == list(range(1, 10))
        assert_close({row["dst"]: row["score"] for row in rows}, scores)
        assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    job.infer("inferencer_config.top_k=2", nproc=2)
    assert_close(
        *({user: [row["score"] for row in rows[:2]] for user, rows in each.items()} for each in (top_k(job), found))
    )


def test_the_inferencer_sees_every_edge(job):
    as_links(job)
    job.write("edges.csv", "src,dst,split\na,b,train\nb,c,train\nc,d,train\na,c,val\na,d,test\nd,e,test\n")
    job.run("inferencer_config.top_k=5")
    assert [row["dst"] for row in top_k(job)["a"]] == ["e"]
    assert [key for key, row in job.results().items() if row["is_new"]] == ["e"]
    before = job.embeddings()
    job.write("edges.csv", "src,dst\na,b\nb,c\nc,d\na,c\nd,e\n")
    job.infer()
    assert np.abs(job.embeddings()["a"] - before["a"]).max() > 1e-4


def test_several_edge_types_in_a_heterogeneous_graph(job):
    follows = {"src_node_type": "user", "relation": "follows", "dst_node_type": "user"}
    as_shop(job)["supervision_edge_types"].append(follows)
    job.dataset.pop("split")
    job.write("edges.csv", purchases())
    src = np.repeat(np.arange(80), 4)
    dst = (src + 4 * np.random.default_rng(0).integers(1, 20, len(src))) % 80
    add_table(
        job, "user", "follows", "user", {"src": [f"u{each}" for each in src], "dst": [f"u{each}" for each in dst]}
    )
    add_table(job, "item", "in", "shelf", {"src": [f"i{item}" for item in range(40)], "dst": np.arange(40) % 4})
    job.run(*LONGER, "inferencer_config.top_k=1")
    assert job.json("metrics.json")["test"]["roc_auc"] > 0.85
    assert {(row["relation"], row["dst"][0]) for row in top_k(job)["u0"]} == {("buys", "i"), ("follows", "u")}
    assert len(job.results("shelf")) == 4


def test_hard_negatives_are_pushed_down(job):
    task = as_shop(job)
    edges = purchases(tastes=2)
    edges["dst"][::6] = ["hit"] * 60 + ["i0"] * 20
    job.write("edges.csv", edges)
    shown = [f"u{user}" for user in range(60, 80)]
    job.write("shown.csv", {"src": shown, "dst": ["hit"] * 20})
    scores = []
    for tables in ({}, {"hard_negatives": {"uri": "shown.csv"}}):
        task.update(tables)
        job.run(*LONGER, "trainer_config.early_stop_patience=0")
        scores.append(np.mean([job.embeddings("user")[user] for user in shown], axis=0) @ job.embeddings("item")["hit"])
    assert scores[1] < scores[0] - 0.03


def test_sparse_updates_stay_equal_on_uneven_ranks_and_leave_unused_rows_alone(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.spec("""
        import copy, os

        class Spec(LinkPrediction):
            def loss(self, batch):
                table = self.model.encoder.node_inputs.types["user"].vectors[0].weight
                self.seen = [*getattr(self, "seen", []), (table.detach().clone(), len(batch))]
                return super().loss(batch)

            def eval(self, config, device):
                state = self.model.state_dict(), self.optimizer.state_dict()["state"]
                torch.save((state, self.seen), f"rank-{os.environ['RANK']}.pt")
                return super().eval(config, device)
    """)
    sets = [
        "dataset_config.sampling.num_neighbors=[1]",
        "trainer_config.early_stop_patience=0",
        f"{TASK}.num_uniform_negatives=2",
    ]
    examples = job.prepare().split_size("train")
    job.train(*sets, f"trainer_config.batch_size={-(-examples // 31)}", nproc=3)
    states, seen = zip(*(torch.load(job.folder / f"rank-{rank}.pt") for rank in range(3)))
    assert len(set(map(len, seen))) == 2 and sum(size for each in seen for _, size in each) == 2 * examples
    for state, steps in zip(states[1:], seen[1:]):
        torch.testing.assert_close(state, states[0], atol=0, rtol=0)
        torch.testing.assert_close(steps[5][0], seen[0][5][0], atol=0, rtol=0)
    assert 0 < (seen[0][5][0] != seen[0][4][0]).any(dim=1).sum() < 65
    on_three = job.json("metrics.json")["baselines"]
    job.train("trainer_config.cls_path=link_prediction")
    assert job.json("metrics.json")["baselines"] == on_three


def test_a_users_spec_with_a_pyg_model_and_its_own_metric(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.spec("""
        from torch_geometric.nn import SAGEConv

        class Model(torch.nn.Module):
            def __init__(self, config):
                super().__init__()
                self.inputs, self.conv = NodeInputs(config), SAGEConv(16, 16)

            def forward(self, batch):
                x, edges = self.inputs(batch), batch.graph.edge_index_dict
                return {dst: self.conv((x[src], x[dst]), edges[src, name, dst]) for src, name, dst in edges}

        class Spec(ModelingTaskSpec):
            def build_model(self, config):
                return Model(config)

            def loss(self, batch):
                x = self.model(batch)
                scores = x["user"][batch.root_node_indices] @ x["item"][batch.candidate_indices].T
                is_kept = batch.is_negative.scatter(1, batch.positives[:, None], True)
                return torch.nn.functional.cross_entropy(scores.masked_fill(~is_kept, -torch.inf), batch.positives)

            def infer_batch(self, batch, device):
                return InferBatchResults(self.model(batch)[batch.root_node_type][batch.root_node_indices])

            def metrics(self, predictions, labels):
                return {"gap": predictions[labels == 1].mean() - predictions[labels == 0].mean()}
    """)
    job.run(*LONGER, "trainer_config.monitor=loss", "inferencer_config.top_k=3")
    found = job.json("metrics.json")["test"]
    assert found["roc_auc"] > 0.85 and found["gap"] > 0 and "recall@3" in found
    assert len(top_k(job)) == 80


def test_an_own_loop_trains_a_decoder_that_runs_outside_the_model(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.spec("""
        import os
        from torch.distributed.algorithms.join import Join

        class Spec(LinkPrediction):
            def train(self, config, device, profiler=None):
                before = self.model.module.decoders[0].out.weight.clone()
                with Join([self.model]):
                    for batch in self.data_loader("train"):
                        self.optimizer.zero_grad()
                        self.loss(batch).backward()
                        self.optimizer.step()
                torch.save((before, self.model.module.decoders[0].out.weight), f"rank-{os.environ['RANK']}.pt")
    """)
    job.train("trainer_config.trainer_args.decoder=mlp", "trainer_config.batch_size=70", nproc=2)
    (before, first), (_, second) = (torch.load(job.folder / f"rank-{rank}.pt") for rank in (0, 1))
    assert torch.equal(first, second) and not torch.equal(first, before)


def test_empty_held_out_splits_are_said_and_get_no_scores(job):
    as_shop(job)
    job.write("edges.csv", purchases() | {"split": ["train"] * 480})
    assert "the test split is empty" in job.run()
    assert job.json("metrics.json") == {"val": {"count": 0}, "test": {"count": 0}, "baselines": {}}


def test_what_cannot_be_a_link_job_is_refused(job):
    task = as_shop(job)
    job.write("edges.csv", "src,dst,split\nu,i,train\nu,j,train\nv,i,train\nv,j,train\n")
    assert "every source of user -buys-> item is linked to every destination" in job.refused()
    job.write("edges.csv", "src,dst,split\nu,i,test\nv,j,val\n")
    assert "has no training links" in job.refused()
    job.write("edges.csv", "src,dst,split\nu,i,train\nv,j,train\nu,j,test\n")
    job.write("not.csv", "src,dst,split\nv,i,val\n")
    assert 'no row has split "test"' in job.refused(f"{TASK}.eval_negatives.uri=not.csv")
    job.write("not.csv", "src,dst\ni,u\n")
    assert 'line 2: src "i" is not in' in job.refused(f"{TASK}.hard_negatives.uri=not.csv")
    assert "is the split" in job.refused("dataset_config.edges.0.categorical=[split]")
    assert "needs the time of each edge" in job.refused("dataset_config.split={time: {val: 1, test: 2}}")
    assert "not for a link task" in job.refused("trainer_config.cls_path=node_classification", command="trainer")
    task["supervision_edge_types"] = [BUYS | {"relation": "buy"}]
    assert 'Did you mean "user -buys-> item"?' in job.refused()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pubmed_link", {"common_neighbors": ("mrr", 0.1402, 5e-5)}),
        ("movies", {"popularity": ("recall@20", 0.158, 5e-4), "recent_popularity": ("recall@20", 0.279, 5e-4)}),
    ],
)
def test_the_baselines_give_the_published_figures(job, name, expected):
    config = ROOT.parent / f"shared/jobs/{name}.yaml"
    if not config.exists():
        pytest.skip("the public data sets are not beside this checkout")
    job.spec("""
        class Spec(LinkPrediction):
            def train(self, config, device, profiler=None): ...
    """)
    job.train(
        "shared_config.output_dir=out",
        "model_config.hidden_dim=4",
        "trainer_config.cls_path=my_spec.Spec",
        config=config,
    )
    for baseline, (metric, value, tolerance) in expected.items():
        assert job.json("metrics.json")["baselines"][baseline][metric] == pytest.approx(value, abs=tolerance)
