"""The sentences on what the members of a series hold, where they stand out, and what goes with their states."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..analysis.members import Members
from ..model.members import MINOR_KINDS, Association, ContactCourse, Site
from ..model.ranges import printed
from ..model.series import Frame, Series
from .words import counted, enumerated, length, p_text

STANDS_OUT_Z, STANDS_OUT_A = 5.0, 0.5  # that a departure must reach to be named in a headline
FEWEST_OTHERS = 5  # members, for one to do what the others do not
FOLLOWS_MOTION = 0.5  # the correlation from which a contact is said to go with the motion
BRIEF_SHARE = 0.02  # of a run; a ligand that is away for less has not left
MOST_NAMED = 3  # mutations or ligands of one member
POCKET_KEY = "● touches; C is covalently bound; * has another rotamer than most members have."
_VERBS = {"ligand": "hold", "ion": "hold", "partner": "are bound to", "mutation": "have", "pH": "have"}


def residue(members: Members, label: str) -> str:
    """As in "Cys145" or, in a complex, "Cys A:145". A contact's "ligand" is "a ligand"."""
    columns = np.flatnonzero(members.labels == label)
    if not len(columns):
        return f"an {label}" if label == "ion" else f"a {label}"
    name, is_complex = members.amino_acid(int(columns[0])), len(members.ensemble.anchor.selected_chains) > 1
    return f"{name} {printed(label)}".strip() if is_complex or not name else f"{name}{label.rpartition(':')[2]}"


def worded_site(members: Members, site: Site) -> Site:
    own = members.holdings.sites[site.number - 1]
    noun = "run" if members.scored.is_trajectory else "structure"
    names = [name for name, _ in Counter(each.held.identity for each in own).most_common()]
    what = enumerated(names) if len(names) <= 3 else f"{len(names)} compounds"
    text = f"Site {site.number}, at {_landmark(members, site)}: {what} in {counted(site.members, noun)}"
    return replace(site, text=f"{text}{_covalent(members, site)}.")


def _landmark(members: Members, site: Site) -> str:
    """The residues that most of its molecules touch."""
    own = members.holdings.sites[site.number - 1]
    touched = Counter(np.concatenate([each.pocket for each in own]).tolist()).most_common(2)
    return _residues(members, [column for column, _ in touched])


def _residues(members: Members, columns: Iterable[int]) -> str:
    return enumerated([residue(members, str(members.labels[column])) for column in sorted(columns)])


def _covalent(members: Members, site: Site) -> str:
    bonded = {each.attached for each in members.holdings.sites[site.number - 1] if each.attached is not None}
    how_many = f"{site.covalent} of them " if site.members > 1 else ""
    return f", {how_many}covalently bound to {_residues(members, bonded)}" if bonded else ""


def worded_association(association: Association, states: int) -> Association:
    (has, size), (others, rest) = association.inside, association.outside
    what = association.what
    claim = f"{_VERBS[association.kind]} {what}" if association.kind in _VERBS else f"are solved by {what}"
    if association.kind == "crystal form":
        claim = f"are in the crystal form {what}"
    who = f"All {size}" if has == size else f"{has} of the {size}"
    elsewhere = f"the {rest} of state {3 - association.cluster}" if states == 2 else f"the other {rest}"
    text = f"{who} members of state {association.cluster} {claim}, and {others or 'none'} of {elsewhere}"
    return replace(association, text=f"{text} ({p_text(association.p)}).")


def worded_contact(members: Members, contact: ContactCourse) -> ContactCourse:
    one, other = (residue(members, label) for label in contact.residues)
    text = f"{one} touches {other} in {contact.share:.0%} of the frames"
    if abs(contact.correlation) >= FOLLOWS_MOTION:
        text += f"; the contact {'forms' if contact.correlation > 0 else 'breaks'} with the motion"
    return replace(contact, text=f"{text} (r = {contact.correlation:+.2f}).")


def story(members: Members, frames: Sequence[Frame], associations: Sequence[Association]) -> list[str]:
    """What a headline says after the states."""
    if members.scored.is_trajectory:
        return list(ligand_fates(frames))[:2]
    if associations:
        return [f"{associations[0].text.removesuffix('.')}: an association, which need not be the cause."]
    return list(filter(None, [_ligand_series(members), _mutants(frames), _standing_out(members, frames)]))


def _ligand_series(members: Members) -> str:
    """Nothing where all hold the same, as they may a cofactor."""
    count, sites = len(members.holdings.contents), [site for site in members.sites if site.kind == "ligand"]
    placed = [members.holdings.sites[site.number - 1] for site in sites]
    varies = [
        len({each.held.identity for each in own}) > 1 or site.members < count
        for site, own in zip(sites, placed, strict=True)
    ]
    if not any(varies) or count < 3:
        return ""
    main, holders = sites[varies.index(True)], len({each.run for own in placed for each in own})
    who = f"{'All' if holders == count else f'{holders} of the'} {count}"
    at = f"site {main.number} ({_landmark(members, main)}){_covalent(members, main)}"
    hold = "holds" if holders == 1 else "hold"
    if len(sites) == 1:
        return f"{who} {hold} a ligand at {at}."
    return f"{who} {hold} ligands, at {len(sites)} sites: {main.members} at {at}."


def _mutants(frames: Sequence[Frame]) -> str:
    judged = [frame.departure.at_mutation for frame in frames if frame.mutations and frame.departure]
    count, near = sum(bool(frame.mutations) for frame in frames), judged.count(True)
    if count < 2 or max(len(frame.mutations) for frame in frames) > 4 * FEWEST_OTHERS:  # those are homologues
        return ""
    return (
        f"{count} are mutants, of which {near or 'none'} {'stand' if near > 1 else 'stands'} out most at the mutation."
    )


