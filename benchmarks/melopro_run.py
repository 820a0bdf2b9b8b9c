"""Runs in melopro's environment: times mkdssp and melopro's scoring on two PDB files, and prints JSON.

Arguments: the two files, then the chains of each, as in A,B.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from melo.muliti_chain_score import aligh_match

# mkdssp refuses a file without these records.
PREAMBLE = "HEADER\nCRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n"


def run_mkdssp(path: Path) -> Path:
    """Give it protein atoms in their first location, as for the reference scores. A whole entry takes longer."""
    bare, table = path.with_suffix(".bare.pdb"), path.with_suffix(".dssp")
    atoms = [line for line in path.read_text().splitlines(True) if line.startswith("ATOM") and line[16] in " A"]
    bare.write_text(PREAMBLE + "".join(f"{line[:16]} {line[17:]}" for line in atoms))
    subprocess.run(["mkdssp", "--output-format", "dssp", bare, table], check=True)
    return table


def main(a: str, b: str, chains_a: str, chains_b: str) -> None:
    def children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = children()
    table_a, table_b = (str(run_mkdssp(Path(path))) for path in (a, b))
    mkdssp = children() - before
    start = time.process_time()
    *_, cosine_mean, distance_mean, _ = aligh_match(
        a, "a", table_a, b, "b", table_b, chains_a.split(","), chains_b.split(",")
    )
    scoring = time.process_time() - start
    # melopro takes this last step inside its plotting function.
    vss, sps = (1 - (1 - float(mean)) ** 9 for mean in (cosine_mean / 4, distance_mean))
    print(json.dumps({"mkdssp": mkdssp, "scoring": scoring, "vss": vss, "sps": sps}))


if __name__ == "__main__":
    main(*sys.argv[1:])
