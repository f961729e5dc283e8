"""The Formula 1 queries, from the database to test predictions, beside KurveRSC on the same examples."""

import json
import shutil

from tools.bench.environments import python_of
from tools.bench.race import Contender, race_commands
from tools.bench.suites import BIN, WORKERS, Bench

_METRICS = {"f1_dnf": "roc_auc", "f1_top3": "roc_auc", "f1_position": "mae"}


def queries(bench: Bench) -> None:
    print("\n### Predictive queries\n\n| Job | Metric | Test | Seconds | KurveRSC | Seconds | Ratio of times |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, metric in _METRICS.items():
        if not (config := bench.public_job(name)):
            return
        shutil.rmtree(folder := bench.folder / name, ignore_errors=True)
        sets = ["--set", f"shared_config.output_dir={folder}/out", "--set", f"shared_config.cache_dir={folder}/cache"]
        ours = Contender("gigl-like", [BIN / "gigl-like", "run", "--device", "cpu", "--gbml-config", config, *sets])
        arguments = [bench.data / "rel_f1", folder / "out/examples.parquet", metric, folder / "score"]
        peer = Contender(
            "KurveRSC", [python_of("kurversc", bench.folder / "peers"), WORKERS / "peer_kurversc.py", *arguments]
        )
        race_commands([ours, peer], rounds=1)
        score = json.loads((folder / "out/metrics.json").read_bytes())["test"][metric]
        cells = [
            f"{score:.3f}",
            f"{ours.median:.0f}",
            f"{float((folder / 'score').read_text()):.3f}",
            f"{peer.median:.0f}",
        ]
        print(f"| `{name}` | `{metric}` | {' | '.join(cells)} | {peer.median / ours.median:.1f} |", flush=True)
