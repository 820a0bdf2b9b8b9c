"""A new track is one entry, and a new kind of result one class with its template."""

import json
import subprocess
import sys

import gemmi
import numpy as np
import pytest

import melo_core
from melo_core import palette
from melo_core.api.base import BaseResult
from melo_core.export import save_results
from melo_core.model.document import Report, Table
from melo_core.model.result import DataTable, Page
from melo_core.plots.style import OwnFigure
from melo_core.report.methods import DSSP, Citations

# Its column has another name than its colouring, as that of a series' mean has.
NEW_TRACK = 'Track("place", "Place", "Where", lambda pair: pair.sequence_position * 0.5, Scale(20, 1), "Å", "half"),'
SAVE_WITH_NEW_TRACK = """
import importlib.util, sys
entry, folder = sys.argv[1:]
spec = importlib.util.find_spec("melo_core.model.tracks")
tracks = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
exec(spec.loader.get_source(spec.name).replace("PAIR_TRACKS = (", "PAIR_TRACKS = (" + entry), vars(tracks))

import melo_core
from melo_core.coloring import Coloring, pair_colors
from melo_core.examples import ADK_OPEN
from melo_core.export import folder as saving

atoms = melo_core.read(ADK_OPEN).atoms
peptide = melo_core.Protein.from_atoms(atoms.take(atoms.number <= 30), "peptide")
saving.save_figure = lambda figure, stem: None
saving.save_results(melo_core.compare(peptide, peptide), folder, b_factor="place")
print(pair_colors(melo_core.load(folder), Coloring.parse("place"))[0].tolist())
"""


@pytest.mark.slow
def test_one_entry_makes_a_track_a_field_a_column_a_colouring_and_a_b_factor(tmp_path):
    command = [sys.executable, "-c", SAVE_WITH_NEW_TRACK, NEW_TRACK, tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    values = np.arange(30) / 2
    colors = palette.change_colors(values, 20).tolist()

    assert [row["half"] for row in json.loads((tmp_path / "result.json").read_bytes())["residues"]] == values.tolist()
    table = np.genfromtxt(tmp_path / "residues.csv", delimiter=",", names=True)
    assert table["half"].tolist() == values.tolist()
    assert json.loads(run.stdout) == colors
    chain = gemmi.read_structure(str(tmp_path / "structure_a.cif"))[0][0]
    assert [residue["CA"][0].b_iso for residue in chain] == values.tolist()
    data = (tmp_path / "report.html").read_text(encoding="utf-8").partition('id="data">')[2].partition("</script>")[0]
    (coloring,) = (each for each in json.loads(data)["scenes"][0]["colorings"] if each["name"] == "place")
    assert (coloring["key"]["title"], coloring["colors"]) == ("Place (Å)", colors)


class Census(BaseResult):
    """A kind of result that melo_core.export has never heard of."""

    kind, headline, main_figure = "census", "Two helices.", "bars"
    findings, notes, files = (), ("Strands were not counted.",), ()

    def __init__(self, template):
        self.template = template

    def report(self, full=True):
        return Report("Census", self.headline, [Table("Counts", [["helix", "2"]], ["what", "count"])])

    def tables(self):
        return {"counts": lambda: DataTable.of([{"what": "helix", "count": 2}])}

    def figures(self, scales=None):
        return {"bars": lambda: OwnFigure((1, 1))}

    def methods(self):
        cite = Citations()
        return cite.paragraph([f"Helices were counted with DSSP {cite(DSSP)}."])

    def page(self):
        return Page(str(self.template), figures=["bars"])

    def write_own_files(self, folder, b_factor):
        (folder / "helices.txt").write_text("2")

    def to_dict(self):
        return {"kind": self.kind}


def test_a_new_kind_of_result_is_saved_and_displayed(tmp_path):
    template, folder = tmp_path / "census.html", tmp_path / "saved"
    template.write_text('{% extends "page.html" %}{% block content %}<img src="{{ figures.bars }}">{% endblock %}')
    census = Census(template)

    names = " ".join(path.name for path in save_results(census, folder))
    assert names == "bars.pdf bars.png bars.svg counts.csv helices.txt report.html report.txt result.json"
    assert (folder / "counts.csv").read_text().split() == ["what,count", "helix,2"]
    page = (folder / "report.html").read_text(encoding="utf-8")
    for text in ("<title>Census</title>", '<img src="data:image/png', "with DSSP [1].", "[1] Kabsch"):
        assert text in page
    for text in (census.headline, *census.notes, ">helix</td>", "<img"):
        assert text in census._repr_html_()
    with pytest.raises(melo_core.MeloError, match="bars"):
        census.plot("motion")
