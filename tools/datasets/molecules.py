"""Molecules, as SMILES or as atoms and bonds."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from tools.datasets.downloads import Downloads
from tools.datasets.tables import Files, read_pairs

# MUTAG's codes, from its README.
ATOMS = np.array(["C", "N", "O", "F", "I", "Cl", "Br"])
BONDS = np.array(["aromatic", "single", "double", "triple"])


def moleculenet(downloads: Downloads) -> Files:
    def read(name: str) -> bytes:
        return downloads.get("GLambard/Molecules_Dataset_Collection", f"originals/{name}.csv").read_bytes()

    return {
        "moleculenet/BBBP.csv": read("BBBP"),
        "moleculenet/HIV.csv.gz": read("HIV"),
        "moleculenet/bace.csv.gz": read("bace"),
        "moleculenet/delaney-processed.csv": read("ESOL_delaney-processed"),
    }


def mutag(downloads: Downloads) -> Files:
    """In the TU format, an atom's or a molecule's id is its line number, from 1."""

    def get(name: str) -> Path:
        return downloads.get("ysig/GraKeL", f"grakel/tests/data/MUTAG/MUTAG_{name}.txt")

    labels, graph_ids, atoms, bonds = (
        np.loadtxt(get(name), np.int64) for name in ("graph_labels", "graph_indicator", "node_labels", "edge_labels")
    )
    edges = read_pairs(get("A"), delimiter=",")
    edges = edges.append_column("graph_id", pa.array(graph_ids[edges["src"].to_numpy() - 1]))
    return {
        "mutag/graphs.csv": pa.table({"graph_id": np.arange(len(labels)) + 1, "label": labels}),
        "mutag/nodes.csv": pa.table({"id": np.arange(len(atoms)) + 1, "graph_id": graph_ids, "atom": ATOMS[atoms]}),
        "mutag/edges.csv": edges.append_column("bond", pa.array(BONDS[bonds])),
    }
