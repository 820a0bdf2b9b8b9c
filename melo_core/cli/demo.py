"""melo demo: the built-in example."""

from argparse import Namespace

from ..comparison import compare
from ..examples import ADK_CLOSED, ADK_OPEN
from ..files import read
from .compare import deliver


def run(arguments: Namespace) -> int:
    return deliver(compare(read(ADK_OPEN), read(ADK_CLOSED)), arguments)
