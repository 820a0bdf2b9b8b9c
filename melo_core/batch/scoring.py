"""The work of a batch: turning pairs into rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..analysis.comparison import analyse
from ..analysis.conformers import ConformerScores, conformer_scores
from ..base.errors import MeloError
from ..base.options import Options
from ..model.comparison import Comparison
from ..structure import Protein
from .cache import InputChanged, StructureCache, Unreachable
from .rows import ResultRow, Settings
from .sources import Pair

MOST_PAIRS_PER_TASK, PAIRS_AT_ONCE = 1024, 32
_DEADLY = "Workers died on this pair, perhaps for lack of memory. The next run tries it again."


@dataclass(frozen=True)
class Scoring:
    settings: Settings

    @property
    def most_per_task(self) -> int:
        return MOST_PAIRS_PER_TASK

    @property
    def repair(self) -> bool:
        return self.settings.options.repair

    def do(self, items: Sequence[Pair], structures: StructureCache) -> Iterator[ResultRow]:
        for start in range(0, len(items), PAIRS_AT_ONCE):
            pairs = items[start : start + PAIRS_AT_ONCE]
            for pair, quick in zip(pairs, _as_conformers(pairs, self.settings, structures), strict=True):
                yield self.settings.row(pair, quick) if quick else score_pair(pair, self.settings, structures)

    def after_deaths(self, item: Pair) -> ResultRow:
        return self.settings.row(item, None, _DEADLY, retry=True)


def score_pair(pair: Pair, settings: Settings, structures: StructureCache) -> ResultRow:
    """The pair's row, with its scores or with the reason why it has none."""
    if pair.a.error or pair.b.error:
        errors = dict.fromkeys(each.error for each in (pair.a, pair.b) if each.error)
        return settings.row(pair, None, " ".join(errors))
    try:
        with structures.get(pair.a, pair.b) as (a, b):
            return settings.row(pair, _compare(a, b, settings))
    except MeloError as error:
        # A missing package is no fault of the input, whose digest would keep the row from being tried again.
        return settings.row(pair, None, str(error), retry="pip install" in str(error))
    except InputChanged as error:
        return settings.row(pair, None, str(error), retry=True)
    except Unreachable:
        raise
    except Exception as error:  # one odd structure must not end a run of millions
        return settings.row(pair, None, f"Unexpected {type(error).__name__}: {error}", retry=True)


def _as_conformers(
    pairs: Sequence[Pair], settings: Settings, structures: StructureCache
) -> Sequence[ConformerScores | None]:
    if not (settings.extras or settings.options.align == "structure"):
        with suppress(Exception):  # each pair then meets the fault by itself, and gets it as its row
            chains = [(structures.lone_chain(pair.a), structures.lone_chain(pair.b)) for pair in pairs]
            return conformer_scores(chains, settings.options.context)
    return [None] * len(pairs)


def _compare(a: Protein, b: Protein, settings: Settings) -> Comparison:
    """Without `repair`, since the cache has seen to that."""
    align, context = settings.options.align, settings.options.context
    if "findings" in settings.extras:  # the headline is the only sentence in a row
        from ..api import compare

        return compare(a, b, align=align, context=context)
    return analyse(a, b, Options(align, context))
