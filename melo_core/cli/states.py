"""melo states: the states of an ensemble or a trajectory."""

from argparse import Namespace

from .common import (
    Commands,
    add_command,
    add_declared,
    add_json,
    add_page_options,
    count,
    options_from,
    page_options,
    path,
    print_json,
    progress_bar,
    tell,
)


def register(commands: Commands) -> None:
    parser = add_command(commands, "states", "Find the states of many structures or of a trajectory.", _run)
    add_declared(parser, "states")
    parser.add_argument(
        "--topology", metavar="FILE", type=path, help="The trajectories' GRO, PSF, TPR, PRMTOP or PDB file"
    )
    parser.add_argument("--stride", metavar="N", type=count, default=1, help="Take only every Nth frame or structure")
    parser.add_argument("--jobs", metavar="N", type=count, help="Processes (default: one per core)")
    add_json(parser)
    parser.add_argument("--out", metavar="DIR", type=path, help="Save a web page, tables and figures there")
    add_page_options(parser)


def _run(arguments: Namespace) -> int:
    """Saves first, so that a reader who leaves early, such as `head`, costs no file."""
    from .. import compare_states
    from ..base.writing import check_folder
    from ..report import as_text
    from ..structure.members import files_of

    if arguments.out:
        check_folder(arguments.out, list(files_of(arguments.selection, arguments.topology, arguments.reference)))
    choices = {name: getattr(arguments, name) for name in ("topology", "stride", "clusters", "jobs")}
    with progress_bar():
        series = compare_states(
            arguments.selection, arguments.reference, **choices, **options_from(arguments).to_dict()
        )
    saved = []
    if arguments.out:
        from ..export import save_results  # imports matplotlib

        saved = save_results(series, arguments.out, **page_options(arguments))
    if arguments.json:
        print_json(series.to_dict())
    else:
        print(as_text(series.report()), flush=True)
    if saved:
        pages = [f" Open {file} first." for file in saved if file.suffix == ".html"]
        tell(f"Saved {len(saved)} files in {saved[0].parent}.{''.join(pages)}")
    if failed := sum(bool(frame.error) for frame in series.frames):
        tell(f"melo: {failed:,} of {len(series.frames):,} structures could not be compared.")
    return 1 if failed else 0
