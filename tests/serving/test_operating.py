"""A real server under load, and while its model is replaced."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from edge_jobs import payments
from servers import Server, server, wait_for


def test_requests_wait_in_a_bounded_queue_and_each_gets_its_own_answer_from_a_batch(job):
    payments(job, time="at")
    job.spec("""
        import os, time

        def wait_while(name):
            while os.path.exists(name):
                time.sleep(0.01)

        class Spec(EdgeClassification):
            def build_model(self, config):
                wait_while("loading")
                return super().build_model(config)

            def infer_batch(self, batch, device):
                if os.path.exists("busy"):
                    open("began", "w").close()
                wait_while("busy")
                return super().infer_batch(batch, device)
    """)
    job.train()
    loading = job.write("loading", "")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    call = Server(job, "--max-queue", "7", port=port)

    def is_alive():
        with suppress(ConnectionError):
            return call("/live")[0] == 200

    rows = [{"src": src, "dst": 1, "amount": n, "at": 200 + n} for n, src in enumerate(["c1", "c1", "new", "new"])]
    requests = [("/v1/predict-edges", {"rows": [row]}) for row in (*rows, rows[0] | {"amount": "much"})]
    requests.append(("/v1/predict-edges", {"rows": [{"src": "c1", "dst": 1, "at": 200}]}))
    with ThreadPoolExecutor(7) as pool:
        try:
            wait_for(is_alive)
            assert call("/ready") == (503, "the model is still loading.")
            loading.unlink()
            assert call("/health")[0] == call("/ready")[0] == 200
            assert call("/v1/append", {})[0] == 404
            alone, busy = [call(*request) for request in requests], job.write("busy", "")
            first = pool.submit(call, *requests[0])
            wait_for((job.folder / "began").exists)
            waiting = [pool.submit(call, *request) for request in requests]
            wait_for(lambda: call.metric("queued_requests") == 7)
            with call.connect() as connection:
                status, _, headers = call.ask(connection, *requests[0])
            assert (status, headers["Retry-After"]) == (503, "1") and call("/live")[0] == 200
            busy.unlink()
            assert first.result() == alone[0] and [status for status, _ in alone] == [200] * 4 + [422] * 2
            together = [own.result() for own in waiting]
            assert together[4:] == alone[4:]
            for (_, (own,)), (_, (expected,)) in zip(together[:4], alone):
                assert own["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-6)
            assert call.metric("batch_requests_sum") > call.metric("batch_requests_count")
            assert call.metric('requests_total{route="/v1/predict-edges",status="503"}') == 1
        finally:
            call.stop()


def test_a_new_model_is_loaded_with_no_failed_request_and_a_bad_one_is_not(job):
    job.train()
    is_done, seen = threading.Event(), set()

    def keep_asking(call):
        with call.connect() as connection:
            while not is_done.wait(0.02):
                status, answer, headers = call.ask(connection, "/v1/predict", {"ids": ["a"]})
                assert status == 200 and answer[0]["model_id"] == headers["X-Model-Id"]
                seen.add(headers["X-Model-Id"])

    with server(job, "--workers", "2", "--journal", "journal") as call, ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(keep_asking, call) for _ in range(3)]
        try:
            old = call("/v1/append", {"nodes": {"node": [{"id": "e", "x": 1}]}})[1]["model_id"]
            job.train("trainer_config.seed=1")
            new = job.json("model/manifest.json")["model_id"]
            assert call("/v1/reload", {}) == (200, {"model_id": new}) and new != old
            assert call("/v1/predict", {"ids": ["e"]})[1][0]["model_id"] == new
            wait_for(lambda: len(call.workers) == 2)
            assert [call.metric(f'workers{{model_id="{own}"}}') for own in (old, new)] == [0, 2]
            weights = (job.out / "model/model.safetensors").read_bytes()
            job.write("out/model/model.safetensors", weights[:-4])
            os.kill(call.process.pid, signal.SIGHUP)
            call.wait_for_line("The reload failed.* damaged")
            assert call("/ready") == (200, {"status": "ready", "model_id": new})
            assert [call.metric(f'reloads_total{{result="{result}"}}') for result in ("done", "failed")] == [1, 1]
        finally:
            is_done.set()
        assert [client.result() for client in clients] == [None] * 3 and seen == {old, new}
        job.write("out/model/model.safetensors", weights)
        wait_for(lambda: len(call.workers) == 2)
        for worker in call.workers:
            worker.kill()
        call.wait_for_line("Starting new workers")
        assert call("/v1/predict", {"ids": ["e"]})[0] == 200
        wait_for(lambda: len(call.workers) == 2)
        workers = call.workers
        call.process.kill()  # Its workers must not outlive it.
        wait_for(lambda: not any(map(is_running, workers)))


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
