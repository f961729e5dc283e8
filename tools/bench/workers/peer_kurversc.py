"""KurveRSC on the examples of a Formula 1 query. It is given the keys, the times and the labels.

Its own adapter for RelBench lays out the schema, with the tables that refer to a driver. With all nine tables, its
first trial alone takes longer than our whole run. Like us, it sees every row before each example's time.
Its search over sets of features takes many times longer again, so it is given the set that led that search on f1_top3.
Arguments: the database, examples.parquet, the metric, and a file for the test score.
"""

import sys
from pathlib import Path
from types import SimpleNamespace

import kurversc
import pandas as pd
from kurversc.relbench import relbench_problem_from_objects
from sklearn.metrics import mean_absolute_error, roc_auc_score

PARENTS = {"raceId": "races", "driverId": "drivers", "constructorId": "constructors", "circuitId": "circuits"}


def read_table(file: Path) -> SimpleNamespace:
    rows = pd.read_parquet(file)
    parents = {column: PARENTS[column] for column in rows.columns[1:] if column in PARENTS}
    time = "date" if "date" in rows else None
    return SimpleNamespace(df=rows, pkey_col=rows.columns[0], time_col=time, fkey_col_to_pkey_table=parents)


def main(folder: str, examples_file: str, metric: str, score_file: str) -> None:
    examples = pd.read_parquet(examples_file).rename(columns={"id": "driverId", "time": "date"})
    examples["date"] = examples["date"].dt.tz_localize(None).astype("datetime64[ns]")
    train, val, test = (examples[examples["split"] == name].drop(columns="split") for name in ("train", "val", "test"))
    database = SimpleNamespace(
        table_dict={file.stem: read_table(file) for file in sorted(Path(folder).glob("*.parquet"))}
    )
    task = SimpleNamespace(entity_table="drivers", entity_col="driverId", time_col="date", target_col="label")
    task.task_type = "regression" if metric == "mae" else "binary_classification"
    problem = relbench_problem_from_objects(task, database, train, val, task_name="query", schema_depth=1)
    features = kurversc.GraphConfig(feature_families=("base", "temporal"), auto_annotate_features=False)
    fitted = kurversc.fit(**problem.fit_kwargs(), graph_configs=[features])
    rows = kurversc.Labels(test[["driverId", "date"]], key="driverId", timestamp="date")
    predicted = kurversc.predict(
        fitted, problem.parent_node, rows, tables=problem.tables, relationships=problem.relationships
    )
    score = mean_absolute_error if metric == "mae" else roc_auc_score
    Path(score_file).write_text(str(score(test["label"], predicted["prediction"])))  # Its rows keep their order.


if __name__ == "__main__":
    main(*sys.argv[1:])
