"""What RDKit says of a molecule, and the inputs that this gives. Those are part of the model format."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gigl_like._config.errors import import_extra

# By atomic number. Any other element has one slot, and is told apart by that number.
_ELEMENTS = (
    6,
    7,
    8,
    9,
    15,
    16,
    17,
    35,
    53,
    1,
    3,
    5,
    11,
    12,
    14,
    19,
    20,
    25,
    26,
    27,
    28,
    29,
    30,
    33,
    34,
    44,
    46,
    50,
    74,
    78,
)
# For each column of `Molecule.atoms`, the values that have a slot.
_ATOM_SLOTS = (
    _ELEMENTS,
    (0, 1, 2, 3, 4, 5, 6),  # Heavy neighbours.
    (-1, 1),  # Formal charge.
    (0, 1, 2, 3, 4),  # Hydrogens.
    (2, 3, 4),  # Hybridisation, as RDKit numbers it: sp, sp2 and sp3.
    (1,),  # Aromatic.
    (0, 3, 4, 5, 6, 7),  # The smallest ring, if any.
    (1,),  # A stereocentre.
)
ATOM_DIM = sum(map(len, _ATOM_SLOTS)) + 2
_BOND_TYPES = {"SINGLE": 0, "DOUBLE": 1, "TRIPLE": 2, "AROMATIC": 3}
_STEREO = {"STEREOZ": 1, "STEREOCIS": 1, "STEREOE": 2, "STEREOTRANS": 2}
_BOND_SHAPE = (len(_BOND_TYPES) + 1, 2, 2, 3)  # Type, conjugated, in a ring, stereo.


@dataclass(frozen=True)
class Molecule:
    atoms: list[tuple[int, ...]]
    bonds: list[tuple[int, int, int]]  # Two atoms, and a row of `bond_inputs`.
    fingerprint: np.ndarray | None  # Packed bits.
    scaffold: str


class Reader:
    def __init__(self, bits: int, with_scaffolds: bool) -> None:
        self._chem, self._base, fingerprints, murcko = (
            import_extra(f"rdkit.{name}", "chem", "Reading SMILES")
            for name in ("Chem", "rdBase", "Chem.rdFingerprintGenerator", "Chem.Scaffolds.MurckoScaffold")
        )
        self._morgan = fingerprints.GetMorganGenerator(radius=2, fpSize=bits) if bits else None
        self._scaffold = murcko.MurckoScaffoldSmiles if with_scaffolds else None
        self._options = self._chem.SmilesParserParams()
        self._options.parseName = False  # Otherwise `CC O` is ethane, with the name O.

    def read(self, smiles: str) -> Molecule | None:
        """None if it does not parse, or has no atom."""
        with self._base.BlockLogs():
            # RDKit stops at the first character outside ASCII, and takes what came before for the molecule.
            found = self._chem.MolFromSmiles(smiles.strip(), self._options) if smiles.strip().isascii() else None
            if found is None or not found.GetNumAtoms():
                return None
            rings = found.GetRingInfo()
            return Molecule(
                [_atom(found.GetAtomWithIdx(each), rings.MinAtomRingSize(each)) for each in range(found.GetNumAtoms())],
                [_bond(found.GetBondWithIdx(each)) for each in range(found.GetNumBonds())],
                self._morgan and np.packbits(self._morgan.GetFingerprintAsNumPy(found)),
                self._scaffold(mol=found, includeChirality=False) if self._scaffold else "",
            )


def atom_inputs(atoms: np.ndarray) -> np.ndarray:
    """[atoms, ATOM_DIM], from the rows of `Molecule.atoms`."""
    slots = [atoms[:, column, None] == np.array(each) for column, each in enumerate(_ATOM_SLOTS)]
    return np.column_stack([*slots, ~slots[0].any(axis=1), atoms[:, 0] / np.float32(50)])


def bond_inputs() -> np.ndarray:
    """A row for every kind of bond. There are few, so bonds share them."""
    kind, is_conjugated, is_in_ring, stereo = np.indices(_BOND_SHAPE).reshape(len(_BOND_SHAPE), -1)
    return np.column_stack([np.eye(_BOND_SHAPE[0])[kind], is_conjugated, is_in_ring, stereo == 1, stereo == 2])


def _atom(atom: Any, ring: int) -> tuple[int, ...]:
    return (
        atom.GetAtomicNum(),
        atom.GetDegree(),
        atom.GetFormalCharge(),
        atom.GetTotalNumHs(),
        atom.GetHybridization(),
        atom.GetIsAromatic(),
        ring,
        atom.GetChiralTag() != 0,
    )


def _bond(bond: Any) -> tuple[int, int, int]:
    kind = _BOND_TYPES.get(bond.GetBondType().name, len(_BOND_TYPES))
    row = ((kind * 2 + bond.GetIsConjugated()) * 2 + bond.IsInRing()) * 3 + _STEREO.get(bond.GetStereo().name, 0)
    return bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), row
