"""melo contrast on models of ChimeraX."""

import shutil

import pytest

from melo_core.examples import ADK_CLOSED, ADK_OPEN

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]


def test_three_against_three_are_tested_and_two_stay_on_show(chimerax, tmp_path):
    files = [shutil.copy(file, tmp_path / f"s{k}.pdb") for k, file in enumerate([ADK_OPEN] * 3 + [ADK_CLOSED] * 3)]
    chimerax.run("close", *(f"open {file}" for file in files))
    chimerax(
        "import numpy\n"
        "for seed, each in enumerate(all_structures(session)):\n"
        "    each.atoms.coords += numpy.random.default_rng(seed).normal(0, 0.05, (each.num_atoms, 3))"
    )
    headline = chimerax("run(session, 'melo contrast #1-3 to #4-6 names open+closed').headline")
    assert headline.startswith("In 3 closed against 3 open structures, A:117-164 turns 5")
    assert chimerax("sum(bool(s.residues.ribbon_displays.any()) for s in all_structures(session))") == 2
    assert "both groups" in chimerax("refusal('melo contrast #1-3 to #3-6')")
