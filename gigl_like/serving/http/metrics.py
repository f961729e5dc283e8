"""What `/metrics` reports, summed over the workers."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

REQUESTS = Counter("gigl_like_requests", "Requests that were answered.", ["route", "status"], registry=None)
SECONDS = Histogram(
    "gigl_like_request_seconds", "From a request's arrival to its reply.", ["route"], buckets=_SECONDS, registry=None
)
BATCH_SIZES = Histogram(
    "gigl_like_batch_requests",
    "Requests that the model answered together.",
    buckets=(1, 2, 4, 8, 16, 32, 64, 256),
    registry=None,
)
RELOADS = Counter("gigl_like_reloads", "Reloads, by whether they were done or failed.", ["result"], registry=None)
APPENDED_ROWS = Counter("gigl_like_appended_rows", "Rows that were acknowledged.", ["rows"], registry=None)


def _gauge(name: str, text: str, mode: str, *labels: str) -> Gauge:
    return Gauge(f"gigl_like_{name}", text, labels, multiprocess_mode=mode, registry=None)  # type: ignore[arg-type]


QUEUED = _gauge("queued_requests", "Requests that wait for the model, or are with it.", "livesum")
WORKERS = _gauge("workers", "Workers that have a model in service.", "livesum", "model_id")
POSITION = _gauge("journal_position", "The last entry of the journal that a worker has applied.", "livemax")
SKIPPED = _gauge("journal_skipped_entries", "Entries that this model or these tables cannot read.", "livemax")


def report() -> bytes:
    MultiProcessCollector(registry := CollectorRegistry())
    return generate_latest(registry)
