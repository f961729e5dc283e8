"""The GPU path against the CPU path. Its logic runs on a CPU too, given a memory budget as a GPU is."""

import copy

import numpy as np
import pytest
import torch
from harness import assert_close
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import batch_of, fanout, load, random_graph, temporary_job

from gigl_like import InputError
from gigl_like.inference.layerwise import Layerwise
from gigl_like.inference.tables import Space
from gigl_like.nn import Encoder
from gigl_like.pipeline.setup import runs
from gigl_like.runtime.ranks import Host, Ranks
from gigl_like.training.gradient import tensor_float

ALL = 10**9
CUDA = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]
on_each_device = pytest.mark.parametrize("name", ["cpu", pytest.param("cuda:0", marks=CUDA)])

# Makes a CPU run place its graph as a GPU run does.
AS_DEVICE = """
    from gigl_like.sampling.batch.tensors import GraphTensors
    from gigl_like.pipeline.setup import runs

    runs._place = lambda config, graph, ranks: GraphTensors(graph, ranks.device, 10**9)
"""


def parts(sample):
    edges = {
        edge_type: {key: value for key, value in vars(neighbours).items() if value is not None}
        for edge_type, neighbours in sample.edges.items()
    }
    return sample.nodes, sample.counts, edges


def result(encoder, source, roots, seed=0):
    encoder = copy.deepcopy(encoder).to(source.data.device)
    out = encoder(batch_of(source, roots, seed))
    return out, torch.autograd.grad(out.sin().sum(), list(encoder.parameters()), materialize_grads=True)


@on_each_device
@settings(max_examples=15)
@given(
    seed=st.integers(-(2**63), 2**63 - 1),
    sizes=st.lists(st.sampled_from([-1, 0, 1, 2, 3, 25]), min_size=1, max_size=3),
    disjoint=st.booleans(),
    weighted=st.booleans(),
)
def test_the_device_sampler_draws_what_the_cpu_sampler_draws(name, seed, sizes, disjoint, weighted):
    with temporary_job() as job:
        _, edges = random_graph(job, seed % 1000, 12, 170, edge_features=True, weights=True, two_types=True)
        job.write(
            "edges.parquet",
            {key: column.numpy() for key, column in edges.items()} | {"w": (edges["w"] * (edges["w"] > 1)).numpy()},
        )
        sets = fanout(*sizes), f"dataset_config.sampling.strategy={'weighted' if weighted else 'uniform'}"
        host, device = load(job, *sets)[1], load(job, *sets, device=torch.device(name), budget=ALL)[1]
        samples = [parts(batch_of(source, [7, 0, 3], seed, disjoint)._closed_sample()) for source in (device, host)]
        torch.testing.assert_close(*samples, check_device=False)


@on_each_device
@pytest.mark.parametrize("conv", ["sage", "gcn", "gin", "gine"])
@settings(max_examples=5)
@given(
    seed=st.integers(0, 10**6), size=st.integers(1, 6), hops=st.integers(1, 3), flags=st.tuples(*[st.booleans()] * 4)
)
def test_a_padded_sample_gives_the_ragged_samples_values_and_gradients(name, conv, seed, size, hops, flags):
    with temporary_job() as job:
        random_graph(job, seed, 14, 25, *flags[:3])
        if flags[3]:
            job.nodes["features"] = []
        sets = fanout(*[size] * hops), f"model_config={{conv: {{name: {conv}}}, norm: layer, residual: true}}"
        (config, host), (_, device) = load(job, *sets), load(job, *sets, device=torch.device(name), budget=ALL)
        assert batch_of(device, [1])._draw_padded and not batch_of(host, [1])._draw_padded
        encoder = Encoder(config)
        outcomes = [result(encoder, source, [5, 2, 13], seed) for source in (device, host)]
        torch.testing.assert_close(*outcomes, atol=1e-3, rtol=1e-3, check_device=False)


@pytest.mark.parametrize("conv", ["sage", "gcn", "gin", "gine"])
def test_a_padded_step_needs_no_value_from_the_device(job, conv):
    """A meta tensor has a shape and no values, so reading one, or mixing it with the host's, is an error."""
    random_graph(job, 0, 14, 25, edge_features=True, weights=True, two_types=True)
    config, source = load(job, fanout(3, 2), f"model_config.conv.name={conv}", device=torch.device("meta"), budget=ALL)
    out, gradients = result(Encoder(config), source, [1, 2])
    assert out.shape == (2, 4) and all(gradient.is_meta for gradient in gradients)


