"""Knowledge graph completion beside PyKEEN: the ranks of the same scores, and the time of an epoch."""

import math
import subprocess
from dataclasses import replace

import pyarrow.parquet as pq

from tools.bench.environments import python_of
from tools.bench.race import Contender, race_units, report
from tools.bench.suites import WORKERS, Bench, tuned

_WIDTH, _QUESTIONS_PER_STEP = 256, 512


def triples(bench: Bench) -> None:
    _compare_ranks(bench)
    _race(bench)


def _peer(bench: Bench, *arguments: object) -> list[object]:
    return [python_of("pykeen", bench.folder / "peers"), WORKERS / "peer_pykeen.py", *arguments]


def _compare_ranks(bench: Bench) -> None:
    if not (config := bench.public_job("umls")):
        return
    file = bench.folder / "ranks.npz"
    ours = bench.ours("gigl-like", "TripleRanks", f"trainer_config.trainer_args.file={file}", config=config)
    subprocess.run([*map(str, ours.command), "--set", "trainer_config.num_epochs=2"], check=True, capture_output=True)
    subprocess.run(list(map(str, _peer(bench, "ranks", file))), check=True)


def _race(bench: Bench) -> None:
    """Both score every entity for each distinct question, in as many steps."""
    if not (config := bench.public_job("fb15k237")):
        return
    table = bench.data / "fb15k237/triples.parquet"
    training = pq.read_table(table, filters=[("split", "=", "train")])
    questions = sum(len(training.group_by([end, "relation"]).aggregate([])) for end in ("head", "tail"))
    steps = math.ceil(questions / _QUESTIONS_PER_STEP)
    sets = [f"trainer_config.batch_size={math.ceil(2 * len(training) / steps)}", f"model_config.hidden_dim={_WIDTH}"]
    sets += ["task_metadata.knowledge_graph_task_metadata.num_uniform_negatives=0"]
    sets += ["trainer_config.trainer_args.regularization=0"]
    ours = replace(bench.ours("gigl-like", "TripleStep", *sets, config=config), scale=steps)
    peer = Contender("PyKEEN", _peer(bench, "steps", table, _WIDTH, _QUESTIONS_PER_STEP), scale=steps)
    race_units(contenders := [ours, peer, tuned(peer)], bench.rounds, units=10, skipped=2)
    report(f"An epoch of ComplEx on FB15k-237, from the median of its {steps} steps", contenders, "s")
