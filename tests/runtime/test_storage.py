"""Tables, checkpoints, models and results on a real S3 server."""

import io
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import s3fs
from harness import assert_close

from tools.s3_server import BUCKET, program, s3_server

# Once the file `fail` exists, the store's method that it names fails on the second file of the kind that it names.
FLAKY = """
    import os, signal, s3fs
    def flaky(name):
        real, calls = getattr(s3fs.S3FileSystem, name), []
        async def call(self, source, target, *args, **kwargs):
            method, _, text = open("fail").read().partition(" ") if os.path.exists("fail") else ("", "", "")
            if method == name and text in target:
                calls.append(target)
                if len(calls) > 1:
                    raise ConnectionResetError("cut")
            return await real(self, source, target, *args, **kwargs)
        setattr(s3fs.S3FileSystem, name, call)
        s3fs.S3FileSystem.clear_instance_cache()
    flaky("_put_file"), flaky("_cp_file")
    class Spec(NodeClassification):
        def score(self, loader, device):
            if os.path.exists("stop"):
                os.kill(os.getpid(), signal.SIGTERM)
            return super().score(loader, device)
"""


def test_a_job_lives_on_s3_and_a_failed_write_loses_nothing(job, tmp_path_factory):
    if not program():
        pytest.skip("SeaweedFS is not installed: run make seaweedfs")
    job.communities()
    job.spec(FLAKY)
    job.config["trainer_config"]["num_epochs"] = 3
    job.run()
    expected = job.embeddings()
    with s3_server(tmp_path_factory.mktemp("s3")) as job.environment:
        names = {"key": "AWS_ACCESS_KEY_ID", "secret": "AWS_SECRET_ACCESS_KEY", "endpoint_url": "AWS_ENDPOINT_URL"}
        options = {name: job.environment[variable] for name, variable in names.items()}
        s3 = s3fs.S3FileSystem(**options, client_kwargs={"region_name": "us-east-1"}, use_listings_cache=False)

        def results():
            parts = [
                pq.read_table(io.BytesIO(s3.cat(path))) for path in s3.glob(f"{BUCKET}/out/inference/nodes/node/*")
            ]
            assert s3.exists(f"{BUCKET}/out/inference/_SUCCESS") and sum(map(len, parts)) == 120
            return {row["id"]: row["embedding"] for part in parts for row in part.to_pylist()}

        def elsewhere(command, *sets, **options):
            shutil.rmtree(job.folder / "cache")
            return job.command(command, *sets, **options)

        for table in (job.nodes, job.edges):
            s3.put(str(job.folder / table["uri"]), f"{BUCKET}/{table['uri']}/part-0.csv")
            table["uri"] = f"s3://{BUCKET}/{table['uri']}"
        job.config["shared_config"]["output_dir"] = f"s3://{BUCKET}/out"
        stop = job.write("stop", "")
        job.train(status=75)
        stop.unlink()
        assert "Resuming" in elsewhere("trainer")
        sets = ["inferencer_config={inference_batch_size: 50, embedding_formats: [npy]}"]
        elsewhere("inferencer", *sets, nproc=2)
        assert_close(results(), expected)
        assert s3.cat(f"{BUCKET}/out/inference/npy/nodes/node/ids.txt").count(b"\n") == 120
        assert {"config.yaml", "metrics.json", "report.html"} <= {
            path.split("/")[-1] for path in s3.ls(f"{BUCKET}/out")
        }

        job.write("fail", "_put_file staging-")
        for command in ("trainer", "inferencer"):
            log = job.command(command, "trainer_config.seed=1", status=1)
            assert "What was published before is whole" in log and "Traceback" not in log
        assert_close(results(), expected)
        job.write("fail", "_cp_file /model/")
        elsewhere("inferencer")
        assert_close(results(), expected)  # So the model too is still the earlier one.
        job.train("trainer_config.seed=1", status=1)  # Its manifest is written, so this model is published.
        elsewhere("inferencer")
        later = results()
        (job.folder / "fail").unlink()
        job.run("trainer_config.seed=1")
        assert_close(results(), later)
        assert not np.allclose(later["n0"], expected["n0"]) and not [
            path for path in s3.find(BUCKET) if ".gigl-like-" in path
        ]

        s3.pipe(f"{BUCKET}/mine/model/notes.txt", b"mine")
        assert "would replace" in job.refused(f"shared_config.output_dir=s3://{BUCKET}/mine", command="trainer")
        job.environment["AWS_SECRET_ACCESS_KEY"] = "wrong"
        assert "credentials" in job.refused(command="trainer")
