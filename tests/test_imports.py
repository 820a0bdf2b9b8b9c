"""Imports point one way."""

import ast
import graphlib
from importlib.util import resolve_name

import pytest

from tests.reference import ROOT

# A part of melo_core imports only from its own line and those above it.
LAYERS = (
    "base examples",
    "structure",
    "pairing",
    "dssp scores mammoth segments chemistry morph ensembles landmarks symmetry",
    "model",
    "analysis",
    "store",
    "palette parts callouts coloring",
    "report",
    "plots",
    "export",
    "api",
    "session",
    "panel",
    "batch",
    "cli __main__",
)
LAYER_OF = {part: depth for depth, line in enumerate(LAYERS) for part in line.split()}
PACKAGES = {"melo_core": "melo_core", "melo_pymol": "pymol_plugin", "chimerax.melo": "chimerax_bundle/melo_chimerax"}


def modules(package, folder):
    paths = (ROOT / folder).rglob("*.py")
    names = {".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts]): path for path in paths}
    return {name.removesuffix(".__init__"): path for name, path in names.items()}


def imports(name, path, known=()):
    """Every module that a file imports, also within functions, for type checking and through import_module."""
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{each.name}" if f"{source}.{each.name}" in known else source for each in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            # A name that is put together may be any module that starts so.
            target = node.args[0].values[0] if isinstance(node.args[0], ast.JoinedStr) else node.args[0]
            start = target.value if isinstance(target, ast.Constant) else "melo_core"
            start = resolve_name(start, package) if start != "." else f"{package}."
            is_whole = target is node.args[0]
            yield from (each for each in known if each == start or (not is_whole and each.startswith(start)))


MODULES = {name: path for package, folder in PACKAGES.items() for name, path in modules(package, folder).items()}
IMPORTS = {name: set(imports(name, path, MODULES)) - {name} for name, path in MODULES.items()}
CORE = [name for name in MODULES if name.startswith("melo_core.")]


def test_the_core_imports_upwards_only():
    def layer(name):
        return LAYER_OF[name.split(".")[1]]

    assert [
        (name, other) for name in CORE for other in IMPORTS[name] if other in CORE and layer(other) > layer(name)
    ] == []


def test_imports_form_no_circle():
    # melo_core's own __init__ names its public parts for type checkers, and loads each at first use.
    graph = {name: others & MODULES.keys() for name, others in IMPORTS.items() if name != "melo_core"}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= graph.keys()


def test_the_core_imports_no_host_and_qt_only_in_the_panel():
    for name in CORE:
        tops = {other.split(".")[0] for other in IMPORTS[name]}
        if name == "melo_core.cli.install_pymol":  # it asks PyMOL where its start-up files lie
            tops.remove("pymol")
        assert not tops & {"pymol", "melo_pymol", "chimerax", "PyQt5", "PyQt6"}, name
        assert "qtpy" not in tops or name.startswith("melo_core.panel"), name


@pytest.mark.parametrize(("folder", "other"), [("tests", "benchmarks"), ("benchmarks", "tests")])
def test_tests_and_benchmarks_do_not_import_each_other(folder, other):
    """Only the simulated runs serve both, and they measure nothing."""
    imported = {each for name, path in modules(folder, folder).items() for each in imports(name, path)}
    assert {each for each in imported if each.split(".")[0] == other} <= {"benchmarks.simulated"}


def test_an_import_by_name_is_seen(tmp_path):
    file = tmp_path / "notebook.py"
    file.write_text('import_module("melo_core.export.notebook"), importlib.import_module(f"..panel.{name}", here)')
    found = set(imports("melo_core.model.notebook", file, MODULES))
    assert {"melo_core.export.notebook", "melo_core.panel.window"} <= found
    assert "melo_core.export.page" not in found
