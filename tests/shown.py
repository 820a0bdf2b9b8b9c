"""What a user is shown of a stored result or session, as plain JSON, and the record of what release 0.2 showed.

Only this file knows the internal names behind the record's keys. When one is renamed, change it here, never in the
record. ChimeraX runs this file too, so it imports neither pytest nor other tests.
"""

import csv
import gzip
import io
import json
import math
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from melo_core import Comparison, Series, report
from melo_core.coloring import Coloring, pair_colors, pair_values, value_colors
from melo_core.export.tables import write_tables
from melo_core.report.columns import as_fasta
from melo_core.session import highlight, marks

STORED = Path(__file__).with_name("stored")
DECIMALS, TOLERANCE = 4, 2e-4
IN_SCENE = 0.005  # Å; viewers keep coordinates in single precision


@cache
def recorded():
    """By the name of each stored file."""
    return json.loads(gzip.decompress((STORED / "format2_shown.json.gz").read_bytes()))


def differences(now, then, tolerance=TOLERANCE, place=""):
    """A line for each place where `now` departs from the record."""
    if place.endswith(".csv") and isinstance(now, str) and isinstance(then, str):
        width = len(then.partition("\n")[0].split(","))
        return differences(_content(now, place, width), _content(then, place, width), tolerance, f"{place}/rows")
    if isinstance(now, dict) and isinstance(then, dict):
        parts = [(key, now.get(key, "(absent)"), then[key]) for key in then]
        parts += [(key, now[key], "(absent)") for key in now if key not in then and not _is_empty_table(now, key)]
    elif isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        parts = zip(range(len(now)), now, then, strict=True)
    elif isinstance(now, str) and isinstance(then, str) and "\n" in then and now.count("\n") == then.count("\n"):
        parts = zip(range(len(now)), now.split("\n"), then.split("\n"), strict=False)
    else:
        is_close = isinstance(now, float) and isinstance(then, float) and math.isclose(now, then, abs_tol=tolerance)
        return [] if is_close or now == then else [f"{place}: {now!r:.200} was {then!r:.200}"]
    return [line for key, *pair in parts for line in differences(*pair, tolerance, f"{place}/{key}")]


def _is_empty_table(tables, name):
    return name.endswith(".csv") and len(tables[name].splitlines()) == 1


def _content(table, name, width):
    """The header and rows in the first columns, without the format's version. Release 0.2 misnumbered mutations."""
    reader = csv.DictReader(io.StringIO(table))
    header = reader.fieldnames[:width]
    rows = [{key: row[key] for key in header} | {"format": ""} for row in reader]
    if name.endswith("mutations.csv"):
        rows = sorted((row | {"number": ""} for row in rows), key=lambda row: row["residue"])
    return [header, *rows]


# Results


def of_result(result):
    """The words, tables, colours and dashes of a comparison, series or ranking."""
    if isinstance(result, Comparison):
        return _comparison(result)
    return _series(result) if isinstance(result, Series) else _ranking(result)


def tables_in(folder):
    return {path.name: path.read_text(encoding="utf-8-sig") for path in sorted(Path(folder).glob("*.csv"))}


def _tables(result):
    with tempfile.TemporaryDirectory() as folder:
        write_tables(result, Path(folder))
        return tables_in(folder)


def _comparison(result):
    return {
        "kind": "comparison",
        "headline": result.headline,
        "changed": result.changed,
        "options": {name: value for name, value in json.loads(json.dumps(result.options.to_dict())).items() if value},
        "console report": report.as_text(result.report(full=False)),
        "full report": report.as_text(result.report()),
        "tables": _tables(result),
        "alignment": as_fasta(result),
        "first structure": _structure(result.a),
        "second structure": _structure(result.b),
        "superposition": _numbers(result.superposition.matrix),
        "view": _numbers(result.view),
        "axes": {
            each.name: {"point": _numbers(each.axis.point), "direction": _numbers(each.axis.direction)}
            for each in result.segments
            if each.axis
        },
        **_residues(result, "shift"),
        "further copies": [_residues(copy) for copy in result.copies],
        "highlights": {
            kind.replace("_", " "): [_row(result, kind, number + 1) for number in range(len(getattr(result, rows)))]
            for kind, rows in highlight.ROW_LISTS.items()
        },
    }


