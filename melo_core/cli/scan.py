"""melo scan, and melo lookup, which asks a scan about one structure."""

from __future__ import annotations

from argparse import Namespace

from .batch import add_worker_options, resumable, summarise
from .common import Commands, add_command, add_declared, add_json, path, print_json, tell

SHOWN_FAILURES = 3


def register(commands: Commands) -> None:
    summary = "Find the proteins that change in folders of structures. The same command resumes and updates."
    parser = add_command(commands, "scan", summary, _scan)
    parser.add_argument("folders", metavar="FOLDER", type=path, nargs="+", help="Read to any depth")
    parser.add_argument(
        "--out", metavar="DIR", type=path, required=True, help="The folder for index.html and the tables"
    )
    text = "The share of the longer chain that two must have in common, from 0.4 to 1 (default: 0.7)"
    parser.add_argument("--identity", metavar="SHARE", type=float, default=0.7, help=text)
    add_worker_options(parser)

    parser = add_command(commands, "lookup", "Name a structure's state in a scan, or say how it is new.", _look_up)
    add_declared(parser, "lookup")
    parser.add_argument("--chains", metavar="A,B", help="The chains to ask about (default: all)")
    add_json(parser)


def _scan(arguments: Namespace) -> int:
    from ..batch.scan import PAIRS_FILE, scan
    from ..export.scan import INDEX_FILE

    where = {"jobs": arguments.jobs, "scheduler": arguments.scheduler}
    with resumable():
        found = scan(arguments.folders, arguments.out, identity=arguments.identity, tell=tell, **where)
    print(found.headline)
    summarise(found.tally, found.folder / PAIRS_FILE)
    errors = [each.facts.error for each in found.members if each.facts.error]
    errors += [f"Family {each.number}: {each.states.error}" for each in found.families if each.states.error]
    for error in errors[:SHOWN_FAILURES]:
        tell(f"  {error}")
    if len(errors) > SHOWN_FAILURES:
        tell(f"  and {len(errors) - SHOWN_FAILURES:,} more; see the error columns.")
    print(f"Open {found.folder / INDEX_FILE}")
    return 0 if found.families else 1  # an archive always has a few bad files


def _look_up(arguments: Namespace) -> int:
    from .. import look_up, read
    from ..store.scan import SCAN_FORMAT

    found = look_up(read(arguments.structure, arguments.chains), arguments.scan)
    if not arguments.json:
        print("\n".join(each.headline for each in found))
        return 0
    names = ("chain", "headline", "family", "state", "is_new")
    chains = [
        {name: getattr(each, name) for name in names} | {"nearest": each.nearest and each.nearest.name}
        for each in found
    ]
    print_json({"format": SCAN_FORMAT, "kind": "lookup", "chains": chains})
    return 0
