"""Runs `gigl-like serve` for a job, and calls it."""

import http.client
import json
import re
import time
from contextlib import closing, contextmanager, suppress

import psutil


def wait_for(condition):
    """Returns its first true value."""
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Server:
    """Calling it with a route and a body gives the status and the answer, or a refusal's detail."""

    def __init__(self, job, *flags, port=0):
        command = ["gigl-like", "serve", "--gbml-config", str(job.save()), "--port", str(port), "--device", "cpu"]
        self.process, self._log = job.start(*command, *flags)
        self.address = f"127.0.0.1:{port}"

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def wait_for_line(self, pattern):
        def line():
            assert self.process.is_alive(), self.log
            return re.search(pattern, self.log)

        return wait_for(line)

    def wait_until_ready(self):
        self.address = self.wait_for_line(r"Serving on http://(127.0.0.1:\d+),")[1]
        return self

    def connect(self):
        return closing(http.client.HTTPConnection(self.address, timeout=240))

    def ask(self, connection, route, body=None, **headers):
        """Also gives the reply's headers."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(
            "GET" if data is None else "POST", route, data, {"Content-Type": "application/json"} | headers
        )
        reply = connection.getresponse()
        answer = json.load(reply) if "json" in reply.headers["Content-Type"] else reply.read().decode()
        return reply.status, answer if reply.status == 200 else answer["detail"], reply.headers

    def __call__(self, route, body=None, **headers):
        with self.connect() as connection:
            return self.ask(connection, route, body, **headers)[:2]

    def metric(self, name):
        """By its name and labels, as they are written."""
        line = re.search(rf"^gigl_like_{re.escape(name)} (\S+)$", self("/metrics")[1], re.MULTILINE)
        return float(line[1]) if line else 0

    @property
    def workers(self):
        return psutil.Process(self.process.pid).children()

    def kill(self):
        for process in (*self.workers, self.process):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.join()

    def stop(self):
        self.process.terminate()
        self.process.join()


@contextmanager
def server(job, *flags):
    running = Server(job, *flags)
    try:
        yield running.wait_until_ready()
    finally:
        running.stop()
    assert "Traceback" not in running.log
