"""Installation, and the scores against the command line's, in ChimeraX without a window."""

import bz2
import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import melo_core
from melo_core import cli, palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests import models, reference
from tests.chimerax_bundle.support import installed, run_script, unpacked

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]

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


def can_be_loaded(row):
    """ChimeraX finds no atoms in a PQR file whose fields are out of the PDB's columns."""
    return row["case"] != "pqr"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """For each case, what ChimeraX finds at first, and again once the first structure has been moved."""
    folder, files = tmp_path_factory.mktemp("cases"), {}
    for row in filter(can_be_loaded, reference.table("cases/cases.tsv")):
        files[row["case"]] = [str(folder / f"{row['case']}_{side}.pdb") for side in "ab"]
        for side, path in zip("ab", files[row["case"]], strict=True):
            source = reference.shared("cases") / row["case"] / row[side]
            unpack = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(source.suffix, bytes)
            Path(path).write_bytes(unpack(source.read_bytes()))
    code = f"""
def outcome():
    try:
        result = run(session, "melo #1 to #2 quiet true")
    except UserError as error:
        return str(error)
    numbers = {{name: getattr(result, name) for name in ("pairs", "sps", "rmsd", "melo", "changed", "headline")}}
    return numbers | {{"alignment": result.alignment, "kinds": [finding.kind for finding in result.findings]}}

answer = {{}}
for case, (a, b) in {files!r}.items():
    run(session, f'close; open "{{a}}"; open "{{b}}"')
    answer[case] = [outcome()]
    run(session, "turn y 40 models #1; move x 25 models #1")
    answer[case].append(outcome())
"""
    return run_script(installed(), folder, code)[0]


@pytest.mark.parametrize(
    "row", [row for row in reference.rows("cases/cases.tsv") if not row.values[0] or can_be_loaded(row.values[0])]
)
def test_every_case_gets_its_right_answer_wherever_the_model_stands(cases, row):
    right, _, cause = row["right"].partition(" or error: ")
    files = [reference.shared("cases") / row["case"] / row[side] for side in ("clean_a", "clean_b") if row[side]]
    clean = files and melo_core.compare(*map(melo_core.read, files))
    for found in cases[row["case"]]:
        if isinstance(found, str):
            assert cause and cause.lower() in found.lower().replace(row["case"], ""), found
        elif right == "still":
            assert found["rmsd"] < 0.1 and found["melo"] < 0.15 and not found["changed"]
            is_pocket = row["case"].startswith("pocket")
            assert found["pairs"] >= (0.75 if is_pocket else 0.97) * clean.pairs
        elif right in ("clean", "scored"):
            assert found["pairs"] == pytest.approx(clean.pairs, rel=0.03)
            assert found["sps"] == pytest.approx(clean.sps, abs=0.01)
            assert right == "scored" or found["rmsd"] == pytest.approx(clean.rmsd, abs=0.15)
        elif right == "no fold pairs":
            assert found["alignment"] == "sequence" and "unpaired" in found["kinds"]
        else:
            assert found["changed"] and right.partition("headline: ")[2] in found["headline"]


def test_a_finding_names_a_sym_command_that_completes_the_complex(tmp_path):
    code = f"""
import re
run(session, 'open "{unpacked("1adg")}"; open "{unpacked("2ohx")}"')
session.models[0].set_metadata_entry("CRYST1", [])  # with its cell, a mate would be offered
half = run(session, "melo #1 to #2")
run(session, re.search("sym .*? true", " ".join(each.text for each in half.findings))[0])
answer = [half.pairs, run(session, "melo #3 to #2").pairs]
"""
    assert run_script(installed(), tmp_path, code)[0] == [374, 748]


def has_key(path):
    """Whether several rows of pixels hold every colour of the ramp unshaded, as only the key's bar does."""
    pixels = np.asarray(Image.open(path).convert("RGB"), dtype=int)
    is_stop = np.abs(pixels[:, :, None] - palette.channels(palette.CHANGE)).max(axis=3) <= 3
    return is_stop.any(axis=1).all(axis=1).sum() >= 5


