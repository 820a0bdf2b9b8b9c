"""melo compare: one pair of files."""

from argparse import Namespace

from ..options import Options
from ..report import as_text, comparison_report
from ..results import Comparison, compare
from ..structure.files import read
from . import console


def run(arguments: Namespace) -> int:
    options = Options.parse(arguments.align, arguments.context, arguments.chain_map, arguments.repair)
    a = read(arguments.a, arguments.chains_a, arguments.model_a)
    b = read(arguments.b, arguments.chains_b, arguments.model_b)
    return deliver(compare(a, b, **options.to_dict()), arguments)


def deliver(result: Comparison, arguments: Namespace) -> int:
    """Save first, so that a reader who leaves early, such as `head`, costs no file."""
    saved = []
    if arguments.out:
        from ..export import save_results  # imports matplotlib

        saved = save_results(result, arguments.out, arguments.b_factor)
    if arguments.json:
        console.print_json(result.to_dict())
    else:
        print(as_text(comparison_report(result)), flush=True)
    if saved:
        console.tell(f"Saved {len(saved)} files in {saved[0].parent}.")
    return 0
