"""A model from day one, on day two's tables: the inferencer, and a real server."""

import http.client
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import Job, assert_close
from link_jobs import as_shop
from servers import server


def test_day_two_is_inferred_and_served_from_a_model_folder_alone(job, tmp_path_factory):
    nodes = job.communities(300) | {"shade": ["red", "blue", "red"] * 100, "cents": np.arange(300)}
    job.write("nodes.csv", nodes)
    job.nodes.update(features=["x", "cents"], categorical=["shade"])
    job.run()
    first, later = job.embeddings(), Job(tmp_path_factory.mktemp("later"))
    shutil.copytree(job.out / "model", later.folder / "model")
    later.config = {"dataset_config": {"nodes": {"node": {"uri": "nodes.csv"}}, "edges": [later.edges]}}
    later.config["shared_config"] = {"output_dir": "out", "trained_model_metadata": {"trained_model_uri": "model"}}
    more = {"shade": "green", "cents": 5, "x": 0.5, "id": "n300"}
    later.write("nodes.csv", rows := {name: [value, *nodes[name][::-1]] for name, value in more.items()})
    later.write("edges.csv", (job.folder / "edges.csv").read_text() + '"n300","n0"\n')
    assert "drifted" not in later.infer()
    found, pairs = later.results(), re.findall(r'"(n\d+)","(n\d+)"', (job.folder / "edges.csv").read_text())
    assert [key for key, row in found.items() if row["is_new"]] == ["n300"]
    near = {"n0"} | {end for pair in pairs if "n0" in pair for end in pair}
    near |= {end for pair in pairs if near & set(pair) for end in pair}
    assert_close(
        {key: found[key]["embedding"] for key in set(first) - near}, {key: first[key] for key in set(first) - near}
    )
    assert not np.allclose(found["n0"]["embedding"], first["n0"])

    with server(later) as call:
        assert call("/health") == (200, {"status": "ok"}) and call("/v1/classes") == (200, [[0, 1]])
        assert "/v1/predict-new" in call("/openapi.json")[1]["paths"]
        new = {"row": more, "edges": {"to": [{"dst": "n0"}]}}
        other = {"row": more | {"id": "n0", "x": 99}, "edges": {"to": [{"dst": "n300"}]}}
        requests = [("/v1/predict", {"ids": ["n300"]}), ("/v1/predict-new", new), ("/v1/predict-new", other)] * 4
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(lambda each: call(*each), requests))
        assert answers[:3] * 4 == answers
        for answer in (answers[0][1][0], answers[1][1]):
            assert answer["is_new"] and answer["probabilities"] == pytest.approx(
                found["n300"]["probabilities"], abs=1e-5
            )
        for route, body, status, named in (
            ("predict", {"ids": ["ghost"]}, 422, 'ids: "ghost"'),
            ("predict", {"ids": ["\ud800"]}, 422, "ids"),
            ("predict", {"ids": "n1"}, 422, "ids:"),
            ("predict", {"ids": ["n1"], "type": "node"}, 422, "type:"),
            ("predict", {"ids": ["n1"], "node_type": "nod"}, 422, "node_type"),
            ("predict", b"{", 422, "JSON"),
            ("predict", {"ids": ["n" * 2**23]}, 413, "body"),
            ("predict", {"ids": ["n1"] * 1001}, 422, "at most 1000"),
            ("predict-new", new | {"edges": {"to": [0] * 300_000}}, 422, "edges.to.0"),
            ("predict-new", {"row": {"id": "z", "x": 1, "shade": "red"}}, 422, '"cents"'),
            ("predict-new", {"row": more | {"x": "tall"}}, 422, 'x "tall" is not a number'),
            ("predict-new", new | {"edges": {"too": [{"dst": "n0"}]}}, 422, '"too"'),
            ("predict-new", new | {"edges": {"to": [{"dst": "ghost"}]}}, 422, 'dst "ghost"'),
            ("predict-new", new | {"edges": {"to": [{"src": "n300", "dest": "n0"}]}}, 422, 'no column "dst"'),
            ("predict-new", new | {"edges": {"to": [{"dst": ["n0"]}]}}, 422, "dst must be the id"),
            ("predict-new", {"row": more | {"shade": "\ud83d"}}, 422, "'shade' holds half"),
            ("top-k", {"id": "n1"}, 422, "link prediction model"),
        ):
            answer = call(f"/v1/{route}", body)
            assert answer[0] == status and named in answer[1], answer
        assert call("/health", Host="rebound.example")[0] == 400

    later.write("wanted.csv", "id\nn7\nn300\nn7\n")
    later.infer("inferencer_config.only_ids.node={uri: wanted.csv, values: [n2]}")
    assert_close(later.embeddings(), {key: found[key]["embedding"] for key in ("n2", "n7", "n300")})
    assert '"n999" is not among' in later.refused("inferencer_config.only_ids.node.values=[n999]", command="inferencer")
    later.write("nodes.csv", rows | {"cents": np.array(rows["cents"]) * 100})
    for command in ("gigl-like validate", "gigl-like serve --port 0"):
        assert "allowed_drift" in later.refused(command=command)
    assert '"cents" of node has drifted' in later.infer("inferencer_config.allowed_drift=[cents]")
    assert [each["column"] for each in later.json("inference/dataset.json")["drift"]] == ["cents"]
    later.write("nodes.csv", {name: rows[name] for name in ("id", "x", "shade")})
    assert 'no column "cents"' in later.refused(command="inferencer")
    assert 'no column "cents"' in later.refused(command="gigl-like validate")


