"""`gigl-like init` writes a config that runs, and marks what it guessed."""

import subprocess
import sys

import pytest
import yaml
from harness import ROOT

from gigl_like import InputError
from gigl_like._config.graph_types import LINK_TASK
from gigl_like._config.load import load_config, read_config
from gigl_like._ingest.cache import prepared_graph
from gigl_like._pipeline.init import init

COUNT = 30
USERS = [f"u{number}" for number in range(COUNT)]
RING = {"src": USERS, "dst": USERS[1:] + USERS[:1]}


def guess(job, tables, *labels, should_prepare=True):
    output = job.folder / "configs/job.yaml"
    output.unlink(missing_ok=True)
    init([str(job.write(name, content)) for name, content in tables.items()], list(labels), output)
    read_config(output)
    if should_prepare:
        prepared_graph(load_config(output, [f"shared_config.cache_dir={job.folder / 'cache'}"]))
    config = yaml.safe_load(output.read_text())
    return config["dataset_config"], config["task_metadata"]


def test_the_command_writes_a_config_that_runs_and_never_overwrites(job):
    job.communities(40)
    argv = ["gigl-like", "init", "nodes.csv", "edges.csv", "--label", "y"]
    assert job.finish(*job.start(*argv)).status == 0
    text = (job.folder / "gbml_config.yaml").read_text()
    assert "features: [x]  # guess" in text and "labels: [y]\n" in text
    job.run("shared_config.output_dir=out", "trainer_config.num_epochs=1", config=job.folder / "gbml_config.yaml")
    assert len(job.results()) == 40
    again = job.finish(*job.start(*argv))
    assert again.status == 2 and "exists" in again.log and (job.folder / "gbml_config.yaml").read_text() == text


def test_init_imports_no_torch():
    code = "import sys, gigl_like._pipeline.init; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_columns_get_their_roles_and_names_stay_text(job):
    odd = ["no", "null", "010", "1e3", "a: b # c", "*", "[x]", 'q"\u2028: 1', "größe", "<<"]
    users = {"row": range(COUNT), "user_id": USERS, "email": [f"{each}@a.org" for each in USERS]}
    users |= {"account": [10**9 + 7 * at for at in range(COUNT)], "zip": ["01234", "20095"] * 15}
    users |= {name: [0.5, 2] * 15 for name in odd} | {"v": ["[1 2]", "[3 4]"] * 15, "gone\u2028x: 1": [None] * COUNT}
    users |= {"fold": ["Train", "train", "valid"] * 10, "class": ["a", "b"] * 15}
    dataset, task = guess(job, {"users.csv": users, "knows.csv": {"a": RING["src"], "b": RING["dst"]}})
    fields = {"uri": "../users.csv", "id": "user_id", "features": [*odd, "v"], "categorical": ["zip"]}
    assert (dataset["nodes"], dataset["split"]) == ({"user": fields}, {"column": "fold"})
    assert [dataset["edges"][0][name] for name in ("src", "dst", "dst_node_type")] == ["a", "b", "user"]
    assert task["node_based_task_metadata"]["labels"] == ["class"]


def test_edges_with_their_own_ids_times_and_labels(job):
    payments = {"id": range(COUNT), "payer": USERS, "payee": USERS[:3] * 10, "fraud": [0, 1] * 15}
    payments["when"] = [f"{day + 1:02}/01/2024" for day in range(COUNT)]
    tables = {"users.csv": {"name": USERS[:-1]}, "payments.csv": payments}
    dataset, task = guess(job, tables)
    (edges,) = dataset["edges"]
    assert [edges[name] for name in ("src", "dst", "time", "time_format")] == ["payer", "payee", "when", "%d/%m/%Y"]
    assert (edges["features"], edges["on_unknown_node"], list(task)) == (["fraud"], "drop", [LINK_TASK])
    assert dataset["split"] == {"time": {"val": "2024-01-25T00:00:00Z", "test": "2024-01-28T00:00:00Z"}}
    dataset, task = guess(job, tables, "fraud", should_prepare=False)
    assert task["link_based_task_metadata"]["labels"] == ["fraud"] and "features" not in dataset["edges"][0]


