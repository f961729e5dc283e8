"""Turns a column of SMILES into the store's atoms and bonds, and splits it by scaffold."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like._config.graph_types import ATOM, BOND
from gigl_like._ingest import chemistry
from gigl_like._ingest.features import FeatureWriter
from gigl_like._ingest.tally import Tally
from gigl_like._ingest.workspace import Workspace
from gigl_like._proto.dataset_pb2 import ScaffoldSplit
from gigl_like._runtime import terminal
from gigl_like._store.arrays import TEST, TRAIN, VAL, create_array, save_array, save_table

_CHUNK = 1024


@dataclass(frozen=True)
class _Chunk:
    """The molecules of some rows that parse, as arrays. Atoms are numbered within it."""

    is_parsed: np.ndarray
    sizes: np.ndarray
    atoms: np.ndarray
    edges: np.ndarray  # int32 [2 * bonds, 3]: source, destination and row, in the store's order.
    fingerprints: np.ndarray
    scaffolds: pa.Array

    @classmethod
    def read(cls, reader: chemistry.Reader, smiles: list[str]) -> "_Chunk":
        every = list(map(reader.read, smiles))
        found = [each for each in every if each]
        sizes = np.array([len(each.atoms) for each in found], np.int64)
        bonds = np.array([bond for each in found for bond in each.bonds], np.int32).reshape(-1, 3)
        bonds[:, :2] += np.repeat(np.cumsum(sizes) - sizes, np.array([len(each.bonds) for each in found], int))[:, None]
        edges = np.concatenate([bonds, bonds[:, [1, 0, 2]]])
        return cls(
            np.array([each is not None for each in every]),
            sizes,
            np.array([atom for each in found for atom in each.atoms], np.int16),
            edges[np.lexsort((edges[:, 0], edges[:, 1]))],
            np.array([each.fingerprint for each in found if each.fingerprint is not None]),
            pa.array([each.scaffold for each in found], pa.large_string()),
        )


class Molecules:
    """Attributes:
    is_parsed: By row. All else is of the rows that are.
    """

    def __init__(self, smiles: pa.ChunkedArray, bits: int, with_scaffolds: bool) -> None:
        reader, chunks = chemistry.Reader(bits, with_scaffolds), []
        with terminal.progress("Reading SMILES", len(smiles)) as advance:
            for start in range(0, len(smiles), _CHUNK):
                chunks.append(_Chunk.read(reader, smiles[start : start + _CHUNK].to_pylist()))
                advance(len(chunks[-1].is_parsed))
        self.is_parsed = np.concatenate([np.empty(0, bool), *(each.is_parsed for each in chunks)])
        self._chunks = [each for each in chunks if len(each.sizes)]

    def graph_of_atom(self) -> np.ndarray:
        sizes = np.concatenate([np.empty(0, np.int64), *(each.sizes for each in self._chunks)])
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def by_scaffold(self, rows: np.ndarray, shares: ScaffoldSplit) -> np.ndarray:
        """`rows` are the molecules' rows of the table. Of equal groups, the one that begins later goes first."""
        group = pc.dictionary_encode(pa.concat_arrays([each.scaffolds for each in self._chunks])).indices.to_numpy()
        sizes = np.bincount(group)
        first = np.full(len(sizes), rows.max())
        np.minimum.at(first, group, rows)
        split, train, val = np.full(len(sizes), TEST, np.int8), 0, 0
        # The shares are decimals that a float only comes near, so a group that fits exactly needs some room.
        room = [(1 - shares.val - shares.test) * len(rows) + 1e-6, (1 - shares.test) * len(rows) + 1e-6]
        for each in np.lexsort((first, sizes))[::-1]:
            if train + sizes[each] <= room[0]:
                split[each], train = TRAIN, train + sizes[each]
            elif train + val + sizes[each] <= room[1]:
                split[each], val = VAL, val + sizes[each]
        return split[group]

    def write_fingerprints(self, out: np.ndarray) -> None:
        for chunk, start in zip(self._chunks, self._starts("sizes")):
            out[start : start + len(chunk.sizes)] = np.unpackbits(chunk.fingerprints, axis=1, count=out.shape[1])

    def write_atoms(self, work: Workspace) -> dict[str, Any]:
        """Returns what `dataset.json` says of them."""
        folder, starts = work.layout.nodes[ATOM], self._starts("atoms")
        save_table(folder, "ids", pa.table({"id": np.arange(starts[-1])}))
        save_array(folder, "key", np.arange(starts[-1], dtype=np.uint64))
        writer = FeatureWriter(folder, work.transforms, starts[-1], work.config.pb.dataset_config.feature_dtype)
        work.schema.nodes[ATOM] = writer.write_computed(chemistry.ATOM_DIM)
        for chunk, start in zip(self._chunks, starts):
            writer.rest[start : start + len(chunk.atoms)] = chemistry.atom_inputs(chunk.atoms)
        return {"count": starts[-1]} | writer.counts

    def write_bonds(self, work: Workspace) -> dict[str, Any]:
        """Returns what `dataset.json` says of them."""
        folder, inputs = work.layout.edges[BOND], chemistry.bond_inputs()
        writer = FeatureWriter(folder, work.transforms, len(inputs))
        work.schema.edges[BOND] = writer.write_computed(inputs.shape[1])
        writer.rest[:] = inputs
        starts, firsts = self._starts("edges"), self._starts("atoms")
        source, row = (
            create_array(folder, "source", np.int32, starts[-1]),
            create_array(folder, "row", np.int64, starts[-1]),
        )
        tally = Tally((firsts[-1], firsts[-1]), is_one_type=True, is_mirrored=True)
        for chunk, start, first in zip(self._chunks, starts, firsts):
            if len(chunk.edges):
                part = slice(start, start + len(chunk.edges))
                source[part], row[part] = chunk.edges[:, 0] + first, chunk.edges[:, 2]
                tally.add({"src": source[part], "dst": chunk.edges[:, 1] + first})
        tally.save(folder)
        return tally.counts(BOND, held_out=0, kept=tally.edges, rows=tally.edges) | writer.counts

    def _starts(self, part: str) -> list[int]:
        return list(itertools.accumulate((len(getattr(each, part)) for each in self._chunks), initial=0))
