"""What workers do for a scan, beside scoring: describe files, align sequences and find the states of families."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..analysis.archive import FamilyAnalysis, chain_facts, state_change
from ..analysis.states import MOST_DESCRIBED
from ..api.comparison import with_words
from ..base.errors import MeloError
from ..model.scan import ChainFacts, FamilyStates
from ..pairing.identity import identity
from ..store.scan import CHAINS, STATES
from ..structure import Protein
from .cache import InputChanged, StructureCache, Unreachable
from .records import Outcome, Step
from .sources import Input


class _Steps:
    """A step that fails gives its cause as its result, and the scan goes on."""

    repair, most_per_task = False, 32

    def result(self, given: Any, structures: StructureCache) -> Any:
        raise NotImplementedError

    def failure(self, cause: str) -> Any:
        raise NotImplementedError

    def do(self, items: Sequence[Step], structures: StructureCache) -> Iterator[Outcome]:
        return (self._outcome(item, structures) for item in items)

    def _outcome(self, item: Step, structures: StructureCache) -> Outcome:
        try:
            return Outcome(item.number, self.result(item.given, structures))
        except MeloError as error:
            return Outcome(item.number, self.failure(str(error)))
        except InputChanged as error:
            return Outcome(item.number, self.failure(str(error)), kept=False)
        except Unreachable:
            raise
        except Exception as error:  # one odd structure must not end a scan of thousands
            return Outcome(item.number, self.failure(f"Unexpected {type(error).__name__}: {error}"), kept=False)

    def after_deaths(self, item: Step) -> Outcome:
        cause = "Workers died on it, perhaps for lack of memory. The next run tries it again."
        return Outcome(item.number, self.failure(cause), kept=False)


class Describing(_Steps):
    def result(self, given: Input, structures: StructureCache) -> Any:
        with structures.get(given) as (protein,):
            return CHAINS.write(chain_facts(protein))

    def failure(self, cause: str) -> Any:
        return CHAINS.write([ChainFacts(error=cause)])


class Aligning(_Steps):
    most_per_task = 1024

    def result(self, given: tuple[str, str], structures: StructureCache) -> float:
        return identity(*given)

    def failure(self, cause: str) -> float:
        return 0.0  # too long to align, and so to score


class FamilyInput(NamedTuple):
    members: list[Input]
    names: list[str]
    anchor: int


class Explaining(_Steps):
    most_per_task = 4

    def result(self, given: FamilyInput, structures: StructureCache) -> Any:
        def read(number: int) -> Protein:
            with structures.get(given.members[number]) as (protein,):
                return replace(protein, name=given.names[number], is_default_frame=False)

        family, changes = FamilyAnalysis(read, len(given.members), given.anchor), []
        for states, result in family.comparisons().items():
            worded = with_words(result)
            place = next((each.place for each in worded.findings if each.in_headline), "")
            changes.append(state_change(states, result, worded.headline, place))
        traces = list(map(family.trace, family.groups[:MOST_DESCRIBED])) if changes else []
        representatives = [group.representative for group in family.groups]
        return STATES.write(FamilyStates(family.states(), family.mutations(), representatives, traces, changes))

    def failure(self, cause: str) -> Any:
        return STATES.write(FamilyStates(error=cause))
