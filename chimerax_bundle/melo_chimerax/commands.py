"""The commands. From Python they take specifiers as text: melo(session, "#1/A", "#2/A")."""

from pathlib import Path
from typing import Any

from chimerax.core.errors import UserError

from melo_core import Comparison, MeloError
from melo_core.options import ChainMapLike, Options
from melo_core.results.ranking import Ranking
from melo_core.results.series import Series
from melo_core.session import series_commands
from melo_core.session.viewer import Source

from . import specs
from .instance import instance_for


class CommandError(UserError, MeloError):
    """ChimeraX shows it as one line, and scripts can catch it as either kind."""


@CommandError.raised_by
def melo(
    session: Any,
    spec: str,
    to: str,
    *,
    color: str = "sps",
    align: str = "auto",
    chain_map: ChainMapLike = None,
    context: str = "auto",
    repair: bool = False,
    state1: int | None = None,
    state2: int | None = None,
    transform: bool = True,
    panel: bool = True,
    quiet: bool = False,
) -> Comparison:
    """Compare two structures, superpose the first on the second, colour both and report."""
    instance, options = instance_for(session), Options.parse(align, context, chain_map, repair)
    mobile, target = Source(spec, state1), Source(to, state2)
    result = instance.controller.compare(mobile, target, options, color, transform, quiet).run()
    if panel:
        instance.show_panel()
    return result


@CommandError.raised_by
def melo_color(session: Any, by: str = "sps", *, segment: str = "", maximum: float | None = None) -> None:
    """Colour the compared structures."""
    instance_for(session).controller.color(by, maximum, segment)


@CommandError.raised_by
def melo_highlight(session: Any, first: str = "", second: str = "", *, mark: str = "", axis: bool = False) -> None:
    """Show one or two places in both structures; with none, end the highlight."""
    instance_for(session).controller.highlight(first, second, mark, axis)


@CommandError.raised_by
def melo_save(session: Any, folder: str, *, b_factor: str = "sps") -> list[Path]:
    """Write the figures, tables and annotated structures."""
    return instance_for(session).controller.save(folder, b_factor).run()


@CommandError.raised_by
def melo_states(
    session: Any,
    spec: str,
    to: str | None = None,
    *,
    state: int = 1,
    color: str = "mean",
    align: str = "auto",
    chain_map: ChainMapLike = None,
    context: str = "auto",
    repair: bool = False,
    panel: bool = True,
    quiet: bool = False,
) -> Series:
    """Compare every coordinate set of every specified structure with a reference, by default the first."""
    instance, options = instance_for(session), Options.parse(align, context, chain_map, repair)
    reference = None
    if to or state != 1:
        structure, atoms, own_state = specs.one_structure(session, to or spec, state)
        reference = Source(specs.part_spec(structure, atoms, to or spec), own_state)
    series = series_commands.states(instance.controller, spec, reference, options, color, quiet).run()
    if panel:
        instance.show_panel()
    return series


@CommandError.raised_by
def melo_frame(session: Any, number: int, *, quiet: bool = False) -> Comparison:
    """Go to one structure of the series, and open its full comparison."""
    return series_commands.frame(instance_for(session).controller, number, quiet).run()


@CommandError.raised_by
def melo_reset(session: Any) -> None:
    """Give the structures their own colours back, and remove MELO's key, marks and names."""
    instance_for(session).controller.reset()


@CommandError.raised_by
def melo_panel(session: Any, *, signed: bool | None = None, maximum: float | None = None) -> None:
    """Open the panel, and set how the map is drawn there and by `melo save`."""
    if not session.ui.is_gui and signed is None and maximum is None:
        raise MeloError("The panel needs ChimeraX's window; without one, melo save writes the plots to files.")
    instance = instance_for(session)
    instance.controller.style_map(signed, maximum)
    instance.show_panel()


@CommandError.raised_by
def mammoth(
    session: Any, models: str, to: str, *, state: int | None = None, transform: bool = True, quiet: bool = False
) -> Ranking:
    """Rank models by their similarity to a target. A single model is superposed, and its matched core shown."""
    return series_commands.mammoth(instance_for(session).controller, Source(to, state), models, transform, quiet)
