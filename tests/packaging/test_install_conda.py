"""environment.yml: conda-forge's PyMOL, with no compiler."""

import shutil

import pytest

from tests.packaging.support import COMPARE_EXAMPLE, copy_checkout, headless_pymol, run

pytestmark = pytest.mark.slow


def fixed_releases(file):
    pins = [line for line in file.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    return {
        "CONDA_PINNED_PACKAGES": "&".join(pins),
        "MAMBA_PINNED_PACKAGES": ",".join(pins),
        "PIP_CONSTRAINT": file.as_uri(),
    }


def test_conda_pymol_runs_melo(tmp_path):
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not conda:
        pytest.skip("needs micromamba, mamba or conda")
    source, prefix, home = copy_checkout(tmp_path / "source"), tmp_path / "conda", tmp_path / "home"
    create = [conda, "env", "create", "--yes", "--quiet", "--prefix", prefix, "--file", "environment.yml"]
    settings = {"CC": "false", "CXX": "false", "CONDA_REGISTER_ENVS": "false", "MAMBA_REGISTER_ENVS": "false"}
    run(*create, cwd=source, **settings, **fixed_releases(source / ".ci" / "constraints-conda.txt"))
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
