"""What RDKit says of a molecule, and the inputs that this gives. Those are part of the model format."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gigl_like.config.errors import import_extra

UNREAD_STEREO = "@(AL|TB|OH)"  # Allenes, and centres with five or six neighbours.
_MAX_CHARACTERS = 10_000  # A protein of some hundreds of residues. RDKit recurses along a chain.
_MAX_COMPARISONS = 1_250_000  # In ranking the neighbours of stereocentres: about a second.
# As in a .smi file: the SMILES, any extensions of CXSMILES between bars, and then any name.
_NAMED = re.compile(r"(\S+(?:\s+\|[^|]*\|)?)\s*(.*)", re.DOTALL)
# For @SP1, @SP2 and @SP3, the neighbour that lies across from the first.
_ACROSS = {1: 2, 2: 1, 3: 3}

_ORGANIC = (6, 7, 8, 9, 15, 16, 17, 35, 53)
# By atomic number. Any other element has one slot, and is told apart by that number and its bits.
_ELEMENTS = (*_ORGANIC, 1, 3, 5, 11, 12, 14, 19, 20, 25, 26, 27, 28, 29, 30, 33, 34, 44, 46, 50, 74, 78)
# For the first fields of `Atom`, the values that have a slot.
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
ATOM_DIM = 75
_BOND_TYPES = {"SINGLE": 0, "DOUBLE": 1, "TRIPLE": 2, "AROMATIC": 3}
_STEREO = {"STEREOZ": 1, "STEREOCIS": 1, "STEREOE": 2, "STEREOTRANS": 2}
_BOND_SHAPE = (len(_BOND_TYPES) + 1, 2, 2, 3)  # Type, conjugated, in a ring, stereo.
_FIRST_OTHER_BOND = len(_BOND_TYPES) * int(np.prod(_BOND_SHAPE[1:]))
_HANDS = {"R": 1, "S": -1}
_MIXTURES = {"STEREO_AND": 1, "STEREO_OR": -1}
_METAL_STEREO = re.compile("@(SP|TB|OH)")


class Atom(NamedTuple):
    """No field depends on the order in which the SMILES is written."""

    element: int
    degree: int
    charge: int
    hydrogens: int
    hybridisation: int
    is_aromatic: int
    smallest_ring: int
    is_stereocentre: int
    radical_electrons: int
    isotope: int  # Its mass number, or 0.
    dative_bonds: int = 0  # Those that it gives.
    hand: int = 0  # 1 for R or r, and -1 for S or s.
    mixture: int = 0  # 1 if the sample has both hands, and -1 if it has one and nobody knows which.
    across: int = 0  # At a square planar centre, how far the elements that face each other differ, plus 1.


@dataclass(frozen=True)
class Molecule:
    atoms: list[Atom]
    bonds: list[tuple[int, int, int]]  # Two atoms, and a row of `bond_inputs`.
    fingerprint: np.ndarray | None  # Packed bits.
    key: int  # A hash of 64 bits that is the same for every spelling.
    scaffold: str


class Reader:
    def __init__(self, bits: int, with_scaffolds: bool) -> None:
        names = ("Chem", "rdBase", "Chem.rdCIPLabeler", "Chem.rdFingerprintGenerator", "Chem.Scaffolds.MurckoScaffold")
        self._chem, self._base, self._cip, fingerprints, murcko = (
            import_extra(f"rdkit.{name}", "chem", "Reading SMILES") for name in names
        )
        self._morgan = fingerprints.GetMorganGenerator(radius=2, fpSize=bits) if bits else None
        self._scaffold = murcko.MurckoScaffoldSmiles if with_scaffolds else None

    def read(self, text: str) -> Molecule | str:
        """The molecule, or why there is none, in words that follow the SMILES."""
        if not (parts := _NAMED.match(text.strip())):
            return "is blank"
        smiles, name = parts.groups()
        if len(smiles) > _MAX_CHARACTERS:
            return f"has over {_MAX_CHARACTERS:,} characters"
        with self._base.BlockLogs():
            if (molecule := self._parse(smiles)) is None:
                return "does not parse"
            if name and self._parse("".join(text.split())) is not None:
                return "may be a SMILES and a name, or one SMILES with a space in it"
            return self._describe(molecule, smiles)

    def _parse(self, smiles: str) -> Any:
        # RDKit stops at the first character outside ASCII, and takes what came before for the molecule.
        if not smiles.isascii() or len(smiles) > _MAX_CHARACTERS:
            return None
        molecule = self._chem.MolFromSmiles(smiles)
        return molecule if molecule is not None and molecule.GetNumAtoms() else None

    def _describe(self, molecule: Any, smiles: str) -> Molecule | str:
        rings = molecule.GetRingInfo()
        rdkit_atoms = [molecule.GetAtomWithIdx(index) for index in range(molecule.GetNumAtoms())]
        rdkit_bonds = [molecule.GetBondWithIdx(index) for index in range(molecule.GetNumBonds())]
        atoms = [_atom(atom, rings.MinAtomRingSize(index)) for index, atom in enumerate(rdkit_atoms)]
        bonds = [_bond(bond) for bond in rdkit_bonds]
        for bond, (giver, _, row) in zip(rdkit_bonds, bonds):
            if row >= _FIRST_OTHER_BOND and bond.GetBondType().name == "DATIVE":
                atoms[giver] = atoms[giver]._replace(dative_bonds=atoms[giver].dative_bonds + 1)
        if "@" in smiles:
            try:
                self._add_stereo(molecule, atoms)
            except RuntimeError:
                return "has stereocentres that RDKit cannot rank"
        fingerprint = np.packbits(self._morgan.GetFingerprintAsNumPy(molecule)) if self._morgan else None
        if ":" in smiles:  # The numbers that map atoms through a reaction are no part of the molecule.
            for atom in rdkit_atoms:
                atom.SetAtomMapNum(0)
        scaffold = self._scaffold(mol=molecule, includeChirality=False) if self._scaffold else ""
        return Molecule(atoms, bonds, fingerprint, self._key(molecule), scaffold)

    def _add_stereo(self, molecule: Any, atoms: list[Atom]) -> None:
        """`@` and `@@` go by the order of writing. The Cahn-Ingold-Prelog labels go by the molecule alone."""
        labelled = self._chem.Mol(molecule)
        self._cip.AssignCIPLabels(labelled, maxRecursiveIterations=_MAX_COMPARISONS)
        mixtures = {
            atom.GetIdx(): _MIXTURES.get(group.GetGroupType().name, 0)
            for group in labelled.GetStereoGroups()
            for atom in group.GetAtoms()
        }
        for index in [index for index, atom in enumerate(atoms) if atom.is_stereocentre]:
            centre = labelled.GetAtomWithIdx(index)
            hand = _HANDS.get(centre.GetProp("_CIPCode").upper(), 0) if centre.HasProp("_CIPCode") else 0
            atoms[index] = atoms[index]._replace(hand=hand, mixture=mixtures.get(index, 0), across=_across(centre))

    def _key(self, molecule: Any) -> int:
        canonical = self._chem.MolToSmiles(molecule)
        # RDKit has no one spelling for the geometry about a metal, so all of a complex's isomers count as one.
        if _METAL_STEREO.search(canonical):
            canonical = self._chem.MolToSmiles(molecule, isomericSmiles=False)
        return int.from_bytes(hashlib.blake2b(canonical.encode(), digest_size=8).digest())


def atom_inputs(atoms: np.ndarray) -> np.ndarray:
    """[atoms, ATOM_DIM], from rows of `Atom`. A new input goes last, and is 0 for an ordinary atom."""
    slots = [atoms[:, column, None] == np.array(values) for column, values in enumerate(_ATOM_SLOTS)]
    column = dict(zip(Atom._fields, atoms.T.astype(np.float32)))
    is_rare, has_isotope = ~slots[0].any(axis=1), column["isotope"] > 0
    extra_neutrons = np.where(has_isotope, column["isotope"] - 2 * column["element"], 0)
    return np.column_stack(
        [
            *slots,
            is_rare,
            column["element"] / 50,
            np.where(np.abs(column["charge"]) > 1, column["charge"] / 2, 0),
            np.maximum(column["hydrogens"] - 4, 0),
            np.log(np.maximum(column["smallest_ring"] / 7, 1)),
            column["radical_electrons"],
            has_isotope,
            np.arcsinh(extra_neutrons),
            column["dative_bonds"],
            column["hand"] == 1,
            column["hand"] == -1,
            column["mixture"],
            np.log1p(column["across"]),
            (atoms[:, :1] >> np.arange(7) & 1).astype(bool) & is_rare[:, None],
        ]
    )


def bond_inputs() -> np.ndarray:
    """A row for every kind of bond. There are few, so bonds share them."""
    bond_type, is_conjugated, is_in_ring, stereo = np.indices(_BOND_SHAPE).reshape(len(_BOND_SHAPE), -1)
    return np.column_stack([np.eye(_BOND_SHAPE[0])[bond_type], is_conjugated, is_in_ring, stereo == 1, stereo == 2])


def _atom(atom: Any, ring: int) -> Atom:
    return Atom(
        atom.GetAtomicNum(),
        atom.GetDegree(),
        atom.GetFormalCharge(),
        atom.GetTotalNumHs(),
        atom.GetHybridization(),
        atom.GetIsAromatic(),
        ring,
        atom.GetChiralTag() != 0,
        atom.GetNumRadicalElectrons(),
        atom.GetIsotope(),
    )


def _across(centre: Any) -> int:
    """This tells cisplatin from transplatin."""
    if centre.GetChiralTag().name != "CHI_SQUAREPLANAR" or centre.GetDegree() != 4:
        return 0
    if not centre.HasProp("_chiralPermutation") or centre.GetUnsignedProp("_chiralPermutation") not in _ACROSS:
        return 0
    elements = [bond.GetOtherAtom(centre).GetAtomicNum() for bond in centre.GetBonds()]
    opposite = elements.pop(_ACROSS[centre.GetUnsignedProp("_chiralPermutation")])
    return 1 + (elements[0] - opposite) ** 2 + (elements[1] - elements[2]) ** 2


def _bond(bond: Any) -> tuple[int, int, int]:
    bond_type = _BOND_TYPES.get(bond.GetBondType().name, len(_BOND_TYPES))
    row = ((bond_type * 2 + bond.GetIsConjugated()) * 2 + bond.IsInRing()) * 3 + _STEREO.get(bond.GetStereo().name, 0)
    return bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), row
