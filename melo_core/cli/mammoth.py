"""melo mammoth: models ranked by their similarity to a target."""

from argparse import Namespace
from functools import partial

from tqdm import tqdm

from .. import progress
from ..batch.sources import Reader, find_sources
from ..report import as_text, ranking_report
from ..results.ranking import rank
from ..structure.files import read
from . import console


def run(arguments: Namespace) -> int:
    target, reader = read(arguments.target), Reader()
    models = [(name, partial(reader.read, source)) for name, source in find_sources(arguments.models, reader).items()]
    with tqdm(total=len(models), unit="model", disable=None, leave=False, delay=1) as bar:

        def advance(_: str, done: float | None) -> None:
            if done is not None:
                bar.update(round(done * len(models)) - bar.n)

        with progress.reported_to(advance):
            ranking = rank(target, models)
    if arguments.json:
        console.print_json(ranking.to_dict())
    else:
        print(as_text(ranking_report(ranking)), flush=True)
    if failed := sum(bool(entry.error) for entry in ranking.entries):
        console.tell(f"melo: {failed} of {len(models)} models could not be ranked.")
    return 1 if failed else 0