def test_only_loopback_is_served_without_a_token(job):
    job.train()
    assert "GIGL_LIKE_TOKEN" in job.refused(command="gigl-like serve --host 0.0.0.0")
    job.environment["GIGL_LIKE_TOKEN"] = token = os.urandom(12).hex()
    with server(job, "--journal", "journal") as call:
        assert call("/health")[0] == 200
        paths = call("/openapi.json")[1]["paths"]
        assert {"/v1/append", "/v1/predict-edges", "/v1/predict-graphs", "/v1/reload", "/metrics"} < paths.keys()
        for path in paths.keys() - {"/health"}:
            assert call(path, {} if "post" in paths[path] else None)[0] == 401, path
        page = call("/docs")[1]
        assert all(f" {path}</h2>" in page for path in paths) and not re.search(r"https?:|\bsrc=", page)
        for header, status in (("", 401), (f"Bearer {token}x", 401), (f"Bearer {token}", 200)):
            assert call("/v1/predict", {"ids": ["a"]}, Authorization=header)[0] == status


def test_curl_is_understood_and_stalled_clients_neither_hold_memory_nor_keep_the_server_up(job):
    job.train()
    with server(job) as call:
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        assert call("/v1/predict", {"ids": ["a"]}, **form) == call("/v1/predict", {"ids": ["a"]})
        assert call("/v1/predict", {"ids": ["a"]}, **form, Origin="https://other.example")[0] == 422
        assert len(call("/v1/predict", {"ids": ["a"], "k" * 200_000: 1})[1]) < 3000

        def begin_request(length):
            connection = http.client.HTTPConnection(call.address, timeout=60)
            connection.request("POST", "/v1/predict", b'{"ids": ', {"Content-Length": str(length)})
            return connection

        assert begin_request(10**12).getresponse().status == 413
        stalled = [begin_request(100) for _ in range(10)]
        assert call("/v1/predict", {"ids": ["a"]})[0] == 200
        call.process.terminate()
        call.process.join(25)  # Short of the time after which the stalled requests would be refused.
        assert call.process.exitcode == 0
        for connection in stalled:
            connection.close()


def test_a_request_for_a_list_carries_its_own_rules(job):
    as_shop(job)
    job.write("edges.csv", {"src": ["a", "b", "b", "c", "c", "c"], "dst": ["x", "x", "y", "x", "y", "z"]})
    job.dataset["split"] = {"hash": {"val": 0, "test": 0}}
    job.config["model_config"] = {"estimators": ["history"]}
    job.train()
    with server(job) as call:

        def listed(route, **body):
            return [entry["id"] for entry in call(f"/v1/{route}", body)[1]]

        assert listed("top-k", id="a") == ["y", "z"]
        assert listed("top-k", id="nobody") == ["x", "y", "z"]
        assert listed("top-k", id="a", repeats="allow", exclude=["y"]) == ["x", "z"]
        assert listed("top-k-new", row={"id": "d"}, edges={"buys": [{"dst": "y"}]}, candidates=["y", "z"]) == ["z"]
        for field, value in (("candidates", "w"), ("repeats", "often")):
            status, detail = call("/v1/top-k", {"id": "a", field: value})
            assert status == 422 and field in detail
