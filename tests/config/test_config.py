import contextlib
import dataclasses
import json
import random
import re

import pytest
from harness import ROOT

from gigl_like import InputError
from gigl_like.config.components import arguments
from gigl_like.config.load import checked_config

BASE = """\
dataset_config:
  nodes:
    user: {uri: data/users.csv}
"""


def load(tmp_path, text, *sets):
    (tmp_path / "job.yaml").write_text(BASE + text)
    return checked_config(tmp_path / "job.yaml", sets)


def test_values_are_read_by_their_fields_type(tmp_path):
    text = """\
  sampling: {numNeighbors: [-1, 010]}
  split: {column: no}
trainerConfig: {optimizer: {args: {lr: 1e-3, code: 010}}, num_epochs: 1e2}
shared_config: {is_graph_directed: "False"}
"""
    config = load(tmp_path, text).pb
    assert config.dataset_config.sampling.num_neighbors == [-1, 10]
    assert config.dataset_config.split.column == "no"
    assert dict(config.trainer_config.optimizer.args.items()) == {"lr": 0.001, "code": "010"}
    assert config.trainer_config.num_epochs == 100
    assert config.shared_config.is_graph_directed is False


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "trainer_config:\n  num_epoch: 3\n",
            'line 5: trainer_config has no field "num_epoch". Did you mean "num_epochs"?',
        ),
        ("model_config: {}\nmodel_config: {}\n", "line 5: model_config is given twice"),
        ("model_config: {hidden_dim: 1, hiddenDim: 2}\n", "line 4: hidden_dim is given twice"),
        ("model_config: {dropout: 1.5}\n", "line 4: model_config.dropout must be below 1"),
        ("model_config: {dropout: .nan}\n", "must be a number"),
        ("model_config: {hidden_dim: 2.5}\n", "must be a whole number"),
        ("model_config: {norm: batch}\n", 'Choose from "layer", "none"'),
        ("model_config: {residual: maybe}\n", "must be true or false"),
        ("model_config: 3\n", "must be a mapping"),
        ("model_config: {dropout: [1]}\n", "takes a single value"),
        ("  split: {column: a, hash: {}}\n", "hash cannot be given with column"),
        ("  split: {hash: {val: 0.5, test: 0.5}}\n", "nothing for training"),
        (
            "  edges:\n  - {uri: e.csv, src_node_type: user, dst_node_type: user}\n",
            "line 5: dataset_config.edges.0.relation is required",
        ),
        ("  edges: [{uri: e, src_node_type: users, relation: r, dst_node_type: item}]\n", 'Did you mean "users"?'),
        ("    ../up: {uri: a.csv}\n", "cannot name a node type"),
        ("    item: {uri: a.csv, encoding: rot13}\n", "no known encoding"),
        ("graph_metadata: {node_types: [user, item]}\n", "item: {uri: FILE"),
        ("    item: {uri: a.csv, features: [*_rate]}\n", "line 4: not valid YAML"),
        ("trainer_config: {trainer_args: &a {b: *a}}\n", "nested more than"),
        ("model_config: !include model.yaml\n", 'line 4: the tag "!include" is not read'),
        ("model_config:\u00a0\n  norm: none\n", "Line 4 has a no-break space"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        load(tmp_path, text)
    assert str(caught.value).startswith(str(tmp_path / "job.yaml"))
    assert message in str(caught.value)


def test_paths_start_from_the_file_or_for_set_from_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    config = load(tmp_path, "", "shared_config.output_dir=out")
    assert config.pb.dataset_config.nodes["user"].uri == str(tmp_path / "data/users.csv")
    assert config.output_dir == ROOT / "out"


def test_set_merges_mappings_replaces_lists_and_clears(tmp_path):
    text = """\
  edges: [{uri: e.csv, src_node_type: user, relation: r, dst_node_type: user}]
  sampling: {num_neighbors: [1, 2, 3]}
  split: {column: s}
model_config: {hidden_dim: 3, dropout: 0.1}
trainer_config: {optimizer: {args: {lr: 1, eps: 2}}}
"""
    sets = [
        "dataset_config.sampling.num_neighbors=[-1]",
        "dataset_config.edges.0.src=a=b",
        "dataset_config.nodes.user.features=[f]",
        "dataset_config.split.hash.val=0.3",
        "model_config.dropout=null",
        "trainer_config.optimizer.args.lr=3e-4",
    ]
    config = load(tmp_path, text, *sets).pb
    dataset = config.dataset_config
    assert (dataset.sampling.num_neighbors, dataset.edges[0].src, dataset.nodes["user"].features) == (
        [-1],
        "a=b",
        ["f"],
    )
    assert (dataset.split.WhichOneof("kind"), dataset.split.hash.test) == ("hash", 0.1)
    assert config.model_config.hidden_dim == 3 and not config.model_config.HasField("dropout")
    assert dict(config.trainer_config.optimizer.args.items()) == {"lr": 3e-4, "eps": 2}


@pytest.mark.parametrize(
    "override", ["seed", "trainer_config.sed=1", "dataset_config.edges.0.src=a", "trainer_config.seed.a=1"]
)
def test_a_bad_set_is_named(tmp_path, override):
    with pytest.raises(InputError, match=f"^--set {override}: "):
        load(tmp_path, "", override)


def test_json_and_merge_keys_parse(tmp_path):
    merged = load(tmp_path, "    a: &t {uri: t.csv, id: key}\n    b: {<<: *t, id: other}\n").pb.dataset_config.nodes[
        "b"
    ]
    assert (merged.uri, merged.id) == (str(tmp_path / "t.csv"), "other")
    (tmp_path / "job.json").write_text(json.dumps({"datasetConfig": {"nodes": {"é😀": {"uri": "a"}}}}, indent="\t"))
    assert list(checked_config(tmp_path / "job.json").pb.dataset_config.nodes) == ["é😀"]


def test_a_written_config_reads_back_the_same(tmp_path):
    config = load(
        tmp_path, "trainer_config: {trainer_args: {a: '1e3', b: 1.0e-7, c: 'true', d: [1, {e: null}], f: no}}\n"
    )
    (tmp_path / "again.yaml").write_text(config.to_yaml())
    assert checked_config(tmp_path / "again.yaml").pb == config.pb


def test_arguments_take_their_annotated_types(tmp_path):
    @dataclasses.dataclass
    class Args:
        count: int = 0
        rate: float = 0
        code: str = ""
        flag: bool = True
        sizes: tuple[int, ...] = ()
        limit: int | None = 1

    def convert(text):
        config = load(tmp_path, f"trainer_config:\n  trainer_args: {text}\n")
        return arguments(config, "trainer_config.trainer_args", config.pb.trainer_config.trainer_args, Args)

    found = convert("{count: '3', rate: 1, code: 007, flag: 'False', sizes: [1, 2], limit: null}")
    assert repr(Args(**found)).endswith("Args(count=3, rate=1.0, code='007', flag=False, sizes=(1, 2), limit=None)")
    with pytest.raises(InputError, match=r"line 5: .*count must be int"):
        convert("{count: 1.5}")
    with pytest.raises(InputError, match=r'line 5: .*no argument "rte". Did you mean "rate"'):
        convert("{rte: 1}")


def test_a_mangled_config_loads_or_raises_input_error(tmp_path):
    whole = """\
  edges: [{uri: e.csv, src_node_type: user, relation: r, dst_node_type: item, time: t, encoding: utf-8, delimiter: x}]
  split: {time: {val: 2024-01-01, test: 2024-02-01}}
  sampling: &a {num_neighbors: [1, 2], window: 3d}
task_metadata: {node_anchor_based_link_prediction_task_metadata: {}}
trainer_config: {optimizer: {name: adam, args: {lr: 1}}, trainer_args: {num_layers: 2}, ratio: {train: 1}}
sharedConfig: {output_dir: out, shouldSkipTraining: no}
"""
    odd = ["", "~", "[]", "{}", "[[1]]", "{a: {b: 1}}", "{[1]: 2}", "*a", "&a", "<<", "!!binary", "-1", "1e999", "²"]
    odd += ["9" * 5000, "٣", '"\\ud800"', '"\\UFFFFFFFF"', '"\\0"', "\udcff", "~nobody/a", "a://b", "? ", "idna", "---"]
    odd += ["0001-01-01T00:00+23:00", "uri", "nodes", "args", "cls_path", "dataset_config", "a.b", "0"]
    tokens, draw, loaded = re.findall(r"[\w./-]+|.|\n", BASE + whole), random.Random(0), 0
    words = [at for at, token in enumerate(tokens) if token[0].isalnum()]
    paths = ["dataset_config.edges.0.src", "dataset_config.nodes.user.uri", "trainer_config.trainer_args.num_layers"]
    for _ in range(300):
        text, sets = list(tokens), []
        if draw.random() < 0.3:
            keys = draw.choice(paths).split(".")
            keys[draw.randrange(len(keys))] = draw.choice([*odd, *keys * 10])
            sets = [f"{'.'.join(keys[: draw.randint(1, 4)])}={draw.choice(odd)}"]
        else:
            text[draw.choice(words) if draw.random() < 0.9 else draw.randrange(len(text))] = draw.choice(odd)
        (tmp_path / "job.yaml").write_bytes("".join(text).encode(errors="surrogateescape"))
        with contextlib.suppress(InputError):
            checked_config(tmp_path / "job.yaml", sets).to_yaml()
            loaded += 1
    assert loaded > 15
