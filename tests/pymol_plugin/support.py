"""Real PyMOL inside the test process, and ways to look at its scene."""

import pytest

pymol = pytest.importorskip("pymol", reason="needs pymol-open-source")
melo_pymol = pytest.importorskip("melo_pymol")
cmd = pymol.cmd


def atoms(selection, expression):
    found = []
    cmd.iterate(selection, f"keep(({expression}))", space={"keep": found.append})
    return found


def residues(selection):
    return set(atoms(selection, "model, resv"))


def with_color(rgb):
    return {(name, number) for name, number, color in atoms("all", "model, resv, color") if color == 0x40000000 | rgb}


def scene():
    """What a user would see as changed."""
    return {
        "atoms": (atoms("all", "model, ID, color, b, s.cartoon_color"), cmd.get_coords("all").tolist()),
        "names": cmd.get_names("public"),
        "enabled": cmd.get_names("public", enabled_only=1),
        "view": cmd.get_view(),
    }
