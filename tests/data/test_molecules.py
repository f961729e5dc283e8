"""What tells molecules apart, which rows are read, and how they are split."""

import numpy as np
import pytest
import torch
from graph_jobs import RINGS, use_graphs
from rdkit import Chem
from torch import nn

from gigl_like.config.graph_types import GRAPHS
from gigl_like.data.sources import chemistry
from gigl_like.pipeline.outputs.migrations import molecule_inputs

PAIRS = [
    ("[Cu+2]", "[Cu]"),
    ("[Ce+3]", "[Ce+4]"),
    ("C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"),
    ("C[C@H]1CC[C@H](O)CC1", "C[C@H]1CC[C@@H](O)CC1"),
    ("C[S@](=O)CC", "C[S@@](=O)CC"),
    ("C[C@H](N)CO", "C[C@H](N)CO |&1:1|"),
    ("F/C(C)=C/Cl", "F/C(C)=C\\Cl"),
    ("[13CH3]O", "[14CH3]O"),
    ("[12CH4]", "C"),
    ("[2H]O[2H]", "[3H]O[3H]"),
    ("[CH2]C", "CC"),
    ("[Gd+3]", "[Eu+3]"),
    ("N->[Pt@SP1](<-N)(Cl)Cl", "N->[Pt@SP2](<-N)(Cl)Cl"),
    ("[Mo]->[W]", "[Mo]$[W]"),
]


def described(smiles):
    """All that a model is given, in a form that has no order of atoms."""
    molecule = chemistry.Reader(0, with_scaffolds=False).read(smiles)
    atoms = list(map(tuple, chemistry.atom_inputs(np.array(molecule.atoms)).tolist()))
    assert len(atoms[0]) == chemistry.ATOM_DIM
    bonds = [(sorted([atoms[first], atoms[second]]), row) for first, second, row in molecule.bonds]
    return sorted(atoms), sorted(bonds), molecule.key


def test_molecules_that_differ_have_different_inputs_and_spellings_do_not():
    for first, second in PAIRS:
        assert described(first)[:2] != described(second)[:2], first
    for smiles in {smiles for pair in PAIRS for smiles in pair if "|" not in smiles}:
        for spelling in Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 12, randomSeed=1):
            assert described(spelling) == described(smiles), (smiles, spelling)
    assert described("[CH3:1][OH:2]") == described("OC")


def write(job, smiles, split=None, **columns):
    job.write("molecules.parquet", {"smiles": smiles, "y": np.arange(len(smiles)) % 2, **columns})
    use_graphs(job, {"uri": "molecules.parquet", "smiles": "smiles"}, split=split)


def rows_by_split(job):
    graph = job.prepare()
    return [graph.graphs.ids.take(graph.split(name)[GRAPHS]).to_pylist() for name in ("train", "val", "test")]


def test_a_name_may_follow_a_smiles_and_a_broken_column_is_refused(job):
    named = [
        "CCO ethanol",
        "CC(=O)O\tacetic acid",
        "CC1=CCC2CC1C2(C)C \u03b1-pinene",
        "C[C@H](N)CO |&1:1| mix",
        "CN 17",
    ]
    write(job, [*named, "CC O", *["N/A"] * 30])
    graph = job.prepare()
    assert np.diff(graph.members["atom"].indptr).tolist() == [3, 4, 10, 5, 2]
    assert [row["row"] for row in graph.statistics()["graphs"]["unparsed_smiles"]] == list(range(5, 36))
    write(job, ["CCO"] * 40 + ["C1CC"] * 11)
    assert 'smiles "C1CC" does not parse (11 such rows)' in job.refused()


@pytest.mark.parametrize("split", ["hash", "scaffold"])
def test_a_molecule_is_in_one_split_and_the_shares_are_met(job, split):
    chains = ["C" * length + end for length in range(1, 19) for end in "NOFSI"]
    distinct = chains + RINGS
    respelled = [Chem.MolToSmiles(Chem.MolFromSmiles(smiles), rootedAtAtom=1) for smiles in distinct]
    write(job, distinct + respelled, {split: {"val": 0.2, "test": 0.2}})
    splits = rows_by_split(job)
    assert sum(len({row % 100 for row in rows}) for rows in splits) == 100
    assert list(map(len, splits)) == pytest.approx([120, 40, 40], abs=0 if split == "scaffold" else 20)


def test_a_scaffold_that_outgrows_training_stays_whole_or_is_refused(job):
    benzenes = ["C" * length + end + "c1ccccc1" for length in range(17) for end in "NOSPB"]
    others = RINGS[1:] + ["C" * length for length in range(1, 7)]
    write(job, benzenes + others, {"scaffold": {"val": 0.1, "test": 0.1}})
    train, val, test = rows_by_split(job)
    assert (train, len(val), len(test)) == (list(range(85)), 7, 8)
    write(job, benzenes, {"scaffold": {"val": 0.1, "test": 0.1}})
    assert '85 of 85 molecules have the scaffold "c1ccccc1"' in job.refused()


def test_padded_weights_and_moments_ignore_the_inputs_that_they_lacked():
    def build(width):
        model = nn.ModuleDict(
            {"own": nn.Linear(width, 3), "pair": nn.Linear(2 * width, 3), "back": nn.Linear(3, width)}
        )
        return model, torch.optim.Adam(model.parameters())

    def step(model, optimizer, x):
        out = model["own"](x) + model["pair"](torch.cat([x, x.flip(0)], dim=1))
        model["back"](out)[:, :57].sum().backward()
        optimizer.step()
        optimizer.zero_grad()
        return out

    (old, old_optimizer), (new, new_optimizer) = build(57), build(chemistry.ATOM_DIM)
    x = torch.randn(4, chemistry.ATOM_DIM)
    step(old, old_optimizer, x[:, :57])
    state = molecule_inputs.pad_weights({"model": old.state_dict(), "optimizer": old_optimizer.state_dict()}, new)
    new.load_state_dict(state["model"])
    new_optimizer.load_state_dict(state["optimizer"])
    torch.testing.assert_close(step(new, new_optimizer, x), step(old, old_optimizer, x[:, :57]))
    assert molecule_inputs.former_shapes(new) == {name: list(each.shape) for name, each in old.state_dict().items()}
