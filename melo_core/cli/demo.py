"""melo demo: the built-in example."""

from argparse import Namespace

from ..examples import ADK_CLOSED, ADK_OPEN
from ..results import compare
from ..structure.files import read
from .compare import deliver


def run(arguments: Namespace) -> int:
    return deliver(compare(read(ADK_OPEN), read(ADK_CLOSED)), arguments)