def test_files_with_no_header_remarks_titles_and_totals(job):
    content = "".join(f"{at}\t" + f"{at % 2}\t" * 9 + f"{'ab'[at % 2]}\n" for at in range(COUNT))
    snap = "# A graph, of four\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n0\t3\n"
    dataset, _ = guess(job, {"papers.content": content, "cites.txt": snap}, "topic")
    assert dataset["nodes"]["paper"]["columns"] == ["column_{1..10}", "topic"]
    assert dataset["nodes"]["paper"]["features"] == ["column_{2..10}"] and dataset["edges"][0]["src"] == "FromNodeId"
    sheet = "Shops, May;;\n\nid;sales;y\na;1,5;0\nb;2,5;1\nc;1,5;1\nTotal;5,5;2\n"
    dataset, _ = guess(job, {"shops.csv": sheet, "near.txt": "a   b\nb   c\na   c\n"})
    assert dataset["nodes"]["shop"] == {"uri": "../shops.csv", "footer_rows": 1, "id": "id", "features": ["sales"]}


def test_text_molecules_and_split_files(job):
    users = {"id": USERS, "bio": [f"likes the number {at}" for at in range(COUNT)], "tags": ["a|b", "b"] * 15}
    tables = {"users.parquet": users, "train.csv": RING, "test.csv": {"src": ["u1"], "dst": ["u7"]}}
    dataset, _ = guess(job, tables, should_prepare=False)
    assert (dataset["nodes"]["user"]["text"], dataset["nodes"]["user"]["categorical"]) == (["bio"], ["tags"])
    assert (len(dataset["edges"]), dataset["split"]) == (1, {"files": {}})
    molecules = {"structure": ["[Cl].CC(C)N", "c1ccccc1", "CC(=O)O"], "pIC50": [1.5, 2, 9], "active": [0, 0, 1]}
    dataset, task = guess(job, {"m.csv": molecules}, should_prepare=False)
    assert (dataset["graphs"], list(dataset["split"])) == ({"uri": "../m.csv", "smiles": "structure"}, ["scaffold"])
    assert task == {"graph_based_task_metadata": {"labels": ["active"]}}


def test_tables_that_make_no_job_are_refused_and_nothing_is_written(job):
    for tables, labels, message in [
        ({"e.csv": RING | {"amount": [1, 2] * 15}}, ["amont"], 'no table has a column "amont". Did you mean "amount"'),
        ({"n.csv": {"id": USERS}}, [], "no table holds edges"),
        ({"n.csv": "id,x\n"}, [], "no rows to guess from"),
        ({"n.csv": "id,x\n,kg\na,1\nb,2\n"}, [], "line 2: id is blank"),
        ({"n.csv": ""}, [], "no rows to guess from"),
        ({"n.csv": "x\n1.5\n1.5\n"}, [], "no column tells the rows apart"),
    ]:
        with pytest.raises(InputError, match=message):
            guess(job, tables, *labels)
        assert not (job.folder / "configs").exists()


def test_public_data(tmp_path):
    data = ROOT.parent / "shared/data"
    if not data.is_dir():
        pytest.skip("the public data is not beside the repository")
    for name, types, task in [("acm", ["author", "paper", "subject"], "node"), ("mutag", ["node"], "graph")]:
        init(sorted(map(str, (data / name).iterdir())), [], tmp_path / name)
        config = read_config(tmp_path / name).pb
        assert sorted(config.dataset_config.nodes) == types
        assert getattr(config.task_metadata, f"{task}_based_task_metadata").labels == ["label"]


def test_a_file_of_labels_is_not_taken_for_the_table_that_it_labels(job):
    ids = [f"p{number}" for number in range(COUNT)]
    payments = {
        "payment_id": ids,
        "user_id": USERS[:10] * 3,
        "shop_id": ["s1", "s2", "s3"] * 10,
        "amount": [1.5] * COUNT,
    }
    tables = {"users.csv": {"id": USERS}, "transactions.csv": payments}
    with pytest.raises(InputError, match=r"labels\.csv seems to hold labels for some rows of .*transactions\.csv"):
        guess(job, tables | {"labels.csv": {"payment_id": ids[:20], "fraud": [0, 1] * 10}}, "fraud")
    guess(job, tables | {"transactions.csv": payments | {"fraud": [0, 1] * 15}}, "fraud")
    assert 'For results by "payment_id"' in (job.folder / "configs/job.yaml").read_text()
