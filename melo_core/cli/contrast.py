"""melo contrast: what differs between two groups, and whether that is more than chance."""

from argparse import Namespace

from ..base.options import parse_regions
from .common import (
    Commands,
    add_command,
    add_declared,
    add_json,
    add_page_options,
    add_region,
    page_options,
    path,
    print_json,
    progress_bar,
    tell,
)


def register(commands: Commands) -> None:
    parser = add_command(commands, "contrast", "Test what differs between two groups of structures or runs.", _run)
    add = parser.add_argument
    add("first", metavar="FILE", type=path, nargs="+", help="The first group: structure files, folders or trajectories")
    add("--against", metavar="FILE", type=path, nargs="+", required=True, help="The second group")
    add("--topology", metavar="FILE", type=path, nargs="+", help="The trajectories' topology, or one for each group")
    add_declared(parser, "contrast")
    add_region(parser, "the first member")
    add_json(parser)
    add("--out", metavar="DIR", type=path, help="Save a web page, tables and figures there")
    add_page_options(parser)


def _run(arguments: Namespace) -> int:
    """Saves first, so that a reader who leaves early, such as `head`, costs no file."""
    from .. import contrast
    from ..base.writing import check_folder
    from ..report import as_text

    if arguments.out:
        check_folder(arguments.out, [*arguments.first, *arguments.against, *(arguments.topology or ())])
    with progress_bar():
        result = contrast(
            arguments.first,
            arguments.against,
            names=[name.strip() for name in arguments.names.split(",")] if arguments.names else None,
            regions=parse_regions(arguments.region),
            **{name: getattr(arguments, name) for name in ("topology", "stride", "align", "fit")},
        )
    saved = []
    if arguments.out:
        from ..export import save_results  # imports matplotlib

        saved = save_results(result, arguments.out, **page_options(arguments))
    if arguments.json:
        print_json(result.to_dict())
    else:
        print(as_text(result.report()), flush=True)
    if saved:
        tell(f"Saved {len(saved)} files in {saved[0].parent}. Open report.html first.")
    if result.left_out:
        tell(f"melo: {len(result.left_out):,} could not be used.")
    return 1 if result.left_out else 0
