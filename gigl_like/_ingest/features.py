"""Turns a table's feature columns into a type's dense inputs and codes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gigl_like._config.config import Config
from gigl_like._config.errors import quote
from gigl_like._ingest import values
from gigl_like._ingest.numeric import NumericColumns
from gigl_like._ingest.table import Table
from gigl_like._store.arrays import create_array
from gigl_like._store.schema import FIRST_CODE, MISSING, UNKNOWN, Category, Features

_MAX_ONE_HOT = 64


@dataclass
class FeatureColumns:
    """The feature columns of one table. `fitted` are a saved model's transforms, which then decide the columns."""

    numeric: list[str]
    categorical: list[str]
    should_scale: bool
    fitted: Features | None

    @property
    def names(self) -> list[str]:
        return self.numeric + self.categorical

    @classmethod
    def choose(
        cls, config: Config, path: str, spec: Any, table: Table, roles: dict[str, str], fitted: Features | None
    ) -> "FeatureColumns":
        """`roles` says what each column that is no feature is for. A label or a split cannot be named as one too."""
        if fitted is not None:
            return cls([each.name for each in fitted.numeric], [each.name for each in fitted.categorical], True, fitted)
        reserved = {table.header.resolve(name): role for name, role in roles.items()}
        named = [name for name in spec.features if name in table.header]
        categorical = table.select(spec.categorical, [*reserved, *named])
        numeric = table.select(spec.features, [*reserved, *categorical])
        for field, names in (("features", numeric), ("categorical", categorical)):
            for name in names:
                if reserved.get(name) in ("label", "split"):
                    raise config.error(
                        f"{path}.{field}", f"{quote(name)} is the {reserved[name]}. Remove it from {field}."
                    )
        for name in set(numeric) & set(categorical):
            raise config.error(f"{path}.categorical", f"{quote(name)} is under features too. Keep one.")
        return cls(numeric, categorical, spec.scaling == "standard", None)


class FeatureWriter:
    """Writes the arrays of one node or edge type into `folder`, and any new vocabularies into `transforms`."""

    def __init__(self, folder: Path, transforms: Path, count: int) -> None:
        self._folder, self._transforms, self._count = folder, transforms, count
        self.counts: dict[str, Any] = {"missing": {}, "unknown": {}}

    def write_columns(
        self, table: Table, columns: FeatureColumns, position: np.ndarray, is_training: np.ndarray
    ) -> Features:
        """Row r of the table becomes row `position[r]`, or is left out if that is -1."""
        features = columns.fitted
        numeric = NumericColumns(table, columns.numeric, features.numeric if features else None)
        texts = [table.fetch(values.category(table, name)) for name in columns.categorical]
        if features is None:
            features = Features(numeric.fit(is_training, columns.should_scale))
            for name, text in zip(columns.categorical, texts):
                known = pc.unique(text.filter(pa.array(is_training))).drop_null().sort()
                features.categorical.append(
                    self._save(name, len(features.categorical), known, len(known) <= _MAX_ONE_HOT)
                )
        dense, codes = self._create(features)
        self.counts["missing"] = numeric.apply(features.numeric, position, dense)
        start, is_kept = sum(each.width for each in features.numeric), position >= 0
        for category, text in zip(features.categorical, texts):
            found = self._encode(category, text)[is_kept]
            for key, code in (("missing", MISSING), ("unknown", UNKNOWN)):
                if count := int((found == code).sum()):
                    self.counts[key][category.name] = count
            if category.is_one_hot:
                dense[position[is_kept], start + found] = 1
                start += category.num_codes
            else:
                codes[position[is_kept], features.coded.index(category)] = found
        return features

    def write_identity(self, ids: pa.Array, is_seen: np.ndarray | None, fitted: Features | None) -> Features:
        """For nodes with no features: each id that training saw has a code, and so a learned vector."""
        text = ids.cast(pa.large_string())
        seen = text if is_seen is None else text.filter(pa.array(is_seen))
        identity = fitted.identity if fitted and fitted.identity else self._save("id", 0, seen, is_one_hot=False)
        features = Features(identity=identity)
        _, codes = self._create(features)
        codes[:, 0] = self._encode(identity, text)
        self.counts["new"] = int((codes == UNKNOWN).sum())
        return features

    def _create(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        self.counts["feature_dim"] = 0 if features.identity else features.dense_dim + len(features.coded)
        return (
            create_array(self._folder, "dense", np.float32, self._count, features.dense_dim),
            create_array(self._folder, "codes", np.int32, self._count, len(features.coded)),
        )

    def _save(self, name: str, number: int, known: pa.Array, is_one_hot: bool) -> Category:
        file = f"{self._folder.name}-{number}.parquet"
        with (self._transforms / file).open("wb") as out:
            pq.write_table(pa.table({"value": known}), out)
        return Category(name, file, FIRST_CODE + len(known), is_one_hot)

    def _encode(self, category: Category, text: pa.Array | pa.ChunkedArray) -> np.ndarray:
        known = category.values(self._transforms, text.type)
        found = pc.index_in(text, known)
        if found.null_count > text.null_count:  # As between tables, `9` and `9.0` are one id.
            found = pc.coalesce(
                found,
                pc.index_in(
                    *(pc.replace_substring_regex(each, rf"^{values.INTEGER}\.0+$", r"\1") for each in (text, known))
                ),
            )
        codes = pc.fill_null(pc.add(found, FIRST_CODE), UNKNOWN)
        return pc.if_else(pc.is_null(text), MISSING, codes).to_numpy(zero_copy_only=False)
