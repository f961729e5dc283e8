"""Link prediction through the commands: what it learns, what it writes, and what it refuses."""

import numpy as np
import pytest
import torch
from harness import assert_close
from link_jobs import BUYS, TASK, add_table, as_links, as_shop, purchases, top_k

from gigl_like import Predictor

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
    job.config["model_config"]["source_vectors"] = "mlp" in args  # From so few links, it learns less without them.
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


@pytest.mark.parametrize(("given", "chosen"), [("auto", "allow"), ("exclude", "exclude")])
def test_the_metrics_are_those_of_the_lists_that_are_written_as_test_begins(job, given, chosen):
    as_shop(job, repeats=given)
    random = np.random.default_rng(0)
    users = random.integers(30, size=600)
    items = np.where(random.random(600) < 0.7, users + random.integers(3, size=600), random.integers(32, size=600))
    job.write("edges.csv", {"src": users, "dst": items, "t": np.arange(600)})
    job.write("past.csv", {"src": users[:500], "dst": items[:500], "t": np.arange(500)})
    job.edges["time"], job.dataset["split"] = "t", {"time": {"val": 400, "test": 500}}
    job.config["inferencer_config"] = {"top_k": 5}
    job.train()
    job.infer("dataset_config.edges.0.uri=past.csv")
    assert f"repeats: {chosen}" in (job.out / "config.yaml").read_text()
    lists = {int(user): [int(row["dst"]) for row in rows] for user, rows in top_k(job).items()}
    past, later = set(zip(users[:500], items[:500])), set(zip(users[500:], items[500:]))
    assert any((user, item) in past for user in lists for item in lists[user]) == (chosen == "allow")
    scored, hits = later if chosen == "allow" else later - past, {}
    for user, item in scored:
        hits.setdefault(user, []).append(item in lists[user])
    metrics = job.json("metrics.json")
    assert metrics["test"]["recall@5"] == pytest.approx(np.mean([np.mean(each) for each in hits.values()]))
    assert metrics["test"]["count"] == metrics["baselines"]["popularity"]["count"] == len(scored)
    assert job.json("dataset.json")["links"][0]["test"]["repeats"] == len(later & past)
    job.command("gigl-like evaluate")
    assert job.json("evaluation/test/metrics.json") == pytest.approx(metrics["test"])
    job.edges["uri"] = "past.csv"
    assert [int(row.id) for row in Predictor(job.save(), device="cpu").top_k(0, 5)] == lists[0]


def test_rows_of_no_weight_and_dislikes_are_not_links(job):
    as_shop(job)
    columns = {"src": list("uuuvvv"), "dst": list("ijkijk"), "split": ["train"] * 3 + ["test"] * 3}

    def counts(name, values, *sets):
        job.write("edges.csv", columns | {name: values})
        splits = job.prepare(*sets).statistics()["splits"]
        return splits["train"], splits["test"]

    assert counts("plays", [2, 0, 1, 0, 0, 5], "dataset_config.edges.0.weight=plays") == (2, 1)
    assert counts("userRating", [4, -3, None, -1, 2, 0]) == (2, 1)
    assert counts("liked", [1, 0, 1, 0, 0, 1], "dataset_config.edges.0.sign=liked") == (2, 1)
    assert counts("sign", list("+-+--+")) == (2, 1)
    assert counts("vote", [1, 0, 1, 0, 0, 1]) == (2, 1)
    assert counts("label", [1, 0, 1, 0, 0, 1], "dataset_config.edges.0.sign=label") == (2, 1)
    message = job.refused(command="gigl-like prepare")
    assert 'line 3: label "0" may mean' in message and 'sign: "label"' in message
    job.dataset["nodes"] = {"item": {"uri": "items.csv"}}
    job.write("items.csv", {"id": list("ijkl")})
    assert counts("vote", [1, -1, 1, -1, 1, 1], "dataset_config.edges.0.sign=''") == (3, 3)
    assert counts("rating", [7, -1, 0, -1, 9, 3]) == (3, 3)  # Here -1 is no rating at all.
    assert counts("rating", [7, 0, 1, 2, 9, 3]) == (3, 3)
    job.write("edges.csv", {"src": np.arange(20), "dst": ["i"] * 20, "split": ["train"] * 20, "label": [1] + [0] * 19})
    assert job.prepare().split_size("train") == 20  # A rare flag.
    job.write("parts/a.csv", columns | {"rating": [4, -3, 1, -1, 2, 0]})
    job.write("parts/b.csv", "src,dst,split\nw,i,train\n")  # A column that some file lacks is not read unasked.
    assert job.prepare("dataset_config.edges.0.uri=parts").split_size("train") == 4
    assert counts("balance", [4, -3, 1, -1, 2, 0], "dataset_config.edges.0.features=[balance]") == (3, 3)


def test_negatives_that_are_links_are_dropped(job):
    as_shop(job, eval_negatives={"uri": "not.csv"}, hard_negatives={"uri": "not.csv"})
    job.write("edges.csv", "src,dst,split\nu,i,train\nv,j,train\nw,k,train\nu,j,test\n")
    job.write("not.csv", "src,dst,split\nu,i,test\nu,j,test\nu,k,test\n")
    (links,) = job.prepare().links.values()
    assert links.eval_negatives["test"].dst.tolist() == [2]
    assert links.hard_negatives.dst.tolist() == [1, 2]  # Training is not told of the test link.
    job.write("not.csv", "src,dst,split\nu,i,test\nu,j,test\n")
    assert "every test pair is a link" in job.refused()


def test_integer_predictions_are_written(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.spec("""
        class Spec(LinkPrediction):
            def infer_batch(self, batch, device):
                embeddings = self.model(batch)
                return InferBatchResults(embeddings, embeddings.argmax(dim=1))
    """)
    job.run()
    assert all(row["prediction"] == np.argmax(row["embedding"]) for row in job.results("user").values())


def test_sizes_past_the_limits_are_refused_before_they_are_allocated(job):
    as_shop(job)
    job.write("edges.csv", {"src": np.arange(40_000), "dst": np.arange(40_000), "split": ["train"] * 40_000})
    negatives, validate = "trainer_config.trainer_args.num_negatives", "gigl-like validate"
    assert "must be from 0 to 16,384" in job.refused(f"{negatives}=5000000", command=validate)
    assert "Lower batch_size" in job.refused("trainer_config.batch_size=5000000", command=validate)
    sets = f"{negatives}=16000", "model_config.out_dim=128"
    assert "Lower trainer_args.num_negatives" in job.refused(*sets, command="trainer")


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
        job.run(*LONGER, "trainer_config.early_stop_patience=0", "model_config.source_vectors=true")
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
    network = {"network": {"weight": 1, "val": {}, "test": {}}}
    splits = {"val": {"count": 0}, "test": {"count": 0}}
    assert job.scores() == splits | {"estimators": network, "baselines": {}, "intervals": {}}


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
    assert "not for link tasks" in job.refused("trainer_config.cls_path=node_classification", command="trainer")
    task["supervision_edge_types"] = [BUYS | {"relation": "buy"}]
    assert 'Did you mean "user -buys-> item"?' in job.refused()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pubmed_link", {"common_neighbors": ("mrr", 0.1402, 5e-5)}),
        ("movies", {"popularity": ("recall@20", 0.158, 5e-4), "recent_popularity": ("recall@20", 0.280, 5e-4)}),
    ],
)
def test_the_baselines_give_the_published_figures(job, public_data, name, expected):
    config = public_data.job(name)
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
