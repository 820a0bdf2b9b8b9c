"""The match of least RMSD between two molecules' graphs."""

from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from melo_core.chemistry.graphs import Graph, closest_match, keeps_bonds
from tests.reference import protein


def ligand(entry, name):
    atoms = protein(entry).atoms
    atoms = atoms.take((atoms.residue_name == name) & (atoms.element != "H") & np.isin(atoms.altloc, ["", "A"]))
    atoms = atoms.take((atoms.chain == atoms.chain[0]) & (atoms.number == atoms.number[0]))
    return Graph(atoms.element, atoms.xyz - atoms.xyz.mean(axis=0))


def tumbled(graph, seed):
    """Turned at random, with its atoms in another order; and the new position of each atom."""
    order = np.random.default_rng(seed).permutation(len(graph))
    xyz = Rotation.random(random_state=seed).apply(graph.xyz)
    return Graph(graph.elements[order], xyz[order]), np.argsort(order)


def squares(first, second, own, other):
    return np.sum((first.xyz[own] - second.xyz[other]) ** 2)


@pytest.mark.parametrize("seed", range(4))
def test_the_match_is_the_closest_of_all_that_keep_the_bonds(seed):
    citrate = ligand("2cts", "CIT")
    other, _ = tumbled(citrate, seed)
    bonds = {frozenset(bond) for bond in other.bonds.tolist()}
    carbons, oxygens = (np.flatnonzero(citrate.elements == element).tolist() for element in "CO")
    skeleton = [bond for bond in citrate.bonds.tolist() if set(bond) <= set(carbons)]
    costs = []
    for on_carbons in permutations(np.flatnonzero(other.elements == "C").tolist()):
        image = dict(zip(carbons, on_carbons, strict=True))
        if all(frozenset(map(image.get, bond)) in bonds for bond in skeleton):
            for on_oxygens in permutations(np.flatnonzero(other.elements == "O").tolist()):
                image.update(zip(oxygens, on_oxygens, strict=True))
                if all(frozenset(map(image.get, bond)) in bonds for bond in citrate.bonds.tolist()):
                    costs.append(squares(citrate, other, list(image), list(image.values())))
    assert len(costs) == 16  # two arms, and three carboxylates
    assert squares(citrate, other, *closest_match(citrate, other, citrate.xyz)) == pytest.approx(min(costs))


def lattice(size):
    """A cube of rock salt, made of iron and sulfur; that of size 2 is an iron-sulfur cluster."""
    points = np.indices((size,) * 3).reshape(3, -1).T
    return Graph(np.where(points.sum(axis=1) % 2, "S", "FE"), 2.3 * (points - points.mean(axis=0)))


def polyphosphate(count):
    """It has more than 2 to the power of `count` symmetries."""
    unit = np.array([[0, 0, 0], [1.6, 0, 0], [0, 1.5, 0], [0, -1.5, 0]])
    xyz = np.concatenate([unit + np.array([3.2 * index, 0, 0]) for index in range(count)])
    return Graph(np.array(["P", "O", "O", "O"] * count), xyz - xyz.mean(axis=0))


@pytest.mark.parametrize(
    "make",
    [
        lambda: ligand("1mbo", "HEM"),
        lambda: ligand("1ake", "AP5"),
        lambda: lattice(2),
        lambda: lattice(4),
        lambda: polyphosphate(60),
    ],
    ids=["haem", "AP5", "cluster", "lattice", "polymer"],
)
def test_symmetric_molecules_are_matched_in_any_pose_despite_noise(make):
    graph = make()
    other, image = tumbled(graph, 0)
    other = Graph(other.elements, other.xyz + np.random.default_rng(0).uniform(-0.12, 0.12, other.xyz.shape))
    match = closest_match(graph, other, graph.xyz)
    assert keeps_bonds(graph, other, *match)
    assert squares(graph, other, *match) <= squares(graph, other, np.arange(len(graph)), image) + 1e-6


def xylene(position):
    angles = np.radians(60 * np.array([0, 1, 2, 3, 4, 5, 0, position]))
    radii = np.array([1.39] * 6 + [2.9] * 2)
    return Graph(np.full(8, "C"), np.column_stack([radii * np.cos(angles), radii * np.sin(angles), np.zeros(8)]))


def test_isomers_do_not_match():
    for one, other in permutations([1, 2, 3], 2):
        assert closest_match(xylene(one), xylene(other), xylene(one).xyz) is None
    assert closest_match(xylene(1), xylene(5), xylene(1).xyz) is not None
