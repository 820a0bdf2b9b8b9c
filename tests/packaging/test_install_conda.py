"""environment.yml: conda-forge's PyMOL, with no compiler."""

import shutil

import pytest

from tests.packaging.support import COMPARE_EXAMPLE, copy_checkout, headless_pymol, run

pytestmark = pytest.mark.slow


def test_conda_pymol_runs_melo(tmp_path):
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not conda:
        pytest.skip("needs micromamba, mamba or conda")
    source, prefix, home = copy_checkout(tmp_path / "source"), tmp_path / "conda", tmp_path / "home"
    create = [conda, "env", "create", "--yes", "--quiet", "--prefix", prefix, "--file", "environment.yml"]
    run(*create, cwd=source, CC="false", CXX="false", CONDA_REGISTER_ENVS="false", MAMBA_REGISTER_ENVS="false")
    shutil.rmtree(source)

    # pip could have hidden a gap in the file with a wheel that it had compiled earlier.
    from_conda = {record.name.rsplit("-", 2)[0] for record in (prefix / "conda-meta").glob("*.json")}
    assert {"freesasa", "gemmi"} <= from_conda

    home.mkdir()
    run(prefix / "bin" / "melo", "install-pymol", cwd=home, HOME=home)
    report = "print('Seen:', cmd.get_version()[0][:3], result.quadrant, round(result.to_dict()['tm_score'], 1))"
    (home / "example.py").write_text(COMPARE_EXAMPLE + report)
    assert "Seen: 3.1 Q2 0.7" in headless_pymol(prefix / "bin" / "python", home, "example.py")
    shutil.rmtree(prefix)  # pytest would keep these gigabytes for three runs
