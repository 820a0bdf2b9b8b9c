"""Installation, and the scores against the command line's, in ChimeraX without a window."""

import json
from pathlib import Path

import pytest

from melo_core import cli
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests import models, reference
from tests.chimerax_bundle.support import installed, run_script, unpacked

pytestmark = pytest.mark.chimerax

AGREEMENT = 0.003
# Alternate locations, modified residues and CHARMM names, each against a related entry where there is one.
AWKWARD_PAIRS = [("1hvr", "1hhp"), ("adk_open", "adk_closed"), ("adk_open", "1ake")]
AWKWARD_ALONE = ["3o5r", "1ejg", "3jqh.cif.gz", "1a8o", "1a8o.cif.gz"]


def case_of(row):
    return row["a"], row["b"], row["chains_a"], row["chains_b"]


def bent(name, folder):
    """An entry as the command line reads it, with one location for each atom, and distorted."""
    protein = reference.protein(name)
    atoms = protein.atoms.take((protein.residue_of_atom >= 0) & (protein.atoms.altloc <= "A"))
    path = folder / f"{name}.pdb"
    path.write_text(models.pdb_text(models.edited(atoms, altloc="", xyz=atoms.xyz * [1.04, 0.97, 1.0])))
    return path


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """For each case, the command line's arguments and what ChimeraX found."""
    environment, folder = installed(), tmp_path_factory.mktemp("scores")
    cases = {
        case: [unpacked(case[0]), unpacked(case[1]), *case[2:], "object"]
        for case in map(case_of, reference.table("reference/scores.tsv"))
    }
    cases |= {pair: [*map(unpacked, pair), "", "", "auto"] for pair in AWKWARD_PAIRS}
    cases |= {name: [unpacked(name), bent(name, folder), "", "", "auto"] for name in AWKWARD_ALONE}
    arguments = [list(map(str, case)) for case in cases.values()]
    code = f"""
answer = []
for a, b, chains_a, chains_b, context in {arguments!r}:
    run(session, f'close; open "{{a}}" autoStyle false; open "{{b}}" autoStyle false')
    first, second = (
        structure.atomspec + (chains and "/" + chains)
        for structure, chains in ((all_structures(session)[0], chains_a), (all_structures(session)[-1], chains_b))
    )
    answer.append(run(session, f"melo {{first}} to {{second}} context {{context}}").to_dict())
"""
    found, _ = run_script(environment, folder, code)
    return dict(zip(cases, zip(arguments, found, strict=True), strict=True))


def assert_agreement(capsys, arguments, found):
    a, b, chains_a, chains_b, context = arguments
    chains = ["--chains-a", chains_a, "--chains-b", chains_b] if chains_a else []
    assert not cli.main(["compare", a, b, *chains, "--context", context, "--json"])
    expected = json.loads(capsys.readouterr().out)
    assert [(pair["a"], pair["b"]) for pair in found["residues"]] == [
        (pair["a"], pair["b"]) for pair in expected["residues"]
    ]
    assert expected["melo"] > 3 * AGREEMENT
    for score in ("melo", "vss", "sps", "rmsd"):
        assert found[score] == pytest.approx(expected[score], abs=AGREEMENT), score


@pytest.mark.parametrize("row", reference.rows("reference/scores.tsv"))
def test_reference_pairs_agree_with_the_command_line(scored, capsys, row):
    assert_agreement(capsys, *scored[case_of(row)])


@pytest.mark.parametrize("case", [*AWKWARD_PAIRS, *AWKWARD_ALONE], ids=str)
def test_awkward_files_agree_with_the_command_line(scored, capsys, case):
    assert_agreement(capsys, *scored[case])


def test_installing_leaves_chimerax_its_own_libraries():
    home = Path(installed()["HOME"])
    added = {path.name.partition("-")[0].lower() for path in home.rglob("*.dist-info")}
    assert "chimerax_melo" in added and added <= {"chimerax_melo", "biopython", "gemmi", "tmtools", "qtpy"}


def test_start_up_is_light_and_every_command_works_without_a_window(tmp_path):
    code = f"""
import sys
answer = {{"loaded": [name for name in sys.modules if name.startswith(("melo_core", "chimerax.melo", "Bio"))]}}
run(session, 'open "{ADK_OPEN}"; open "{ADK_CLOSED}"')
answer["by structure"] = run(session, "melo #1 to #2 align structure").alignment
run(session, "melo #1 to #2; melo color c; melo highlight S1 axis true; melo panel signed true")
run(session, 'melo save "{tmp_path / "a folder"}" bFactor c')
run(session, "melo states #1,2; melo frame 2; mammoth #1 to #2; melo reset; usage melo; usage mammoth")
answer["panel"] = refusal("melo panel")
"""
    answer, output = run_script(installed(), tmp_path, code)
    assert answer["loaded"] == ["chimerax.melo"]
    assert answer["by structure"] == "structure"
    assert "needs ChimeraX's window" in answer["panel"]
    assert "What moved, relative to the core" in output and "chainMap" in output
    assert {"shift_map.png", "result.json", "structure_a.cif"} <= {path.name for path in tmp_path.glob("a folder/*")}


def test_areas_are_found_where_four_spheres_meet_in_a_point(tmp_path):
    code = """
from chimerax.melo.surface import exposed_areas
from chimerax.surface import spheres_surface_area
centres, radii = np.array([[0.0, 0, 1], [0, 0, 2], [1, 1, 0], [2, 0, 2], [2, 1, 0]]), np.full(5, 1.5)
jolted = centres + np.random.default_rng(1).normal(0, 1e-3, centres.shape)
answer = [spheres_surface_area(centres, radii).tolist(), exposed_areas(centres, radii).tolist()]
answer.append(spheres_surface_area(jolted, radii).tolist())
"""
    (plain, ours, expected), _ = run_script(installed(), tmp_path, code)
    assert min(plain) < 0 <= min(expected)
    assert ours == pytest.approx(expected, abs=0.1)