def _structure(protein):
    atoms = protein.atoms
    return {
        "name": protein.name,
        "residues": len(protein),
        "atoms": len(atoms),
        "residue types": sorted(set(atoms.residue_name.tolist())),
        "centre": _numbers(atoms.xyz.mean(axis=0)),
        "spread": _numbers(atoms.xyz.std(axis=0)),
        "mean B-factor": _numbers(atoms.b_factor.astype(float).mean()),
    }


def _residues(result, *further):
    """The colourings have an entry for each residue pair."""
    colorings = {}
    for by in ("segments", "sps", "displacement", "lddt", "c", *further):
        if by == "c" and result.vss is None:
            continue
        values = {} if by == "segments" else {"values": _numbers(pair_values(result, Coloring(by)))}
        colorings[by] = values | _colors(*pair_colors(result, Coloring(by)))
    pairs = zip(result.labels_a.tolist(), result.labels_b.tolist(), strict=True)
    return {"residue pairs": [" ".join(pair) for pair in pairs], "colour by": colorings}


def _row(result, kind, number):
    """What highlighting one row of a list draws."""
    lit = highlight.of_row(result, {kind: number})
    drawn = {"residues": " ".join(result.labels_a[lit.first].tolist())}
    if kind == "finding" and result.findings[number - 1].kind == "order":  # release 0.2 drew no sticks for these
        lit = replace(lit, sticks=((), ()))
    for side, protein, sticks, dashes in zip(
        ("first", "second"), (result.a, result.b), lit.sticks, lit.dashes, strict=True
    ):
        drawn[f"sticks in the {side}"] = ", ".join(sorted(_atom(protein.atoms, row) for row in sticks))
        drawn[f"dashes in the {side}"] = [
            [_atom(protein.atoms, start), _atom(protein.atoms, end), _numbers(length)] for start, end, length in dashes
        ]
    return drawn


def _series(series):
    colorings = {}
    for by, values in {"mean": series.mean_sps, "mean_c": series.mean_c, "rmsf": series.rmsf}.items():
        colors = value_colors(values, Coloring(by), len(series.clusters) > 1)
        colorings[by] = {"values": _numbers(values)} | _colors(*colors)
    moves = map(series.superposition, range(len(series.frames)))
    return {
        "kind": "series",
        "headline": series.headline,
        "full report": report.as_text(series.report()),
        "tables": _tables(series),
        "residues": list(series.labels),
        "common core": [series.labels[index] for index in series.core],
        "colour by": colorings,
        "superpositions": [move and _numbers(move.matrix) for move in moves],
        "comparisons between states": list(map(_comparison, series.comparisons)),
    }


def _ranking(ranking):
    words = ranking.report()
    return {
        "kind": "ranking",
        "headline": words.headline,
        "full report": report.as_text(words),
        "tables": _tables(ranking),
        "models": [{"name": each.name} | (_matched(each) if each.mammoth else {}) for each in ranking.entries],
    }


def _matched(entry):
    found = entry.mammoth
    return {
        "chains": [entry.model_chain.name, entry.target_chain.name],
        "sequences": [entry.model_chain.sequence, entry.target_chain.sequence],
        "matched positions": (np.array([found.core_a, found.core_b]) + 1).tolist(),
        "superposition": _numbers(found.transform.matrix),
    }


def _atom(atoms, row):
    residue = f"{atoms.residue_name[row]} {atoms.chain[row]}:{atoms.number[row]}{atoms.insertion[row]}"
    return f"{residue} {atoms.name[row]} {atoms.altloc[row]}".rstrip()


def _colors(colors, legend):
    return {"colours": " ".join(f"{color:06x}" for color in colors), "key": [legend.title, *legend.labels]}


def _numbers(values):
    values = np.asarray(values, float).round(DECIMALS) + 0.0
    return np.where(np.isnan(values), np.array(None), values).tolist()


# Sessions


def of_session(controller):
    """Each result by its name. A series may have one of its members open."""
    found = {}
    for name, result in controller.results().items():
        named, found[name] = controller.session.find(name), of_result(result)
        if named.frame is not None:
            found[name]["open member"] = {"number": named.frame + 1, "comparison": _comparison(named.comparison)}
    return found


