"""The ChimeraX wheel, built and read with no ChimeraX."""

import html
import shutil
import zipfile
from email import message_from_bytes

import pytest
from packaging.requirements import Requirement

import melo_core
from melo_core.model.terms import TERMS
from melo_core.session.commands import COMMANDS
from tests.chimerax_bundle.support import build_wheel
from tests.reference import ROOT

pytestmark = pytest.mark.slow


def files_under(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the sources, so that a test can change them between builds."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("melo_core", "chimerax_bundle"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture(scope="module")
def built(project, tmp_path_factory):
    """The wheel's name and files, and the files of the project before the build."""
    sources = {name: (project / name).read_bytes() for name in files_under(project)}
    wheel = build_wheel(project, tmp_path_factory.mktemp("dist"))
    assert files_under(project) == set(sources), "the build left something in the source tree"
    return wheel.name, contents(wheel), sources


@pytest.fixture(scope="module")
def metadata(built):
    return message_from_bytes(built[1][f"chimerax_melo-{melo_core.__version__}.dist-info/METADATA"])


def declared(metadata, kind):
    lines = (line.split(" :: ") for line in metadata.get_all("Classifier"))
    return [parts[2:] for parts in lines if parts[:2] == ["ChimeraX", kind]]


def test_one_pure_wheel_holds_the_adapter_and_the_core_as_they_are(built):
    name, files, sources = built
    assert name == f"chimerax_melo-{melo_core.__version__}-py3-none-any.whl"
    expected = {
        path.replace("chimerax_bundle/melo_chimerax/", "chimerax/melo/"): text
        for path, text in sources.items()
        if path.startswith(("melo_core/", "chimerax_bundle/melo_chimerax/"))
        and not path.endswith(".svg")
        and not path.startswith(("melo_core/batch/", "melo_core/cli/"))
    }
    packed = {path: text for path, text in files.items() if ".dist-info/" not in path}
    assert sorted(packed) == sorted(expected)  # a chimerax/__init__.py would hide all of ChimeraX
    assert all(text == expected[path] or "/docs/" in path for path, text in packed.items())


def test_it_installs_no_script_and_nothing_that_needs_a_compiler_or_replaces_numpy(built, metadata):
    assert not [path for path in built[1] if path.endswith("entry_points.txt") or ".data/" in path]
    needed = {Requirement(line).name for line in metadata.get_all("Requires-Dist")}
    assert needed == {"biopython", "gemmi", "jinja2", "qtpy", "tmtools"}


def test_it_asks_for_the_same_versions_as_the_main_package(metadata):
    main = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    needed = [Requirement(line) for line in metadata.get_all("Requires-Dist")]
    assert [each for each in needed if ">" in str(each.specifier) and f'"{each.name}{each.specifier}' not in main] == []


def test_chimerax_can_read_what_it_offers(built, metadata):
    assert metadata["Summary"] and metadata.get_payload().strip()
    first = next(line for line in metadata.get_all("Classifier") if line.startswith("ChimeraX ::"))
    assert first.split(" :: ") == ["ChimeraX", "Bundle", "Structure Analysis", "1,1", "chimerax.melo", "", "true"]
    assert [tool[0] for tool in declared(metadata, "Tool")] == ["MELO"]
    _, manager, *settings = declared(metadata, "Provider")[-1]
    icon = dict(setting.split(":", 1) for setting in settings)["icon"]
    assert manager == "toolbar" and built[1][f"chimerax/melo/icons/{icon}"].startswith(b"\x89PNG")


def test_every_command_is_declared_and_has_help(built, metadata):
    files = built[1]
    commands = [command[0] for command in declared(metadata, "Command")]
    assert commands == [command.words for command in COMMANDS.values()]
    for command in COMMANDS.values():
        page = files[f"chimerax/melo/docs/user/commands/{command.words.split()[0]}.html"].decode()
        assert f'id="{command.words.split()[-1]}"' in page
        assert all(html.escape(argument.help.splitlines()[0]) in page for argument in command.arguments)


@pytest.mark.parametrize("page", ["commands/melo.html", "tools/melo.html"])
def test_help_explains_each_term_in_the_words_of_the_report(built, page):
    text = html.unescape(built[1][f"chimerax/melo/docs/user/{page}"].decode())
    assert "VSS" in TERMS and all(meaning in text for meaning in TERMS.values())


def test_a_second_build_holds_nothing_of_the_first(built, project, tmp_path):
    (project / "melo_core" / "py.typed").unlink()
    start = project / "melo_core" / "__init__.py"
    start.write_text(start.read_text(encoding="utf-8").replace(melo_core.__version__, "9.8.7"), encoding="utf-8")
    wheel = build_wheel(project, tmp_path)
    files = contents(wheel)
    assert "melo_core/py.typed" in built[1] and "melo_core/py.typed" not in files
    assert "-9.8.7-" in wheel.name and b"9.8.7" in files["melo_core/__init__.py"]
