"""Inputs that the tests of the session and of both viewers share."""

import numpy as np

from tests.models import adk, mmcif_text

PLDDT = np.where(np.isin(np.arange(1, 215), range(117, 165)), 40.0, 95.0)  # the lid is in doubt


def predicted_file(folder):
    """Open adenylate kinase as a ModelCIF file, whose B-factors say nothing of its pLDDT."""
    tags = ("model_id", "label_asym_id", "label_seq_id", "label_comp_id", "metric_id", "metric_value")
    names = adk().residue_name[adk().name == "CA"]
    lines = [
        "#\nloop_",
        *(f"_ma_qa_metric.{tag}" for tag in ("id", "name", "type", "mode")),
        "1 pLDDT pLDDT local\n#\nloop_",
        *(f"_ma_qa_metric_local.{tag}" for tag in tags),
        *(f"1 A {number} {names[number - 1]} 1 {value}" for number, value in enumerate(PLDDT, start=1)),
    ]
    path = folder / "predicted.cif"
    path.write_text(mmcif_text(adk(), B_iso_or_equiv=1) + "\n".join(lines) + "\n#\n")
    return path
