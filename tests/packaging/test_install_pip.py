"""What pip installs from the sdist's wheel and from a git address, outside the checkout."""

import json
import shutil
import sys

import pytest

import melo_core
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.packaging.support import copy_checkout, new_environment, run

pytestmark = pytest.mark.slow


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture
def source(tmp_path):
    return copy_checkout(tmp_path / "source")


@pytest.fixture
def packages(source):
    return {"melo_core": files(source / "melo_core"), "melo_pymol": files(source / "pymol_plugin")}


def assert_installed(packages, site):
    assert {package: files(site / package) for package in packages} == packages
    record = next(site.glob("melo_structure-*.dist-info"))
    assert (record / "top_level.txt").read_text().split() == ["melo_core", "melo_pymol"]


def test_a_git_address_installs_everything(source, packages, tmp_path):
    site = tmp_path / "site"
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--message=Test"]):
        run(*git, *step, cwd=source, HOME=tmp_path)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", site]
    run(*install, f"git+{source.as_uri()}", cwd=tmp_path)
    assert_installed(packages, site)


def test_the_wheel_from_the_sdist_installs_everything_and_runs_the_demo(source, packages, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, source, cwd=tmp_path)  # the sdist, and from it the wheel
    shutil.rmtree(source)
    python = new_environment(tmp_path / "environment", next(tmp_path.glob("*-py3-none-any.whl")))
    site = next((tmp_path / "environment").glob("lib/python*/site-packages"))
    assert_installed(packages, site)

    output = run(python.with_name("melo"), "demo", "--json", "--out", "saved", cwd=tmp_path, HOME=tmp_path).stdout
    printed, _ = json.JSONDecoder().raw_decode(output, output.index("{"))
    expected = melo_core.compare(melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)).to_dict()
    for score in ("vss", "sps", "tm_score"):
        assert printed[score] == pytest.approx(expected[score], abs=1e-3)
    assert (tmp_path / "saved" / "shift_map.png").read_bytes().startswith(b"\x89PNG")
    assert expected["headline"] in (tmp_path / "saved" / "report.html").read_text(encoding="utf-8")

    (tmp_path / "list.csv").write_text("a,b\nadk_open,adk_closed\n")
    batch = ["batch", "list.csv", "--structures", site / "melo_core" / "examples", "--out", "table.csv"]
    assert "1 scored" in run(python.with_name("melo"), *batch, cwd=tmp_path, HOME=tmp_path).stdout
    shutil.rmtree(tmp_path / "environment")  # pytest would keep it for three runs