@on_each_device
@pytest.mark.parametrize("conv", ["sage", "gat"])
def test_results_are_the_same_however_much_fits(name, conv, job):
    random_graph(job, 3, 200, 600, two_types=True)
    sets = fanout(3, 3), f"model_config.conv.name={conv}"
    config, host = load(job, *sets)
    encoder, roots = Encoder(config), {"node": np.arange(0, 200, 3, dtype=np.int32)}
    expected = (
        result(encoder, host, roots["node"]),
        Layerwise(host, roots, Space(config._config)).embed(encoder)["node"][::3],
    )
    whole, seen = ALL - load(job, *sets, budget=ALL)[1].data.spare, []
    for budget in (0, 3000, whole - 1500, whole, ALL):
        source = load(job, *sets, device=torch.device(name), budget=budget)[1]
        seen.append((source.data.has_structure, bool(source.data._cached), source.data.is_whole))
        exact = Layerwise(source, roots, Space(config._config)).embed(copy.deepcopy(encoder).to(name))["node"][::3]
        torch.testing.assert_close(
            (result(encoder, source, roots["node"]), exact), expected, atol=1e-3, rtol=1e-3, check_device=False
        )
        batch = batch_of(source, roots["node"])
        batch._load()
        torch.testing.assert_close(batch.graph["node"].x.cpu(), batch_of(host, roots["node"]).graph["node"].x)
    assert seen == [(False, False, False), (False, True, False), (True, True, False)] + [(True, False, True)] * 2


def test_the_cache_holds_the_rows_with_most_edges(job):
    job.write("edges.csv", "src,dst\nc,a\nc,b\nc,d\n")
    job.write(
        "nodes.csv",
        {
            "id": list("abcd"),
            "x": [str([float(row)] * 10) for row in range(4)],
            "y": [0, 1] * 2,
            "split": ["train"] * 4,
        },
    )
    job.nodes["scaling"] = "none"
    (cache,) = load(job, fanout(1), budget=16 + 40)[1].data._cached.values()
    assert cache._rows.tolist() == [[2.0] * 10]


STEADY = ["model_config={conv: {name: gcn}, dropout: 0, norm: layer}", fanout(3, 3), "trainer_config.batch_size=16"]


@on_each_device
@pytest.mark.parametrize("nproc", [1, 2])
def test_a_run_on_padded_batches_trains_as_the_cpu_does(name, nproc, job):
    device = name.split(":")[0]
    if device == "cuda" and torch.cuda.device_count() < nproc:
        pytest.skip("there are too few GPUs")
    job.communities()
    sets = [*STEADY, "trainer_config.optimizer={name: sgd, args: {lr: 0.3}}", "trainer_config.early_stop_patience=0"]
    job.command("gigl-like run --device cpu", *sets, f"trainer_config.batch_size={16 * nproc}")
    weights, embeddings = job.weights(), job.embeddings()
    if device == "cpu":
        job.spec(AS_DEVICE + "\n    class Spec(NodeClassification): ...\n")
    job.command(f"gigl-like run --device {device}", *sets, nproc=nproc)
    assert_close(job.weights(), weights, 1e-4 if device == "cpu" else 2e-2)
    assert_close(job.embeddings(), embeddings, 1e-4 if device == "cpu" else 5e-2)


@on_each_device
@pytest.mark.parametrize("conv", ["sage", "gat"])
def test_bf16_learns_and_saves_float32(name, conv, job):
    job.communities(240)
    sets = [f"model_config={{conv: {{name: {conv}}}, hidden_dim: 32}}", "trainer_config.num_epochs=15"]
    job.command(f"trainer --device {name.split(':')[0]}", *sets)
    full = job.weights()
    job.command(f"trainer --device {name.split(':')[0]}", *sets, "trainer_config.precision=bf16")
    assert job.json("metrics.json")["test"]["roc_auc"] > 0.9
    assert {weight.dtype for weight in job.weights().values()} == {np.dtype("float32")}
    assert any((job.weights()[key] != full[key]).any() for key in full)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU works")
def test_a_gpu_that_is_counted_and_unusable_is_passed_over_unless_it_is_asked_for(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert Host("auto").device.type == "cpu"
    assert "Running on the CPU, since the GPU cuda:0 cannot be used" in "".join(capsys.readouterr())
    with pytest.raises(InputError, match=r"cannot be used.*Use --device cpu"):
        Host("cuda")


@pytest.mark.parametrize(("given", "used"), [("none", "tf32"), ("tf32", "tf32"), ("ieee", "ieee")])
def test_tf32_is_used_unless_the_caller_chose_a_precision(request, given, used):
    matmul = torch.backends.cuda.matmul
    request.addfinalizer(lambda: setattr(matmul, "fp32_precision", "none"))
    matmul.fp32_precision = given
    with tensor_float(torch.device("cuda")):
        assert matmul.fp32_precision == used
    assert matmul.fp32_precision == given


def test_ranks_with_unequal_free_memory_take_the_same_budget(job, monkeypatch):
    job.communities()
    config, source = load(job)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (ALL, ALL))
    monkeypatch.setattr(Ranks, "all_gather_object", lambda ranks, free: [free, 1000])
    placed = runs._place(config._config, source.data.graph, Ranks(0, 2, torch.device("meta")))
    assert placed.spare <= 1000 and not placed.is_whole
