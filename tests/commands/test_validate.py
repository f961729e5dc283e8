"""`gigl-like validate`."""

import numpy as np


def test_every_problem_is_listed_at_once_with_the_tips(job):
    nodes = job.communities(200)
    nodes |= {"refund": nodes["y"] * 7.5 + 1, "age": ["31"] * 199 + ["old"], "size": ["big"] + ["2"] * 199}
    nodes["id"][199] = "n3"
    job.write("nodes.csv", nodes)
    job.write("edges.csv", {"src": ["n1", "ghost"] + ["n2"] * 30_000, "dst": ["nobody", "n1"] + ["n5"] * 30_000})
    job.nodes["features"] = ["x", "refund", "age", "size", "hieght"]
    log = job.command("gigl-like validate", status=2)
    tips, problems = log.split("error: ")
    assert problems.startswith("7 problems:") and "Traceback" not in log
    for text in ('no column "hieght"', '"n3" is also at', '"old" is not a', '"big" is not a', '"ghost"', '"nobody"'):
        assert text in problems
    assert '"refund" alone predicts "y"' in problems and '"x" alone' not in log
    assert "y = 1" in tips
    assert not (job.out / "model").exists()
    job.nodes["features"] = ["x"]
    assert 'no metric "nonsense"' in job.refused("trainer_config.monitor=nonsense", command="gigl-like validate")
    job.config["trainer_config"]["num_epochs"], job.config["model_config"]["dropout"] = -1, 3
    assert len(job.refused(command="gigl-like validate").splitlines()) == 2


def test_a_sound_job_passes_and_a_bad_setting_does_not(job):
    job.write(
        "nodes.csv", {"id": np.arange(3000), "x": np.ones(3000), "y": np.arange(3000) % 2, "split": ["train"] * 3000}
    )
    job.write("edges.csv", {"src": np.arange(1, 3000), "dst": np.zeros(2999, int)})
    log = job.command("gigl-like validate")
    assert "are valid" in log and "The graph takes" in log and '"0" has 2,999 edges' in log
    assert "no file at" in job.refused("inferencer_config.only_ids.node.uri=gone.csv", command="gigl-like validate")
    assert "cosine" in job.refused("trainer_config.scheduler=cosin", command="gigl-like validate")


def test_a_batch_that_would_not_fit_is_refused(job):
    job.write(
        "nodes.csv",
        {"id": np.arange(9000), "x": np.ones(9000), "y": np.arange(9000) % 2, "split": ["train"] * 2 + ["val"] * 8998},
    )
    job.write("edges.csv", {"src": np.arange(1, 9000), "dst": np.zeros(8999, int)})
    sets = [
        "dataset_config.sampling.num_neighbors=[-1, -1]",
        "inferencer_config={mode: sampled, inference_batch_size: 9000}",
    ]
    assert "over the limit" in job.refused(*sets, "model_config.conv=sage", command="trainer")


def test_pic50_gives_baces_label_away(job, public_data):
    file = public_data.path("moleculenet/bace.csv.gz")
    job.dataset.clear()
    job.dataset["graphs"] = {"uri": str(file), "smiles": "smiles", "features": ["pIC50", "MW", "AlogP"]}
    job.config["task_metadata"] = {"graph_based_task_metadata": {"labels": ["Class"]}}
    log = job.refused(command="gigl-like validate")
    assert '"pIC50" alone predicts "Class"' in log and log.count("alone predicts") == 1
