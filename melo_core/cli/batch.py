"""melo batch: a list of pairs."""

from argparse import Namespace

from ..batch.folder import StructureFolder
from ..batch.pair_list import read_pair_list
from . import bulk, console


def run(arguments: Namespace) -> int:
    pairs = StructureFolder(arguments.structures, console.tell).sides(read_pair_list(arguments.pairs))
    return bulk.summarise(bulk.score(pairs, arguments.out, arguments), arguments.out)