def test_offscreen_images_of_any_shape_hold_the_key_and_the_whole_figure(tmp_path):
    sizes = [(900, 400), (300, 600), (400, 400)]
    code = f"""
run(session, 'windowsize 300 500; open "{ADK_OPEN}"; open "{ADK_CLOSED}"; melo #1 to #2')
for width, height in {sizes}:
    run(session, f'save "{tmp_path}/{{width}}.png" width {{width}} height {{height}} supersample 1')
run(session, 'melo figure "{tmp_path}/figure.png" width 500; melo morph 4 file "{tmp_path}/morph.gif" width 200')
run(session, 'close #900; save "{tmp_path}/bare.png" supersample 1')
answer = True
"""
    run_script(installed(), tmp_path, code, mode="--offscreen")
    assert [has_key(tmp_path / f"{name}.png") for name in (900, 300, 400, "bare")] == [True, True, True, False]
    figure = Image.open(tmp_path / "figure.png")
    assert figure.width == 500 and round(figure.info["dpi"][0]) == 300
    is_ink = np.asarray(figure.convert("L")) < 250
    assert is_ink.mean() > 0.1 and not (is_ink[[0, -1]].any() or is_ink[:, [0, -1]].any())
    assert Image.open(tmp_path / "morph.gif").n_frames >= 4


def test_installing_leaves_chimerax_its_own_libraries():
    home = Path(installed()["HOME"])
    added = {path.name.partition("-")[0].lower() for path in home.rglob("*.dist-info")}
    assert "chimerax_melo" in added and added <= {
        "chimerax_melo",
        "biopython",
        "gemmi",
        "tmtools",
        "qtpy",
        "jinja2",
        "markupsafe",
    }


def test_start_up_is_light_and_every_command_works_without_a_window(tmp_path):
    code = f"""
import sys
answer = {{"loaded": [name for name in sys.modules if name.startswith(("melo_core", "chimerax.melo", "Bio"))]}}
run(session, 'open "{ADK_OPEN}"; open "{ADK_CLOSED}"')
answer["by structure"] = run(session, "melo #1 to #2 align structure").alignment
run(session, "melo #1 to #2; melo color c; melo highlight S1 axis true; melo panel signed true")
run(session, 'melo save "{tmp_path / "a folder"}" bFactor c')
run(session, 'melo morph 3 file "{tmp_path / "morph.cif"}"; melo figure; melo show; melo reset')
answer["image"] = refusal('melo figure "{tmp_path / "figure.png"}"')
run(session, "melo states #1,2; melo frame 2; mammoth #1 to #2; melo reset; usage melo; usage mammoth")
answer["panel"] = refusal("melo panel")
"""
    answer, output = run_script(installed(), tmp_path, code)
    assert answer["loaded"] == ["chimerax.melo"]
    assert answer["by structure"] == "structure"
    assert "window" in answer["panel"] and "--offscreen" in answer["image"]
    assert models.clean().headline in " ".join(output.split()) and "chainMap" in output
    assert {"report.html", "shift_map.png", "result.json", "structure_a.cif"} <= {
        path.name for path in tmp_path.glob("a folder/*")
    }


def test_areas_are_found_where_four_spheres_meet_in_a_point(tmp_path):
    code = """
from chimerax.melo.instance import exposed_areas
from chimerax.surface import spheres_surface_area
centres, radii = np.array([[0.0, 0, 1], [0, 0, 2], [1, 1, 0], [2, 0, 2], [2, 1, 0]]), np.full(5, 1.5)
jolted = centres + np.random.default_rng(1).normal(0, 1e-3, centres.shape)
answer = [spheres_surface_area(centres, radii).tolist(), exposed_areas(centres, radii).tolist()]
answer.append(spheres_surface_area(jolted, radii).tolist())
"""
    (plain, ours, expected), _ = run_script(installed(), tmp_path, code)
    assert min(plain) < 0 <= min(expected)
    assert ours == pytest.approx(expected, abs=0.1)
