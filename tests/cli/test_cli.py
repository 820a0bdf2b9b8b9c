import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import melo_core
from melo_core import export
from melo_core.cli import build_parser, main
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.report import as_text, comparison_report, console_report
from tests import reference
from tests.cli.support import atoms, ensemble, finished, melo, run, started, structures


@pytest.fixture(scope="module")
def expected():
    return melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED))


def test_compare_and_demo_print_the_report_and_write_nothing(capsys, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short, full = (as_text(report(expected)) + "\n" for report in (console_report, comparison_report))
    assert melo(capsys, "compare", ADK_OPEN, ADK_CLOSED) == melo(capsys, "demo") == (0, short, "")
    assert melo(capsys, "demo", "--full") == (0, full, "")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_json_stands_alone_also_when_files_are_saved(capsys, expected, tmp_path):
    status, out, err = melo(capsys, "demo", "--json", "--out", tmp_path, "--b-factor", "c")
    assert (status, json.loads(out)) == (0, json.loads(json.dumps(expected.to_dict())))
    assert str(tmp_path) in err
    assert list(tmp_path.rglob("*.png"))


def test_unavailable_values_are_null_and_models_are_chosen(capsys, expected, tmp_path):
    both = tmp_path / "both.pdb"
    both.write_text(ensemble(atoms(ADK_CLOSED, "CA"), atoms(ADK_OPEN, "CA")))
    _, out, _ = melo(capsys, "compare", both, both, "--model-a", 2, "--json")
    record = json.loads(out, parse_constant=pytest.fail)
    assert record["vss"] is None
    assert record["sps"] == pytest.approx(expected.sps)


@pytest.mark.slow
def test_options_reach_the_comparison(capsys):
    files = reference.structure("4ake"), reference.structure("1ake")
    options = ["--chains-a", "B", "--chains-b", "A,B", "--chain-map", "B:A", "--align", "structure"]
    record = json.loads(melo(capsys, "compare", *files, *options, "--context", "object", "--json")[1])
    assert (record["chain_map"], record["alignment"], record["context"]) == ([["B", "A"]], "structure", "object")


def test_b_factor_choices_are_those_of_export(capsys, tmp_path):
    with pytest.raises(SystemExit):
        build_parser().parse_args(["demo", "--help"])
    offered = re.search(r"--b-factor \{(.+?)\}", capsys.readouterr().out)[1].split(",")
    with pytest.raises(melo_core.MeloError) as refusal:
        export.save_results(None, tmp_path, "other")
    assert offered == re.split(", | or ", re.search(r"use (.+)\.$", str(refusal.value))[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["compare", "absent.pdb", ADK_OPEN], "absent.pdb"),
        (["compare", ADK_OPEN, ADK_CLOSED, "--chains-b", "Z"], "no protein chain 'Z'"),
        (["compare", ADK_OPEN, ADK_CLOSED, "--model-b", "2"], "no model 2"),
        (["batch", "absent.csv", "--structures", ".", "--out", "new/r.csv"], "absent.csv"),
        (["batch", "absent.csv", "--structures", "nowhere", "--out", "r.csv"], "no folder nowhere"),
        (["compare", ADK_OPEN, ADK_CLOSED, "--assembly-b", "7"], "assembly"),
        (["compare", ADK_OPEN, ADK_CLOSED, "--fit", "Z:1-29"], "Z"),
        (["morph", ADK_OPEN, ADK_CLOSED, "--out", "new/m.txt"], ".pdb or .cif"),
        (["morph", ADK_OPEN, ADK_CLOSED, "--out", "new/m.pdb", "--frames", "1"], "frames"),
        (["demo", "--out", "new", "--embed-3dmol", "absent.js"], "absent.js"),
        (["mammoth", ADK_OPEN, "."], "holds no PDB or mmCIF file"),
        (["matrix", ADK_OPEN, ADK_OPEN, "--out", "m"], "at least two"),
        (["matrix", ADK_OPEN, "absent.pdb", "--out", "m"], "absent.pdb"),
        (["matrix", ADK_OPEN, ADK_CLOSED, "--out", "m", "--clusters", "3"], "cannot form 3"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_file(capsys, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    status, out, err = melo(capsys, *arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "line",
    [
        "",
        "compare a",
        "compare a b --align x",
        "morph a b",
        "demo --embed-3dmol x",
        "matrix a --out m --jobs 0",
        "matrix a --out m --jobs 2 --scheduler s",
    ],
)
def test_wrong_usage_exits_2(line):
    with pytest.raises(SystemExit, match=r"^2$"):
        main(line.split())


@pytest.mark.slow
def test_the_parser_needs_no_numpy():
    code = "import sys; sys.modules['numpy'] = None; from melo_core.cli import main; main(['--version'])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == f"melo {melo_core.__version__}\n"


@pytest.mark.slow
def test_an_ascii_console_gets_symbols_spelled_out():
    status, out, err = run("demo", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (status, err) == (0, "")
    assert " deg " in out


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
@pytest.mark.slow
def test_a_closed_pipe_is_silent():
    reader, writer = os.pipe()
    os.close(reader)
    with started("demo", stdout=writer) as process:
        os.close(writer)
        assert finished(process) == (141, None, "")


def test_mammoth_ranks_files_folders_and_models_and_lists_bad_ones(capsys, tmp_path):
    first, second = structures(tmp_path / "x"), tmp_path / "y"
    second.mkdir()
    (first / "open.pdb").unlink()
    (first / "notes.txt").write_text("not a model")
    (second / "closed.pdb").write_text("<html>")
    (second / "traces.pdb").write_text(ensemble(atoms(ADK_CLOSED, "CA"), atoms(ADK_OPEN, "CA")))

    status, out, _ = melo(capsys, "mammoth", ADK_OPEN, first, *sorted(second.iterdir()), "--json")
    models = json.loads(out)["models"]
    assert status == 1
    assert [model["model"] for model in models] == ["traces model 2", "x/closed", "traces model 1", "y/closed"]
    assert models[0]["psi"] == 100 > models[1]["psi"] == models[2]["psi"]
    assert "HTML" in models[3]["error"]

    assert "y/closed" in melo(capsys, "mammoth", ADK_OPEN, first, second)[1].partition("Not ranked")[2]
    assert melo(capsys, "mammoth", ADK_OPEN, first)[0] == 0


@pytest.mark.slow
def test_wildcards_that_the_shell_left_are_expanded(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(structures(tmp_path / "run[1]", "-x"))
    written_out = melo(capsys, "compare", "closed.pdb", "open.pdb")
    assert melo(capsys, "compare", tmp_path / "run[1]" / "[[]*.pdb", "open.pdb")[0] == 1
    assert melo(capsys, "compare", tmp_path / "run[1]" / "*e*.pdb") == written_out
    assert melo(capsys, "compare", "c*", "op?n.pdb") == written_out
    ranked = json.loads(melo(capsys, "mammoth", "open.pdb", "*.pdb", "--json")[1])["models"]
    assert {model["model"] for model in ranked} == {"-x", "closed", "open"}
    assert "*.cif does not exist" in melo(capsys, "compare", "*.cif", "open.pdb")[2]


def test_fit_holds_the_named_part_still(capsys):
    record = json.loads(melo(capsys, "compare", ADK_OPEN, ADK_CLOSED, "--fit", "A:125-155", "--json")[1])
    lid = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED), fit="A:125-155")
    assert record["headline"] == lid.headline
    assert np.median(lid.displacement[124:155]) < 1 < np.median(lid.displacement[:29])


@pytest.mark.slow
def test_assemblies_are_built_from_the_header_and_joined_from_models(capsys, tmp_path):
    def pairs(*arguments):
        return json.loads(melo(capsys, "compare", *arguments, "--json")[1])["pairs"]

    dehydrogenase = reference.structure("1adg")  # one subunit of a dimer, with 374 residues
    assert pairs(dehydrogenase, dehydrogenase, "--assembly-a", 1, "--assembly-b", 1) == 2 * 374
    case = next(row for row in reference.table("cases/cases.tsv") if "assembly_as_models" in row.values())
    folder = reference.shared("cases/assembly_as_models")
    files = folder / case["a"], folder / case["b"]
    assert pairs(*files) == 2 * (141 + 146)  # the tetramer of haemoglobin
    assert pairs(*files, "--model-a", 1, "--model-b", 1) == 141 + 146


@pytest.mark.parametrize("name", ["morph.pdb", pytest.param("new/morph.cif.gz", marks=pytest.mark.slow)])
def test_a_morph_runs_from_a_to_b(capsys, expected, tmp_path, name):
    status, out, err = melo(capsys, "morph", ADK_OPEN, ADK_CLOSED, "--out", tmp_path / name, "--frames", 3)
    assert (status, out.strip(), "3 frames" in err) == (0, expected.headline, True)
    first, middle, last = (melo_core.read(tmp_path / name, model=number) for number in (1, 2, 3))
    assert melo_core.compare(first, expected.a).rmsd < 0.01
    assert last.ca == pytest.approx(expected.b.ca, abs=0.002)
    assert 0.3 < melo_core.compare(middle, last).rmsd / expected.rmsd < 0.7


def test_a_morph_overwrites_neither_structure(capsys, tmp_path):
    a, b = structures(tmp_path) / "open.pdb", tmp_path / "closed.pdb"
    assert "would be overwritten" in melo(capsys, "morph", a, b, "--out", b)[2]
    assert b.read_bytes() == ADK_CLOSED.read_bytes()


@pytest.mark.slow
def test_only_an_alignment_by_structure_needs_more_than_the_wheels_of_a_mac(expected):
    pytest.importorskip("zsasa")
    code = (
        "import sys; sys.modules.update(freesasa=None, tmtools=None); from melo_core.cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", code, "compare", ADK_OPEN, ADK_CLOSED, "--json"]
    record = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (record["vss"], record["headline"]) == (pytest.approx(expected.vss), expected.headline)
    refused = subprocess.run([*command, "--align", "structure"], capture_output=True, text=True)
    assert (refused.returncode, refused.stderr.count("\n"), "pip install tmtools" in refused.stderr) == (1, 1, True)


def test_structures_of_one_name_are_told_apart(capsys, tmp_path):
    whole = reference.structure("1hvr")
    for folder, source in (("apo", ADK_OPEN), ("holo", ADK_CLOSED)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "model.pdb").write_bytes(source.read_bytes())
    files = melo(capsys, "compare", tmp_path / "apo/model.pdb", tmp_path / "holo/model.pdb")
    chains = melo(capsys, "compare", whole, whole, "--chains-a", "A", "--chains-b", "B")
    assert files[1].startswith("MELO: apo/model against holo/model\n")
    assert chains[1].startswith("MELO: 1hvr chain A against 1hvr chain B\n")
