"""From the tests of a contrast to its findings and tables: data, which `report.contrast` puts into words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...base.arrays import Bools, Floats, Ints, runs
from ...base.geometry import Transform, rms_distance, superpose
from ...ensembles.traces import mean_of_known
from ...model.contrast import Difference, ResidueShift, Share
from ..motion import Motion, Setting
from ..shares import CHIS, PARTNERS, WELLS
from .study import SECONDARY, Study

BRIDGED = 2  # residues without support that a stretch may take in
FLANK_SHARE = 0.35  # of a stretch's largest shift; residues that move less are its flanks
UNTESTED_A = 1.0  # the least shift that is listed where nothing can be tested
RIGID_SHARE = 0.5  # a part turns as one if its own RMSD is under this share of its mean shift
MOST_SHARES = 5  # findings of contacts, and of rotamers; their tables have all


@dataclass(frozen=True, eq=False, kw_only=True)
class Found(Difference):
    """With what its sentence needs."""

    columns: Ints
    peak_column: int
    means: tuple[float, float]
    what: str = ""  # the secondary structure, rotamer, partner or state
    motion: Motion | None = None


def differences(study: Study) -> list[Found]:
    """Motions by their size, and then the other kinds."""
    setting = Setting(study.mean_pair)
    turns = list(_turns(study, setting))
    motions = sorted([*turns, *_shifts(study, setting, turns)], key=lambda each: -each.weight)
    count = len(study.labels)
    others = [*_states(study), *_stretches(study, "order", "order", 0)]
    for index, name in enumerate(SECONDARY):
        others += _stretches(study, "secondary", "refolding", index * count, name)
    others += [*_flexibility(study), *_ligands(study), *_contacts(study), *_rotamers(study)]
    return motions + others


def _found(study: Study, kind: str, test: str, feature: int, columns: Ints, peak: int, **more: Any) -> Found:
    """From one feature of a test. A vector's values are taken along the difference, from the first group's mean."""
    outcome, values = study.outcomes[test], study.measures[test].units.mean[:, feature]
    first, second, margin = outcome.first[feature], outcome.second[feature], float(outcome.margin[feature])
    if len(first) == 1:
        values, means, limits = values[:, 0], (float(first[0]), float(second[0])), (-np.inf, np.inf)
    else:
        size = float(outcome.size[feature])
        values, means, limits = (values - first) @ (second - first) / size, (0.0, size), (0.0, np.inf)
    size = means[1] - means[0]
    if study.measures[test].is_share:
        limits = -1.0, 1.0
    pairs = study.pairs_of(columns)
    region = None
    if len(pairs) and kind not in ("ligand", "contact", "rotamer", "state"):
        region = study.names.name_of(pairs, int(pairs[np.abs(study.column_of_pair[pairs] - peak).argmin()]))
    elif not len(pairs):  # its neighbours stand for it
        pairs = np.argsort(np.abs(study.column_of_pair - peak), kind="stable")[:2]
    fields: dict[str, Any] = {
        "interval": (max(size - margin, limits[0]), min(size + margin, limits[1])) if np.isfinite(margin) else None,
        "p": float(outcome.p[feature]),
        "unit": "",
    }
    return Found(
        kind=kind,
        residues=tuple(label for label in study.labels[columns].tolist() if label),
        indices=np.sort(pairs),
        peak=str(study.labels[peak]),
        name=region.name if region else None,
        region=region,
        size=size,
        values=tuple(values.tolist()),
        columns=columns,
        peak_column=peak,
        means=means,
        **fields | more,
    )


def _runs(study: Study, columns: Ints) -> list[Ints]:
    """Ascending columns as stretches along their chains."""
    places = study.ensemble.places[columns]
    apart = np.cumsum(np.diff(places, prepend=places[:1]) > BRIDGED + 1)
    return [np.arange(columns[run[0]], columns[run[-1]] + 1) for run in runs(apart)] if len(columns) else []


def _motion(study: Study, setting: Setting, columns: Ints) -> Motion | None:
    pairs = study.pairs_of(columns)
    base = np.setdiff1d(study.pairs_of(study.core), pairs)
    return Motion(setting, pairs, Transform(np.eye(3), np.zeros(3)), base) if len(pairs) else None


def _weight(study: Study, columns: Ints) -> float:
    """The summed square of the shifts that the data leave no doubt of."""
    position = study.outcomes["position"]
    return float(np.nansum(np.maximum(position.size - np.nan_to_num(position.margin), 0)[columns] ** 2))


def _turns(study: Study, setting: Setting) -> Iterator[Found]:
    position, outcome, taken = study.outcomes["position"], study.outcomes["turn"], np.zeros(len(study.labels), bool)
    for index, part in enumerate(study.parts):
        part = part[np.isfinite(position.size[part])]
        is_listed = outcome.supported[index] or (is_untested(study) and position.size[part].mean() >= UNTESTED_A)
        if not is_listed or taken[part].mean() >= 0.5:
            continue
        start, end = position.first[part], position.second[part]
        is_rigid = rms_distance(superpose(start, end).apply(start), end) <= RIGID_SHARE * position.size[part].mean()
        if not is_rigid and (np.isfinite(study.shift_p[part]).any() or not outcome.supported[index]):
            continue  # it changes its shape, which its shifts tell better
        taken[part] = True
        peak = int(part[position.size[part].argmax()])
        found = _found(study, "turn", "turn", index, part, peak, unit="°", motion=_motion(study, setting, part))
        found = replace(found, weight=_weight(study, part))
        yield found if outcome.supported[index] else replace(found, confident=False, p=None, interval=None)


def is_untested(study: Study) -> bool:
    """Whether most residues could not be tested, and nothing is supported."""
    is_tested = np.isfinite(study.outcomes["position"].margin)[np.isfinite(study.outcomes["position"].size)]
    return is_tested.mean() < 0.5 and not any(each.supported.any() for each in study.outcomes.values())


def _shifts(study: Study, setting: Setting, turns: list[Found]) -> Iterator[Found]:
    size, is_tested = np.nan_to_num(study.outcomes["position"].size), not is_untested(study)
    moves = np.isfinite(study.shift_p) if is_tested else size >= UNTESTED_A
    for turn in turns:
        moves[turn.columns] = False
    for whole in _runs(study, np.flatnonzero(moves)):
        is_main = moves[whole] & (size[whole] >= FLANK_SHARE * size[whole][moves[whole]].max())
        for stretch in _runs(study, whole[is_main]):
            pairs = study.pairs_of(stretch)
            cuts = [study.column_of_pair[part[0]] for part in study.names.split(pairs)[1:]] if len(pairs) else []
            for columns in np.split(stretch, np.searchsorted(stretch, np.sort(cuts))):
                if not len(own := columns[moves[columns]]):
                    continue
                peak = int(own[size[own].argmax()])
                found = _found(study, "shift", "position", peak, columns, peak, unit="Å", weight=_weight(study, own))
                p = float(study.shift_p[own].min()) if is_tested else None
                yield replace(found, p=p, confident=is_tested, motion=_motion(study, setting, columns))


def _supported_stretches(study: Study, test: str, offset: int) -> Iterator[tuple[Ints, int]]:
    """Each stretch whose features change one way, with the column that has the best evidence."""
    outcome, own = study.outcomes[test], slice(offset, offset + len(study.labels))
    rises = (outcome.second > outcome.first)[own, 0]
    for way in (rises, ~rises):
        for columns in _runs(study, np.flatnonzero(outcome.supported[own] & way)):
            yield columns, int(columns[np.where(way, outcome.own_p[own], 1)[columns].argmin()])


def _stretches(study: Study, test: str, kind: str, offset: int, what: str = "") -> Iterator[Found]:
    for columns, peak in _supported_stretches(study, test, offset):
        yield _found(study, kind, test, offset + peak, columns, peak, what=what)


def _flexibility(study: Study) -> Iterator[Found]:
    for found in sorted(_stretches(study, "flexibility", "flexibility", 0), key=lambda each: -len(each.columns)):
        if study.groups.is_run.all() and found.interval:  # from logarithms to Å
            first, second, low, high = np.exp([*found.means, *found.interval]).tolist()
            values, interval = tuple(np.exp(found.values).tolist()), (first * (low - 1), first * (high - 1))
            found = replace(found, means=(first, second), size=second - first, interval=interval, values=values)
        yield replace(found, unit="Å")


def _states(study: Study) -> Iterator[Found]:
    """One finding, for the state that gains most, since the others only lose what it gains."""
    outcome, states = study.outcomes["state"], study.states
    if not outcome.supported.any():
        return
    gains = (outcome.second - outcome.first)[:, 0]
    state = int(np.lexsort([gains, outcome.supported & (gains > 0), outcome.supported])[-1])
    is_own = states.label == state
    apart = np.linalg.norm(
        np.subtract(*(mean_of_known(study.superposed[own], np.nan) for own in (is_own, ~is_own))), axis=1
    )
    apart = np.nan_to_num(apart)
    columns = next(each for each in _runs(study, np.flatnonzero(apart >= apart.max() / 2)) if apart.argmax() in each)
    example = study.groups.name_of(int(study.ensemble.numbers[study.sampled[states.representatives[state]]]))
    yield _found(study, "state", "state", state, columns, int(apart.argmax()), what=example)


def _strongest(study: Study, test: str, among: Bools) -> list[int]:
    outcome = study.outcomes[test]
    features = np.flatnonzero(outcome.supported & among)
    return features[np.argsort(outcome.own_p[features], kind="stable")].tolist()


def _ligands(study: Study) -> Iterator[Found]:
    outcome, (columns, partners) = study.outcomes["contact"], study.contact_ends.T
    rises = (outcome.second > outcome.first)[:, 0]
    for partner in range(len(PARTNERS)):
        for is_gained in (True, False):
            features = _strongest(study, "contact", (partners == len(study.labels) + partner) & (rises == is_gained))
            if not features:
                continue
            units = np.flatnonzero(study.groups.is_second == is_gained)
            touching = [study.details.molecules[member] for unit in units for member in study.samples[unit]]
            peak = int(columns[features[0]])
            names = {name for each in touching for column, kind, name in each if (column, kind) == (peak, partner)}
            what = names.pop() if len(names) == 1 else ("a ligand", "an ion")[partner]
            yield _found(study, "ligand", "contact", features[0], np.sort(columns[features]), peak, what=what)


def _contacts(study: Study) -> Iterator[Found]:
    ends = study.contact_ends
    for feature in _strongest(study, "contact", ends[:, 1] < len(study.labels))[:MOST_SHARES]:
        yield _found(study, "contact", "contact", feature, ends[feature], int(ends[feature, 0]))


def _main_wells(study: Study) -> Ints:
    """For each χ angle whose shares differ, the feature of one well: a supported one, and one that gains."""
    outcome = study.outcomes["rotamer"]
    gains = np.nan_to_num(outcome.second - outcome.first).reshape(-1, len(WELLS))
    best = (gains + 3 * outcome.supported.reshape(gains.shape)).argmax(axis=1)
    return (np.arange(len(gains)) * len(WELLS) + best)[gains.max(axis=1) > 1e-9]


def _rotamer(feature: int) -> tuple[int, str]:
    angle, well = divmod(feature, len(WELLS))
    return angle // CHIS, f"χ{angle % CHIS + 1} {WELLS[well]}"


def _rotamers(study: Study) -> Iterator[Found]:
    is_main = np.isin(np.arange(len(study.outcomes["rotamer"].p)), _main_wells(study))
    for feature in _strongest(study, "rotamer", is_main)[:MOST_SHARES]:
        column, what = _rotamer(feature)
        yield _found(study, "rotamer", "rotamer", feature, np.array([column]), column, what=what)


# The tables


def residue_rows(study: Study) -> tuple[ResidueShift, ...]:
    position, pair_of = (
        study.outcomes["position"],
        {column: pair for pair, column in enumerate(study.column_of_pair.tolist())},
    )
    p = np.where(np.isfinite(position.margin), np.fmin(position.p, study.shift_p), np.nan)
    rmsf = study.rmsf.reshape(6, -1).T.round(3).tolist()
    shift, margin, is_supported = position.size.round(3), position.margin.round(3), np.isfinite(study.shift_p)
    return tuple(
        ResidueShift(
            label, pair_of.get(k), float(shift[k]), float(margin[k]), float(p[k]), bool(is_supported[k]), *rmsf[k]
        )
        for k, label in enumerate(study.labels.tolist())
        if label
    )


def contact_rows(study: Study) -> tuple[Share, ...]:
    names = np.append(study.labels, PARTNERS)[study.contact_ends].tolist()
    first, second = study.group_means(np.array([each.mean[:, 0] for each in study.contact_summaries]))
    return _ordered(
        [_share(study, "contact", k, one, other, first[k], second[k]) for k, (one, other) in enumerate(names)]
    )


def rotamer_rows(study: Study) -> tuple[Share, ...]:
    outcome, rows = study.outcomes["rotamer"], []
    for k in _main_wells(study).tolist():
        column, what = _rotamer(k)
        rows.append(
            _share(study, "rotamer", k, str(study.labels[column]), what, outcome.first[k, 0], outcome.second[k, 0])
        )
    return _ordered(rows)


def _share(study: Study, test: str, feature: int, residue: str, what: str, first: float, second: float) -> Share:
    outcome = study.outcomes[test]
    p = float(outcome.p[feature]) if np.isfinite(outcome.margin[feature]) else np.nan
    return Share(residue, what, round(float(first), 4), round(float(second), 4), p, bool(outcome.supported[feature]))


def _ordered(rows: list[Share]) -> tuple[Share, ...]:
    return tuple(sorted(rows, key=lambda row: (not row.supported, -np.nan_to_num(abs(row.second - row.first)))))


def detectable_shift(study: Study) -> float | None:
    values: Floats = study.outcomes["position"].detectable
    return None if is_untested(study) or np.isnan(values).all() else float(np.nanmedian(values))