def _standing_out(members: Members, frames: Sequence[Frame]) -> str:
    ranked = by_departure(frames)
    if len(ranked) <= FEWEST_OTHERS:
        return ""
    clear = [each for each in ranked if each.departure and each.departure.z >= STANDS_OUT_Z]
    first = next((each for each in clear if each.departure and each.departure.shift >= STANDS_OUT_A), None)
    if not (first and first.departure):
        return ""
    where = f"{residue(members, first.departure.residue)} by {length(first.departure.shift)}{cause(first)}"
    return f"{first.name} differs most from the rest, at {where}."


def by_departure(frames: Sequence[Frame]) -> list[Frame]:
    """Those that have one, the clearest first."""
    return sorted(
        (each for each in frames if each.departure), key=lambda each: -(each.departure.z if each.departure else 0)
    )


def cause(frame: Frame) -> str:
    """As in ", at its mutation"; nothing for a member that has neither mutation nor ligand."""
    if frame.departure is None:
        return ""
    known = {"its mutation": frame.departure.at_mutation, "its ligand": frame.departure.at_ligand}
    if near := [name for name, is_near in known.items() if is_near]:
        return f", near {enumerated(near)}"
    far = [name for name, is_near in known.items() if is_near is not None]
    return f", away from {enumerated(far)}" if far else ""


def rarities(frames: Sequence[Frame], sites: Sequence[Site]) -> Iterator[tuple[str, str]]:
    """Each member that does something that no other does, with that."""
    ligands = [
        (frame, each) for frame in frames for each in frame.ligands if each.site and each.kind not in MINOR_KINDS
    ]
    turned = Counter(pair for _, each in ligands for pair in each.rotamers.items())
    for frame, ligand in ligands if len(frames) > FEWEST_OTHERS else ():
        site = sites[(ligand.site or 0) - 1]
        if site.members == 1:
            yield frame.name, f"alone holds a ligand at site {site.number}"
        elif own := [label for label, rotamer in ligand.rotamers.items() if turned[label, rotamer] == 1]:
            names = [f"{site.amino_acids[site.residues.index(label)]} {printed(label)}" for label in own]
            if site.members > FEWEST_OTHERS:
                yield frame.name, f"has {'rotamers' if own[1:] else 'a rotamer'} of its own at {enumerated(names)}"


def ligand_fates(frames: Sequence[Frame]) -> Iterator[str]:
    """For each ligand of each run: whether it stays, leaves or arrives. Those that do not stay come first."""
    fates = []
    runs = [[each for each in own if each.ligands] for _, own in groupby(frames, lambda frame: frame.run)]
    for run in filter(None, runs):
        for place, ligand in enumerate(run[0].ligands):
            is_bound = np.array([frame.ligands[place].site is not None for frame in run])
            if ligand.kind in MINOR_KINDS and is_bound[-1]:
                continue
            name, bound = f"{ligand.name} {printed(ligand.label)}", np.flatnonzero(is_bound)
            if len(bound) and not is_bound[-1] and len(run) - 1 - bound[-1] > BRIEF_SHARE * len(run):
                fates.append((0, f"{name} leaves its site at {run[bound[-1] + 1].name}."))
            elif len(bound) and bound[0] > BRIEF_SHARE * len(run):
                fates.append((1, f"{name} binds at {run[bound[0]].name}."))
            elif is_bound.mean() < 1 - BRIEF_SHARE:
                away = run[int(is_bound.argmin())].name
                fates.append(
                    (2, f"{name} is away from its site in {1 - is_bound.mean():.0%} of a run, first at {away}.")
                )
            else:
                shift = max(frame.ligands[place].shift or 0 for frame in run)
                whose = f" in run {run[0].run}" if len(runs) > 1 else ""
                fates.append((3, f"{name} stays bound{whose}, within {length(shift)} of its first pose."))
    yield from (text for _, text in sorted(fates, key=lambda each: each[0]))


def ligand_names(frame: Frame, most: int | None = None) -> str:
    """What a member holds at its sites, without ions and buffer."""
    return enumerated([each.name for each in frame.ligands if each.site and each.kind not in MINOR_KINDS], most)


def pocket_rows(frames: Sequence[Frame], site: Site) -> Iterator[tuple[int, str, list[str]]]:
    """Each member that holds something at a site: its index, that, and a mark for each residue. See POCKET_KEY."""
    for index, frame in enumerate(frames):
        if own := [each for each in frame.ligands if each.site == site.number]:
            marks = {label: "●" for each in own for label in each.contacts} | {each.attached: "C" for each in own}
            cells = [marks.get(label, "") + ("*" if label in own[0].rotamers else "") for label in site.residues]
            yield index, enumerated([each.name for each in own]), cells


def member_text(series: Series, number: int) -> str:
    """One member in a line."""
    frame, facts = series.frames[number], []
    if len(series.clusters) > 1:
        represents = any(each.representative == number for each in series.clusters)
        facts.append(f"{'represents' if represents else 'is in'} state {frame.cluster}")
    facts.append(f"lies {frame.rmsd:.2f} Å (RMSD) from the reference")
    if frame.mutations:
        facts.append(f"has {enumerated(frame.mutations, MOST_NAMED)}")
    if held := ligand_names(frame, MOST_NAMED):
        facts.append(f"holds {held}")
    return f"{frame.name} {enumerated(facts)}."
