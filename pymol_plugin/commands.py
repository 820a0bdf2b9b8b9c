"""The commands. Their docstrings are PyMOL's help pages."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pymol import CmdException, cmd

from melo_core import MeloError

from .arguments import flag, options, source, whole_number
from .host import host_for
from .loading import loaded, typed_path

if TYPE_CHECKING:
    from pathlib import Path

    from melo_core import Comparison
    from melo_core.results.ranking import Ranking
    from melo_core.results.series import Series

Flag = int | str


class CommandError(CmdException, MeloError):
    """PyMOL prints it as one line, and scripts can catch it as either kind."""


@CommandError.raised_by
def melo(
    obj1: str,
    obj2: str,
    color: str = "sps",
    align: str = "auto",
    chain_map: Any = "",
    context: str = "auto",
    state1: int | str = -1,
    state2: int | str = -1,
    repair: Flag = 0,
    transform: Flag = 1,
    panel: Flag = 1,
    quiet: Flag = 0,
    *,
    _self: Any = cmd,
) -> Comparison:
    """
    DESCRIPTION

        "melo" tells what changed between two protein structures, where, and by
        how much. It superposes the first on the second, colours both, prints the
        scores and opens the panel. From Python it returns the Comparison.

    USAGE

        melo obj1, obj2 [, color [, align [, chain_map [, context [, state1
            [, state2 [, repair [, transform [, panel [, quiet ]]]]]]]]]]

    ARGUMENTS

        obj1, obj2 = selections, each within one object, or files to load

        color = sps, c, segments or none {default: sps}

        align = auto, sequence or structure {default: auto, which is by sequence
        above 30% identity}

        chain_map = chain pairs to score as one complex, as in A:C B:D
        {default: found by sequence and geometry}

        context = auto, object or selection: whether other chains count for
        surface and hydrogen bonds {default: auto}

        state1, state2 = object states {default: -1, the current one}

        repair = 0/1: rebuild incomplete side chains on a copy {default: 0}

        transform, panel = 0/1: move obj1; open the panel {default: 1}

        quiet = 0/1: print no report {default: 0}

    EXAMPLE

        fetch 4ake 1ake
        melo 4ake, 1ake
        melo 4ake and chain B, 1ake and chain A, color=segments

    SEE ALSO

        melo_color, melo_highlight, melo_save, melo_states, melo_reset, mammoth
    """
    host = host_for(_self)
    chosen = options(align, context, chain_map, repair)
    moves, opens_panel, is_quiet = flag("transform", transform), flag("panel", panel), flag("quiet", quiet)
    with loaded(_self, obj1, obj2) as (first, second):
        mobile, target = source(first, "state1", state1), source(second, "state2", state2)
        result = host.controller.compare(mobile, target, chosen, color, moves, is_quiet).run()
    if opens_panel:
        host.show_panel()
    return result


@CommandError.raised_by
def melo_color(by: str = "sps", segment: str = "", maximum: float | str | None = None, *, _self: Any = cmd) -> None:
    """
    DESCRIPTION

        "melo_color" colours the compared structures. Grey residues have no value.

    USAGE

        melo_color [ by [, segment [, maximum ]]]

    ARGUMENTS

        by = sps: residue-wise SPS {default}
             c: local change of conformation, c_i
             segments: the rigid parts and flexible stretches
             shift: shift relative to one segment
             mean, mean_c: SPS or c_i averaged by melo_states
             none: the colours from before

        segment = for shift, a segment or residue range {default: core}

        maximum = the value that gets the darkest colour {default: 0.3}

    EXAMPLE

        melo_color c, maximum=0.2
        melo_color shift, S1
    """
    host_for(_self).controller.color(by, maximum, str(segment))


@CommandError.raised_by
def melo_highlight(first: str = "", second: str = "", mark: str = "", axis: Flag = 0, *, _self: Any = cmd) -> None:
    """
    DESCRIPTION

        "melo_highlight" shows one or two places in both structures, in blue and
        green, and names them melo_first and melo_second. Alone, it ends the
        highlight.

    USAGE

        melo_highlight [ first [, second [, mark [, axis ]]]]

    ARGUMENTS

        first, second = segments, chains or residue ranges of the first
        structure, joined by +

        mark = one residue, or two joined by +, to mark with spheres

        axis = 0/1: draw the rotation axis of the segment "first" {default: 0}

    EXAMPLE

        melo_highlight S1, core
        melo_highlight A:117-159, A:30-60+A:70
        melo_highlight S1, axis=1
    """
    host_for(_self).controller.highlight(str(first), str(second), str(mark), flag("axis", axis))


@CommandError.raised_by
def melo_save(folder: str, b_factor: str = "sps", *, _self: Any = cmd) -> list[Path]:
    """
    DESCRIPTION

        "melo_save" writes both plots (PNG, SVG, PDF), the residue and segment
        tables, the JSON result, the alignment, the matrix and superposed copies
        of the structures. It replaces no file but its own.

    USAGE

        melo_save folder [, b_factor ]

    ARGUMENTS

        folder = where to write; it is created if need be

        b_factor = sps, c, displacement or segments: the value in the B-factor
        column of the copies {default: sps}

    EXAMPLE

        melo_save results/adk, b_factor=c
    """
    return host_for(_self).controller.save(typed_path(_self, folder), b_factor).run()


@CommandError.raised_by
def melo_states(
    selection: str,
    reference: str = "",
    state: int | str = 1,
    color: str = "mean",
    align: str = "auto",
    chain_map: Any = "",
    context: str = "auto",
    repair: Flag = 0,
    panel: Flag = 1,
    quiet: Flag = 0,
    *,
    _self: Any = cmd,
) -> Series:
    """
    DESCRIPTION

        "melo_states" compares every state of an ensemble or trajectory, or
        several objects, with one reference. Nothing is moved.

    USAGE

        melo_states selection [, reference [, state [, color ]]]

    ARGUMENTS

        selection = one object with several states, or several objects

        reference = a selection within one object {default: the first object}

        state = the reference's state {default: 1}

        color = mean, mean_c or none: colour residues by their mean SPS or c_i
        {default: mean}

        align, chain_map, context, repair, panel, quiet = as for melo

    EXAMPLE

        melo_states 1ael
        melo_states model_*, crystal

    SEE ALSO

        melo_frame
    """
    from melo_core.session import series_commands

    host = host_for(_self)
    chosen, opens_panel = options(align, context, chain_map, repair), flag("panel", panel)
    with loaded(_self, selection, reference) as (frames, target):
        if not target and whole_number("state", state) != 1:
            target = host.viewer.split(frames)[0][1].selection
        fixed = source(target, "state", state) if target else None
        series = series_commands.states(host.controller, frames, fixed, chosen, color, flag("quiet", quiet)).run()
    if opens_panel:
        host.show_panel()
    return series


@CommandError.raised_by
def melo_frame(number: int | str, quiet: Flag = 0, *, _self: Any = cmd) -> Comparison:
    """
    DESCRIPTION

        "melo_frame" goes to one of the structures that melo_states compared, and
        opens its full comparison with the reference.

    USAGE

        melo_frame number [, quiet ]

    ARGUMENTS

        number = its place in the series, counted from 1

    EXAMPLE

        melo_frame 7
    """
    from melo_core.session import series_commands

    return series_commands.frame(host_for(_self).controller, whole_number("number", number), flag("quiet", quiet)).run()


@CommandError.raised_by
def melo_reset(*, _self: Any = cmd) -> None:
    """
    DESCRIPTION

        "melo_reset" gives the structures their earlier colours back, and removes
        MELO's legend, marks and named selections.

    USAGE

        melo_reset
    """
    host_for(_self).controller.reset()


@CommandError.raised_by
def melo_panel(signed: Flag | None = None, maximum: float | str | None = None, *, _self: Any = cmd) -> None:
    """
    DESCRIPTION

        "melo_panel" opens the panel, and sets how the heatmap is drawn there and
        by melo_save.

    USAGE

        melo_panel [ signed [, maximum ]]

    ARGUMENTS

        signed = 0/1: blue for closer and red for farther {at first: 0}

        maximum = the value that gets the darkest colour {at first: 0.5}

    EXAMPLE

        melo_panel signed=1, maximum=0.3
    """
    host = host_for(_self)
    host.controller.style_map(None if signed is None else flag("signed", signed), maximum)
    if not host.show_panel() and signed is None and maximum is None:
        raise MeloError("The panel needs PyMOL's window; without one, melo_save writes the plots to files.")


@CommandError.raised_by
def mammoth(
    target: str, models: str, state: int | str = -1, transform: Flag = 1, quiet: Flag = 0, *, _self: Any = cmd
) -> Ranking:
    """
    DESCRIPTION

        "mammoth" ranks models by the significance of their similarity to a
        target, -ln P, whatever their sequences. A single model is superposed, and
        the matched core is coloured and named melo_matched.

    USAGE

        mammoth target, models [, state [, transform [, quiet ]]]

    ARGUMENTS

        target = a selection within one object, or a file to load

        models = a selection or a file; each state of each object is one model

        state = the target's state {default: -1, the current one}

        transform = 0/1: move a single model onto the target {default: 1}

    EXAMPLE

        mammoth native, model_*
    """
    from melo_core.session import series_commands

    moves, is_quiet = flag("transform", transform), flag("quiet", quiet)
    with loaded(_self, target, models) as (fixed, candidates):
        controller = host_for(_self).controller
        return series_commands.mammoth(controller, source(fixed, "state", state), candidates, moves, is_quiet)
