"""melo states: the states of an ensemble or a trajectory."""

from argparse import Namespace

from .common import (
    Commands,
    add_command,
    add_json,
    add_page_options,
    add_scoring_options,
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
    kinds = "Structure files or folders, of which each model counts; or XTC, TRR, DCD or NetCDF trajectories"
    parser.add_argument("files", metavar="FILE", type=path, nargs="+", help=kinds)
    for flag, text in (
        ("--topology", "The trajectories' GRO, PSF, TPR, PRMTOP or PDB file"),
        ("--reference", "The structure that all are scored against and superposed on (default: the first)"),
    ):
        parser.add_argument(flag, metavar="FILE", type=path, help=text)
    parser.add_argument("--stride", metavar="N", type=count, default=1, help="Take only every Nth frame or structure")
    parser.add_argument("--clusters", metavar="N", type=count, help="The number of states (default: from the data)")
    parser.add_argument("--jobs", metavar="N", type=count, help="Processes (default: one per core)")
    add_scoring_options(parser, "align", "chain_map", "context", "repair")
    held = "Residues of the reference to superpose on, as in A:1-29 (default: the common core)"
    parser.add_argument("--fit", metavar="RESIDUES", default="", help=held)
    add_json(parser)
    parser.add_argument("--out", metavar="DIR", type=path, help="Save a web page, tables and figures there")
    add_page_options(parser)


def _run(arguments: Namespace) -> int:
    """Saves first, so that a reader who leaves early, such as `head`, costs no file."""
    from ..base.writing import check_folder
    from ..report import as_text
    from ..report.series import series_report
    from ..results.states import compare_states
    from ..structure.members import files_of

    if arguments.out:
        check_folder(arguments.out, list(files_of(arguments.files, arguments.topology, arguments.reference)))
    choices = {name: getattr(arguments, name) for name in ("topology", "stride", "clusters", "jobs")}
    with progress_bar():
        series = compare_states(arguments.files, arguments.reference, **choices, **options_from(arguments).to_dict())
    saved = []
    if arguments.out:
        from ..export import save_results  # imports matplotlib

        saved = save_results(None, arguments.out, series=series, **page_options(arguments))
    if arguments.json:
        print_json(series.to_dict())
    else:
        print(as_text(series_report(series)), flush=True)
    if saved:
        pages = [f" Open {file} first." for file in saved if file.suffix == ".html"]
        tell(f"Saved {len(saved)} files in {saved[0].parent}.{''.join(pages)}")
    if failed := sum(bool(frame.error) for frame in series.frames):
        tell(f"melo: {failed:,} of {len(series.frames):,} structures could not be compared.")
    return 1 if failed else 0
