"""Three knowledge graphs, with the splits that ConvE's authors used."""

import tarfile
from pathlib import PurePath

import pyarrow as pa

from tools.datasets.downloads import Downloads
from tools.datasets.tables import Files

_SPLITS = {"train.txt": "train", "valid.txt": "val", "test.txt": "test"}


def umls(downloads: Downloads) -> Files:
    rows = [("head", "relation", "tail", "split"), *_rows(downloads, "umls")]
    return {"umls/triples.tsv": "".join("\t".join(row) + "\n" for row in rows).encode()}


def fb15k237(downloads: Downloads) -> Files:
    return {"fb15k237/triples.parquet": _table(_rows(downloads, "FB15k-237"))}


def wn18rr(downloads: Downloads) -> Files:
    return {"wn18rr/triples.parquet": _table(_rows(downloads, "WN18RR"))}


def _table(rows: list[tuple[str, ...]]) -> pa.Table:
    return pa.table(dict(zip(("head", "relation", "tail", "split"), map(list, zip(*rows)))))


def _rows(downloads: Downloads, name: str) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    with tarfile.open(downloads.get("TimDettmers/ConvE", f"{name}.tar.gz")) as archive:
        members = {PurePath(member.name).name: member for member in archive}
        for file, split in _SPLITS.items():
            stream = archive.extractfile(members[file])
            assert stream
            rows += [(*line.split("\t"), split) for line in stream.read().decode().splitlines()]
    return rows
