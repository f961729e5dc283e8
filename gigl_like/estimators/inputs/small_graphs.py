"""Inputs for a whole graph: statistics of its nodes and edges, and for a molecule, descriptors and a fingerprint."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gigl_like.config.errors import import_extra
from gigl_like.data.store.arrays import map_table, runs
from gigl_like.data.store.graph import Graph
from gigl_like.estimators.inputs import kernels
from gigl_like.estimators.inputs.columns import Block, Columns, column
from gigl_like.sampling.loaders.source import BatchSource

_FINGERPRINT_BITS = 1024
# RDKit's names. Each takes some microseconds, where its whole list takes many milliseconds for a molecule.
_DESCRIPTORS = (
    *("MolWt", "MolLogP", "MolMR", "TPSA", "LabuteASA", "FractionCSP3", "HallKierAlpha", "Kappa1", "Kappa2", "Kappa3"),
    *("NumHDonors", "NumHAcceptors", "NumRotatableBonds", "NumHeteroatoms", "NHOHCount", "NOCount", "RingCount"),
    *(
        "NumAromaticRings",
        "NumAliphaticRings",
        "NumSaturatedRings",
        "NumAromaticHeterocycles",
        "Chi0v",
        "Chi1v",
        "Chi2v",
    ),
)
_ELEMENTS = ("C", "N", "O", "S", "P", "F", "Cl", "Br", "I")
_SURFACE_AREAS = {"SlogP_VSA": 12, "SMR_VSA": 10, "PEOE_VSA": 14}


def pooled(source: BatchSource, columns: Columns, graphs: np.ndarray) -> Iterator[Block]:
    graph = source.data.graph
    for node_type, members in graph.members.items():
        ptr, places = runs(members.indptr[graphs], members.indptr[graphs + 1])
        nodes = members.nodes[places]
        block = columns.averageable(source, node_type, graph.nodes[node_type].attributes, nodes).whole
        yield from _statistics(node_type, ptr, block)
        for edge_type, edges in graph.edges.items():
            if edge_type.dst != node_type:
                continue
            edge_ptr, positions = runs(edges.indptr[nodes], edges.indptr[nodes + 1])
            yield from _statistics(node_type, ptr, column(f"degree({edge_type.relation})", np.diff(edge_ptr)))
            if edges.row is not None:
                block = columns.averageable(source, edge_type, edges.attributes, edges.row[positions]).whole
                yield from _statistics(edge_type.relation, edge_ptr[ptr], block)


def _statistics(name: str, ptr: np.ndarray, block: Block) -> Iterator[Block]:
    yield column(f"count({name})", np.diff(ptr))
    values = kernels.statistics(ptr[:-1], ptr[1:], np.arange(ptr[-1]), np.ascontiguousarray(block.values))
    for statistic in ("mean", "max", "sum"):
        yield Block(block.names, values[kernels.STATISTICS.index(statistic)]).renamed("{1}({2}.{0})", statistic, name)


def smiles_of(graph: Graph, rows: np.ndarray) -> list[str]:
    """The store keeps them in a file. A request's molecules bring theirs as text."""
    assert graph.graphs is not None
    table = graph.graphs.attributes.text or map_table(graph.layout.graphs, "smiles")
    return table["smiles"].take(rows).to_pylist()


def of_molecules(smiles: list[str]) -> Block:
    chem, descriptors, fast, fingerprints, base = (
        import_extra(f"rdkit.{module}", "chem", "Reading SMILES")
        for module in ("Chem", "Chem.Descriptors", "Chem.rdMolDescriptors", "Chem.rdFingerprintGenerator", "rdBase")
    )
    functions = [getattr(descriptors, name) for name in _DESCRIPTORS]
    generator = fingerprints.GetMorganGenerator(radius=2, fpSize=_FINGERPRINT_BITS)
    names = [
        *_DESCRIPTORS,
        *(f"{name}{number + 1}" for name, count in _SURFACE_AREAS.items() for number in range(count)),
    ]
    names += [*(f"count({element} atoms)" for element in _ELEMENTS), "count(other atoms)"]
    values = np.full((len(smiles), len(names) + _FINGERPRINT_BITS), np.nan, np.float32)
    with base.BlockLogs():
        for row, text in zip(values, smiles):
            if (molecule := chem.MolFromSmiles(text)) is not None:
                areas = (area for name in _SURFACE_AREAS for area in getattr(fast, f"{name}_")(molecule))
                elements = Counter(atom.GetSymbol() for atom in molecule.GetAtoms())
                counts = [elements.pop(element, 0) for element in _ELEMENTS]
                row[: len(names)] = [*(function(molecule) for function in functions), *areas, *counts, elements.total()]
                row[len(names) :] = generator.GetCountFingerprintAsNumPy(molecule)
    return Block([*names, *(f"fingerprint[{bit}]" for bit in range(_FINGERPRINT_BITS))], values)
