"""The wheel, the sdist and a git address, each installed into a clean environment outside the checkout."""

import json
import shutil
import sys

import pytest

import melo_core
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.packaging.support import copy_checkout, new_environment, run

pytestmark = pytest.mark.slow


def wheel(source, folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*-py3-none-any.whl"))


def sdist(source, folder):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*.tar.gz"))


def git_address(source, folder):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--message=Test"]):
        run(*git, *step, cwd=source, HOME=folder)
    return f"git+{source.as_uri()}"


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.parametrize("route", [wheel, sdist, git_address])
def test_installs_everything_and_runs_the_demo(route, tmp_path):
    source = copy_checkout(tmp_path / "source")
    expected_files = {"melo_core": files(source / "melo_core"), "melo_pymol": files(source / "pymol_plugin")}
    python = new_environment(tmp_path / "environment", route(source, tmp_path))
    shutil.rmtree(source)

    site = next((tmp_path / "environment").glob("lib/python*/site-packages"))
    assert {package: files(site / package) for package in expected_files} == expected_files
    record = next(site.glob("melo_structure-*.dist-info"))
    assert (record / "top_level.txt").read_text().split() == ["melo_core", "melo_pymol"]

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
