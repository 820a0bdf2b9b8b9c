"""Runs ChimeraX's own `hbonds` and `morph`. ChimeraX runs this same file, so it imports nothing of ours."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PROGRAM = os.environ.get("CHIMERAX")


def in_chimerax(task: str, jobs: list[list[str]]) -> list[Any]:
    """The answer to each job, whose items are paths of structures, from the ChimeraX that CHIMERAX names."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder) / "exchange.json"
        exchange.write_text(json.dumps({"task": task, "jobs": jobs}))
        command = [str(PROGRAM), "--nogui", "--silent", "--exit", "--script", f'"{__file__}" "{exchange}"']
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        answers = json.loads(exchange.read_text()).get("answers")
    if answers is None:
        sys.exit(f"ChimeraX failed:\n{run.stdout}\n{run.stderr}")
    return answers


def _label(atom: Any) -> str:
    residue = atom.residue
    return f"{residue.chain_id}:{residue.number}{residue.insertion_code.strip()}"


def _hbonds(run: Any, paths: list[str]) -> list[list[str]]:
    """The two residues of each hydrogen bond, by ChimeraX's defaults."""
    run(f'open "{paths[0]}"')
    run("delete solvent")
    return [[_label(donor), _label(acceptor)] for donor, acceptor in run("hbonds makePseudobonds false")]


def _morph(run: Any, paths: list[str]) -> dict[str, list]:
    """The atoms and the 30 frames of a morph, by ChimeraX's defaults."""
    (first,), _ = (run(f'open "{path}"') for path in paths)
    run("morph #1,2 frames 29 play false slider false")
    model = first.session.models.list(model_id=(3,))[0]
    names = [f"{_label(atom)} {atom.name}" for atom in model.atoms]
    frames = [model.coordset(number).xyzs[model.atoms.coord_indices].round(3).tolist() for number in model.coordset_ids]
    return {"atoms": names, "frames": frames}


def _serve(session: Any, exchange: Path) -> None:
    from chimerax.core.commands import run

    request = json.loads(exchange.read_text())
    task = {"hbonds": _hbonds, "morph": _morph}[request["task"]]
    answers = []
    for job in request["jobs"]:
        answers.append(task(lambda command: run(session, command), job))
        run(session, "close")
    exchange.write_text(json.dumps({"answers": answers}))


if "session" in globals():
    _serve(globals()["session"], Path(sys.argv[1]))
