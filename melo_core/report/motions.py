"""The words for how a stretch, a helix or a domain moves, and for the parts that have names."""

from ..analysis.detectors.judge import LEAST_SHIFT_A
from ..analysis.motion import Motion
from ..analysis.regions import Conformation, MeasuredRegion, SaltBridge
from ..model.comparison import Comparison
from ..model.ranges import printed
from ..model.regions import FamilyState, NamedPart
from .places import place_name
from .words import counted, enumerated, length, sentence, short_residue

# What a helix must do for it to be said. Two crystals of one protein stay well below each.
LEAST_TILT_DEG, LEAST_ROLL_DEG, LEAST_BEND_DEG, LEAST_SLIDE_A = 8, 25, 15, 1.5
CORNER_DEG = 45  # two arms that meet at more than this in both structures are two helices, and no kink
MOSTLY = 0.7  # of a helix's motion, for one verb to tell it
LEAST_TURN_DEG = 3  # of a region
_PASSIVE = {"moves": "is moved by", "shifts": "is shifted by", "swings": "is swung by", "slides": "is slid by"}


def part_name(result: Comparison, part: NamedPart, in_every_chain: bool = False) -> str:
    """As in "the activation loop" or, in a complex of several receptors, "TM6 of chain B"."""
    name = f"the {part.name}" if part.article else part.name
    if part.is_one_of_several and not in_every_chain:
        name += f" of chain {result.a.chain_names[result.a.chain[result.pairing.index_a[part.indices[0]]]]}"
    return name


def movement(result: Comparison, motion: Motion, verb: str, is_passive: bool = False) -> str:
    """As in "swings up to 14 Å outward at Glu268". A state, which does not move, takes the passive."""
    verb = _helix_verb(motion) or verb
    parts = [_PASSIVE[verb] if is_passive else verb, f"up to {length(motion.farthest)}"]
    direction, ligand = motion.direction
    if ligand:
        parts.append(f"{'toward' if direction == 'toward' else 'away from'} {ligand.name}")
    elif direction:
        parts.append(direction)
    if motion.against:
        parts.append(f"against {'the core' if motion.against == 'core' else motion.against}")
    if not is_passive:
        parts.append(f"at {short_residue(result, motion.peak)}")
    if motion.has_unsure_peak:
        parts.append("where the model is sure")
    return " ".join(parts)


def _helix_verb(motion: Motion) -> str | None:
    if motion.helix is None:
        return None
    helix = motion.helix.motion
    if abs(helix.slide) >= max(LEAST_SLIDE_A, MOSTLY * motion.shifts.mean()):
        return "slides"
    return "swings" if helix.tilt >= LEAST_TILT_DEG else None


def helix_remark(result: Comparison, motion: Motion) -> str:
    """A further sentence, with a space before it, on what the helix among some residues does; or nothing."""
    events = []
    if motion.helix and motion.whole_helix:
        helix, whole = motion.helix.motion, motion.whole_helix.motion
        if helix.tilt >= LEAST_TILT_DEG:
            events.append(f"tilts {helix.tilt:.0f}°")
        if abs(helix.roll) >= LEAST_ROLL_DEG:
            events.append(f"rolls {abs(helix.roll):.0f}°")
        if abs(helix.slide) >= LEAST_SLIDE_A:
            events.append(f"slides {length(abs(helix.slide))} toward its {'C' if helix.slide > 0 else 'N'}-terminus")
        if abs(whole.bend_b - whole.bend_a) >= LEAST_BEND_DEG and min(whole.bend_a, whole.bend_b) < CORNER_DEG:
            verb = "kinks" if whole.bend_b > whole.bend_a else "straightens"
            where = short_residue(result, motion.whole_helix.indices[whole.bend_at])
            events.append(f"{verb} near {where} (from {whole.bend_a:.0f}° to {whole.bend_b:.0f}°)")
    if growth := helix_growth(motion):
        events.append(growth)
    return f" {'The' if motion.helix else 'A'} helix {enumerated(events)}." if events else ""


def helix_growth(motion: Motion) -> str:
    if not motion.helix_growth:
        return ""
    return f"{'grows' if motion.helix_growth > 0 else 'unwinds'} by {counted(abs(motion.helix_growth), 'residue')}"


def opening(motion: Motion, is_plural: bool = False) -> str:
    """As in "closes on AP5"; nothing for a domain that does neither."""
    direction, ligand = motion.opening
    if direction is None:
        return ""
    verb = direction.removesuffix("s") if is_plural else direction
    return f"{verb} on {ligand.name}" if ligand else verb


def region_text(result: Comparison, region: MeasuredRegion) -> str:
    """How a named part moved, or that it did not."""
    motion = region.motion
    subject = f"{part_name(result, region.part)} ({place_name(result, region.indices).in_brackets})"
    if not region.moves:
        verdict = "stays in place" if region.largest_shift < LEAST_SHIFT_A else "does not stand out from the rest"
        return sentence(f"{subject} {verdict}: it shifts by {length(region.largest_shift)} at most")
    events = [f"{movement(result, motion, 'moves')} ({length(region.shift)} on average)"]
    if region.rotation_deg is not None and region.rotation_deg >= LEAST_TURN_DEG and motion.helix is None:
        events.insert(0, f"turns {region.rotation_deg:.0f}°")
        events += filter(None, [opening(motion)])
    text = sentence(f"{subject} {enumerated(events)}") + helix_remark(result, motion)
    return text if region.rmsd is None else f"{text} Its own RMSD is {length(region.rmsd)}."


def state_text(result: Comparison, state: FamilyState) -> str:
    """As in "DFG-in to DFG-out", "inactive in both" or "Lys33-Glu51 forms"."""
    if isinstance(state, SaltBridge):
        keys = (result.a.keys[end] for end in state.ends)
        ends = "-".join(f"{key.name.capitalize()}{key.number}{key.insertion}" for key in keys)
        if state.differs:
            return f"the {ends} {state.name} {'forms' if state.b == 'formed' else 'breaks'}"
        return f"the {ends} {state.name} is {state.a} in both"
    assert isinstance(state, Conformation)
    if state.word_a and state.word_b:
        return f"{state.word_a} to {state.word_b}" if state.differs else f"{state.word_a} in both"
    known, name, other = (state.word_a, result.name_a, result.name_b)
    if state.word_b:
        known, name, other = state.word_b, result.name_b, result.name_a
    return f"{known} in {name}, and unknown in {other}"


def hinges(labels: tuple[str, ...]) -> str:
    return f"{'hinges' if len(labels) > 1 else 'hinge'} at {enumerated([printed(label) for label in labels])}"
