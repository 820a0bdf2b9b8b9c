"""The report and the tables of a series."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from ..base.arrays import nullable
from ..model.document import Report, Table
from ..model.members import Association, Departure, MemberLigand, SwitchingPart
from ..model.ranges import printed
from ..model.series import Frame, Series
from ..model.tracks import SERIES_TRACKS
from ..store import FORMAT
from .members import by_departure, cause, ligand_fates, rarities
from .words import counted, enumerated, length, score

MOST_FRAMES = 50  # that a report lists; of more, it shows the representatives alone
MOST_STATES = 12
MOST_STANDING_OUT, MOST_CONTACTS = 10, 8
MOST_VARIABLE = 3  # stretches

Rows = list[dict[str, Any]]


def series_report(series: Series) -> Report:
    """The states with what tells them apart, and the scores against the reference."""
    noun = "frame" if series.is_trajectory else "structure"
    states = [
        [str(each.number), f"{each.size:,}", series.frames[each.representative].name, each.text]
        for each in series.clusters[:MOST_STATES]
    ]
    if (more := len(series.clusters) - MOST_STATES) > 0:
        states.append(["", "", f"and {more:,} more", ""])
    failed = [[frame.name, frame.error] for frame in series.frames if frame.error]
    if len(failed) > MOST_FRAMES:
        failed[MOST_FRAMES:] = [[f"and {len(failed) - MOST_FRAMES:,} more", ""]]
    return Report(
        f"MELO: {counted(len(series.frames), noun)} against {series.reference}",
        series.headline,
        [
            Table("States", states, ["cluster", f"{noun}s", "representative", "what sets it apart"]),
            Table("What goes with the states, as association and not cause", _texts(series.associations)),
            Table("Parts that switch", [[each.residues, _switch_text(each)] for each in series.switches]),
            Table("Motion", _motion_rows(series)),
            Table("Sites", _texts(series.sites)),
            Table("Ligands", [[text] for text in _fates(series)]),
            Table("Contacts that come and go", _texts(series.contacts[:MOST_CONTACTS])),
            _departure_table(series),
            Table("Done by one alone", [list(row) for row in _rarities(series)[:MOST_STATES]]),
            _frame_table(series, noun),
            Table("Not compared", failed),
            Table("Notes", [[note] for note in series.notes]),
        ],
        [_score_line(series, noun)],
    )


def _score_line(series: Series, noun: str) -> str:
    def span(name: str, digits: int = 2) -> str:
        values = [value for frame in series.frames if (value := getattr(frame, name)) is not None]
        return "-".join(dict.fromkeys(f"{end(values):.{digits}f}" for end in (min, max))) if values else "unavailable"

    line = f"SPS {span('sps')}, RMSD {span('rmsd', 1)} Å"
    line = (
        f"MELO-score {span('melo')}, VSS {span('vss')}, {line}" if series.has_local_scores else f"{line}; VSS on saving"
    )
    failed = sum(bool(frame.error) for frame in series.frames)
    return f"{line}; {counted(failed, noun)} not compared" if failed else line


def _texts(rows: Sequence[Any]) -> list[list[str]]:
    """The first, and how many more there are."""
    more = [[f"and {len(rows) - MOST_STATES} more"]] if len(rows) > MOST_STATES else []
    return [[each.text] for each in rows[:MOST_STATES]] + more


def _switch_text(switch: SwitchingPart) -> str:
    sizes = enumerated([f"{size:,}" for size in switch.sizes])
    return f"{len(switch.sizes)} positions, up to {length(switch.shift)} apart, in {sizes} members"


def _fates(series: Series) -> list[str]:
    return list(ligand_fates(series.frames))[:MOST_STATES] if series.is_trajectory else []


def _rarities(series: Series) -> list[tuple[str, str]]:
    return [] if series.is_trajectory else list(rarities(series.frames, series.sites))


def _departure_table(series: Series) -> Table:
    is_ranked = len(series.frames) > 2 and not series.is_trajectory
    rows = []
    for frame in by_departure(series.frames)[:MOST_STANDING_OUT] if is_ranked else ():
        assert frame.departure
        place = printed(frame.departure.residue), f"{frame.departure.shift:.2f}", f"{frame.departure.z:.1f}"
        rows.append([frame.name, enumerated(frame.mutations, most=3), *place, cause(frame).removeprefix(", ")])
    return Table("Standing out most", rows, ["structure", "mutations", "at", "shift (Å)", "z", ""])


def _motion_rows(series: Series) -> list[list[str]]:
    rows = []
    for index, segment in enumerate(series.segments):
        turns = [turn for frame in series.frames if frame.turns and (turn := frame.turns[index]) is not None]
        rows.append(
            [segment.name, f"{segment.residues} is turned by {min(turns):.0f}-{max(turns):.0f}° from the reference"]
        )
    if series.explained:
        shares = (f"PC{number} {share:.0%}" for number, share in enumerate(series.explained, start=1))
        rows += [["variance", ", ".join(shares)], ["largest RMSF", _most_variable(series)]]
    return rows


def _most_variable(series: Series) -> str:
    """The highest peaks, each standing for the residues on its slopes."""
    rmsf, median, peaks = np.nan_to_num(series.rmsf), np.nanmedian(series.rmsf), list[str]()
    while len(peaks) < MOST_VARIABLE and rmsf.max() > median:
        top = int(rmsf.argmax())
        peaks.append(f"{printed(series.labels[top])} ({rmsf[top]:.1f} Å)")
        low = np.flatnonzero(rmsf <= max(rmsf[top] / 3, median))
        start, stop = low[low < top].max(initial=0), low[low > top].min(initial=len(rmsf))
        rmsf[start:stop] = 0
    return ", ".join(peaks) or "none stands out"


def _frame_table(series: Series, noun: str) -> Table:
    shown, title = [frame for frame in series.frames if not frame.error], "Scores"
    if len(shown) > MOST_FRAMES or not series.has_local_scores:
        chosen = [series.frames[each.representative] for each in series.clusters[:MOST_STATES]]
        highest = max(shown, key=lambda frame: (frame.melo if series.has_local_scores else frame.sps) or 0)
        shown = chosen if any(frame is highest for frame in chosen) else [*chosen, highest]
        title = "Scores of the representatives, and the highest"
    rows = [
        [
            frame.name,
            str(frame.cluster or "-"),
            *map(score, (frame.melo, frame.vss, frame.sps)),
            f"{frame.rmsd:.2f}",
            frame.remark,
        ]
        for frame in shown
    ]
    return Table(title, rows, [noun, "cluster", "MELO", "VSS", "SPS", "RMSD", "quadrant"])


def series_tables(series: Series) -> dict[str, Rows]:
    """By the stem of its file, each table that has rows: one for each member, state, segment and residue."""
    _ = series.mean_c  # which computes the local scores of all frames at once
    tables = {
        "states": [_frame_row(series, frame) for frame in series.frames],
        "states_clusters": [
            {"cluster": each.number, "size": each.size, "representative": series.frames[each.representative].name}
            | {"difference": each.text}
            for each in series.clusters
        ],
        "states_segments": [
            {"name": each.name, "residues": each.residues, "size": len(each.indices)} for each in series.segments
        ],
        "states_residues": _residue_rows(series),
        "states_ligands": [_ligand_row(frame, ligand) for frame in series.frames for ligand in frame.ligands],
        "states_sites": [
            vars(site) | {"residues": " ".join(site.residues), "amino_acids": " ".join(site.amino_acids)}
            for site in series.sites
        ],
        "states_associations": [_association_row(each) for each in series.associations],
        "states_contacts": [
            {"first": each.residues[0], "second": each.residues[1], "share": each.share}
            | {"correlation": each.correlation, "text": each.text}
            for each in series.contacts
        ],
    }
    return {stem: [row | {"format": FORMAT} for row in rows] for stem, rows in tables.items() if rows}


def _residue_rows(series: Series) -> Rows:
    """The released columns come first, in their order."""
    columns = {track.column: nullable(series.tracks[track.column]) for track in SERIES_TRACKS}
    released = dict.fromkeys(["residue", "rmsf", "resolved", "mean_sps", "mean_c", "core", "format"])
    core = set(series.core.tolist())
    return [
        released
        | {"residue": label, "core": int(index in core)}
        | {name: values[index] for name, values in columns.items()}
        for index, label in enumerate(series.labels)
    ]


def _frame_row(series: Series, frame: Frame) -> dict[str, Any]:
    """The released columns come first, in their order."""
    row: dict[str, Any] = {"a": frame.name, "b": series.reference}
    row |= {name: getattr(frame, name) for name in ("melo", "vss", "sps", "vss_unwrapped", "rmsd", "quadrant", "error")}
    row |= {"format": FORMAT, "cluster": frame.cluster, "time_ps": frame.time}
    row |= {f"turn_{each.name}": frame.turns[k] if frame.turns else None for k, each in enumerate(series.segments)}
    row |= {f"pc{k + 1}": frame.components[k] if frame.components else None for k in range(len(series.explained))}
    if not series.shapes:  # older formats know no more
        return row
    row |= {"run": frame.run, "substate": frame.substate}
    row |= {f"position_{k + 1}": frame.positions[k] if frame.positions else None for k in range(len(series.switches))}
    row |= {"mutations": " ".join(frame.mutations), "ligands": " ".join(each.name for each in frame.ligands)}
    return row | {f"departure_{each.name}": getattr(frame.departure, each.name, None) for each in fields(Departure)}


def _ligand_row(frame: Frame, ligand: MemberLigand) -> dict[str, Any]:
    rotamers = " ".join(f"{label}={rotamer}" for label, rotamer in ligand.rotamers.items())
    return {"member": frame.name} | vars(ligand) | {"contacts": " ".join(ligand.contacts), "rotamers": rotamers}


def _association_row(association: Association) -> dict[str, Any]:
    row = {name: getattr(association, name) for name in ("cluster", "kind", "what")}
    counts = zip(
        ("inside", "inside_of", "outside", "outside_of"), association.inside + association.outside, strict=True
    )
    return row | dict(counts) | {"p": association.p, "text": association.text}