def in_pymol():
    """The scene as PyMOL holds it."""
    import pymol
    from pymol import cmd

    def atoms(selection, expression):
        found = []
        cmd.iterate(selection, f"keep({expression})", space={"keep": found.append})
        return found

    def color(index):
        return bytes(round(255 * part) for part in cmd.get_color_tuple(index)).hex()

    def structure(name):
        trace = f"%{name} and polymer and name CA"
        return {
            "centre": _numbers(cmd.get_coords(trace, 1).mean(axis=0)),
            "colours": " ".join(map(color, atoms(trace, "color"))),
            "transparency": " ".join(atoms(trace, "'%.0f' % (100 * s.cartoon_transparency)")),
            "atoms on show": " ".join(atoms(f"%{name} and rep sticks", "f'{chain}:{resi}@{name}'")),
        }

    def key_words(legend):
        words = legend.labels
        if legend.maximum is not None:  # a bar has numbers at its ends and in its middle
            words = (words[0], words[len(words) // 2], words[-1])
        return " ".join([legend.title, *words])

    selections = cmd.get_names("public_selections")
    legend, labels = pymol._melo_instance.viewer.scenery.overlay()
    return _marks(pymol._melo_instance.controller) | {
        "structures": {name: structure(name) for name in cmd.get_object_list("polymer")},
        "selections": {name: _listed(atoms(name, "f'{model}/{chain}:{resi}'")) for name in selections},
        "key": key_words(legend) if legend else "",
        "labels": _label_texts(labels),
    }


def in_chimerax(session):
    """The scene as ChimeraX holds it."""
    from chimerax.atomic import all_structures
    from chimerax.core.commands import AtomSpecArg
    from chimerax.core.commands.atomspec import list_selectors

    def structure(model):
        trace = model.atoms[(model.atoms.names == "CA") & (model.atoms.element_names == "C")]
        residues, visible = trace.residues, model.atoms[model.atoms.visibles]
        return {
            "centre": _numbers((model.scene_position * model.coordset(model.coordset_ids[0]).xyzs).mean(axis=0)),
            "colours": " ".join(bytes(rgba).hex() for rgba in residues.ribbon_colors),
            "atoms on show": " ".join(f"{a.residue.chain_id}:{a.residue.number}@{a.name}" for a in visible),
            "melo_sps": _numbers([getattr(residue, "melo_sps", None) for residue in residues]),
            "melo_segment": [getattr(residue, "melo_segment", None) for residue in residues],
        }

    def selected(name):
        residues = AtomSpecArg.parse(name, session)[0].evaluate(session).atoms.unique_residues
        return _listed(f"{each.structure.name}/{each.chain_id}:{each.number}" for each in residues)

    models = session.models.list()
    selections = {name: selected(name) for name in list_selectors() if name.startswith("melo_")}
    return _marks(session.melo.controller) | {
        "structures": {model.name: structure(model) for model in all_structures(session)},
        "selections": {name: residues for name, residues in selections.items() if residues},
        "key": next(([key.legend.title, *key.legend.labels] for key in models if key.name == "MELO key"), None),
        "labels": _label_texts(label for each in models if each.name == "MELO marks" for label in each.labels),
    }


def _label_texts(labels):
    """Without the names of a close-up's residues, which are drawn anew and which release 0.2 did not have."""
    return sorted(label.text for label in labels if label.style != "name")


def _marks(controller):
    """The result on show, and the atoms of the viewer's objects on which its dashes end."""
    session, dashes = controller.session, {}
    for handle, shapes in marks.shapes(controller.objects, session).items():
        host = controller.objects.get(handle).host
        atoms, _ = host.read(min(host.current_state(), host.state_count()))
        ends = [(shape.start, shape.end) for shape in shapes if shape.kind == "dashes"]
        rows = [[np.linalg.norm(atoms.xyz - point, axis=1).argmin() for point in pair] for pair in ends]
        if rows:
            dashes[host.name()] = [[_atom(atoms, row) for row in pair] for pair in rows]
    heatmap = {"signed": session.map_style.signed, "maximum": session.map_style.maximum}
    return {"result on show": session.shown_name, "dashes": dashes, "heatmap": heatmap}


def _listed(residues):
    return " ".join(sorted(set(residues)))
