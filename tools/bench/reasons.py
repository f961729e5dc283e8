"""Reasons for 100 companies: the inferencer's, beside a loop over `Predictor.explain`."""

import time

import pyarrow.parquet as pq

import gigl_like
from tools.bench.suites import Bench

_ROWS = 100


def reasons(bench: Bench) -> None:
    if not (file := bench.public_job("companies")):
        return
    folders = {"output_dir": str(bench.folder / "companies"), "cache_dir": str(bench.folder / "cache")}
    config = gigl_like.load_config(file, {"shared_config": folders})
    gigl_like.train(config, device="cpu")
    every = pq.read_table(config.pb.dataset_config.nodes["company"].uri)["id"].to_pylist()
    ids, predictor = every[:: len(every) // _ROWS][:_ROWS], gigl_like.Predictor(config, device="cpu")
    predictor.explain(ids[0])  # It pays for the imports and the compiling, for both.
    config.pb.inferencer_config.explain.top = 10
    config.pb.inferencer_config.only_ids["company"].values.extend(map(str, ids))
    seconds = {}
    for title, work in (
        ("A loop over `Predictor.explain`", lambda: list(map(predictor.explain, ids))),
        ("The inferencer with `explain`, from loading to writing", lambda: gigl_like.infer(config, device="cpu")),
    ):
        start, cpu_start = time.perf_counter(), time.process_time()
        work()
        seconds[title] = time.perf_counter() - start, time.process_time() - cpu_start
    print(f"\n### Reasons for {_ROWS} companies\n\n| | Seconds | CPU seconds | Share of the loop's CPU time |")
    print("|---|--:|--:|--:|")
    for title, (wall, cpu) in seconds.items():
        print(f"| {title} | {wall:.1f} | {cpu:.1f} | {cpu / next(iter(seconds.values()))[1]:.1%} |")
