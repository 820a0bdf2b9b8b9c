"""Every row of the shared cases, through the shell's path."""

import json

import pytest

from melo_core.cli import main
from tests.reference import rows, shared

pytestmark = pytest.mark.slow


@pytest.fixture
def shell(capsys):
    def compare(case, a, b):
        """The JSON of `melo compare`, or its error."""
        folder = shared("cases") / case
        status = main(["compare", str(folder / a), str(folder / b), "--json"])
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out)

    return compare


@pytest.mark.parametrize("row", rows("cases/cases.tsv"))
def test_case(row, shell):
    right, _, cause = row["right"].partition(" or error: ")
    found = shell(row["case"], row["a"], row["b"])
    if isinstance(found, str):
        assert cause
        assert cause in found.replace(str(shared("cases") / row["case"] / row["a"]), "")
        assert found.count("\n") == 1
        return
    clean = shell(row["case"], row["clean_a"], row["clean_b"]) if row["clean_a"] else None
    if right == "still":
        assert (found["rmsd"] < 0.1, found["melo"] < 0.15, found["changed"]) == (True, True, False)
        assert found["pairs"] >= clean["pairs"] * (0.75 if "pocket" in row["case"] else 1)
    elif right in ("clean", "scored"):
        assert found["pairs"] == pytest.approx(clean["pairs"], rel=0.03)
        assert found["sps"] == pytest.approx(clean["sps"], abs=0.01 if right == "clean" else 0.05)
        assert right == "scored" or found["rmsd"] == pytest.approx(clean["rmsd"], abs=0.15)
    elif right == "changed":
        assert found["changed"]
    elif right == "no fold pairs":
        assert found["alignment"] == "sequence"
        assert "B" not in [a for a, _ in found["chain_map"]]
        assert any(one["kind"] == "unpaired" and "TM-score" in one["text"] for one in found["findings"])
    else:
        assert right.removeprefix("headline: ") in found["headline"]
