"""MAMMOTH against TM-align on the fold set's pairs, as a ratio of CPU time in one run.

Run `OPENBLAS_NUM_THREADS=1 python -m benchmarks.mammoth_speed`. Without that variable, BLAS threads that
wait for work count as CPU time.
"""

import argparse
import time

from tmtools import tm_align

from melo_core import mammoth

from . import folds

TARGET_RATIO = 8.0
BATCH = 25  # pairs; the programs take turns, so that a change in the machine's load reaches both


def measure(every: int = 1) -> dict[str, float]:
    """Mean CPU milliseconds per pair of each program, and their ratio, on one pair in `every`."""
    pairs = [(pair.a.ca, pair.b.ca, pair.a.sequence, pair.b.sequence) for pair in folds.pairs()[::every]]
    ours = theirs = 0.0
    for first in range(0, len(pairs), BATCH):
        batch = pairs[first : first + BATCH]
        start = time.process_time()
        for ca_a, ca_b, _, _ in batch:
            mammoth.align(ca_a, ca_b)
        middle = time.process_time()
        for pair in batch:
            tm_align(*pair)
        ours += middle - start
        theirs += time.process_time() - middle
    return {
        "pairs": len(pairs),
        "mammoth_ms": 1000 * ours / len(pairs),
        "tm_align_ms": 1000 * theirs / len(pairs),
        "ratio": theirs / ours,
        "target": TARGET_RATIO,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="time one pair in N")
    print(
        "{pairs} pairs: MAMMOTH {mammoth_ms:.2f} ms and TM-align {tm_align_ms:.2f} ms of CPU time each, "
        "{ratio:.1f} times faster (target {target:.0f})".format(**measure(parser.parse_args().every))
    )


if __name__ == "__main__":
    main()
