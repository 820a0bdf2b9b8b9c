"""The manual's examples run, and print what it says. Entries come from the reference data, not from the network."""

import doctest
import gzip
import re
import shlex
from pathlib import Path

import pytest

from melo_core.cli import main
from tests.docs.pages import blocks, having, name
from tests.reference import ROOT, structure

ENTRY = r"\b\d[a-z][a-z0-9]{2}\b"
QUICK = {ROOT / "README.md"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pages(language):
    return [
        pytest.param(page, marks=[] if page in QUICK else pytest.mark.slow, id=name(page)) for page in having(language)
    ]


def unpacked(entry):
    path = Path(f"{entry}.pdb").resolve()
    path.write_bytes(gzip.decompress(structure(entry).read_bytes()))
    return path


@pytest.mark.parametrize("page", pages("console"))
def test_the_shell_prints_what_is_quoted(page, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ melo ", block, flags=re.MULTILINE)[1:]:
            command, _, quoted = example.partition("\n")
            for entry in re.findall(ENTRY, command):
                unpacked(entry)
            assert main(shlex.split(command)) == 0
            printed = capsys.readouterr().out
            assert doctest.OutputChecker().check_output(quoted, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("page", pages("pycon"))
def test_python_gives_what_is_quoted(page):
    if ".table(" in (source := "\n".join(blocks(page, "pycon"))):
        pytest.importorskip("pandas")
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0))
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", pages("pml"))
def test_pymol_runs_the_commands(page):
    from tests.pymol_plugin.support import cmd, melo_pymol

    cmd.reinitialize()
    cmd.viewport(320, 240)
    script = re.sub(
        r"^fetch (.*)",
        lambda found: "\n".join(f"delete {entry}\nload {unpacked(entry).name}" for entry in found[1].split()),
        "".join(blocks(page, "pml")),
        flags=re.MULTILINE,
    )
    # Small pictures, since rendering would take most of the time.
    script = re.sub(r"^(melo_.*\.(png|gif))$", r"\1, width=100", script, flags=re.MULTILINE)
    for line in script.splitlines():
        assert cmd._parser.parse(line), line  # false after any error
    assert melo_pymol.results()


@pytest.mark.chimerax
@pytest.mark.parametrize("page", pages("cxc"))
def test_chimerax_runs_the_commands(page, tmp_path):
    from tests.chimerax_bundle.support import running_chimerax

    script = re.sub(ENTRY, lambda found: str(unpacked(found[0])), "".join(blocks(page, "cxc")))
    with running_chimerax(tmp_path) as chimerax:
        chimerax("session.update_loop.block_redraw()")
        chimerax.run(*script.splitlines())
        assert chimerax("len(session.melo.controller.results())") and not chimerax("problems")
