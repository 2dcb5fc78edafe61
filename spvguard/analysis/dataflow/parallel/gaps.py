"""The races on one variable, thinned out to one for each barrier that is missing."""

from __future__ import annotations

from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow.frames import Loop, nest
from spvguard.analysis.dataflow.invocations import Invocations
from spvguard.analysis.dataflow.parallel.pairs import SAME_VALUE, LaneAccess
from spvguard.analysis.dataflow.parallel.sites import Site, common_loop
from spvguard.analysis.dataflow.parallel.switches import Switch

_MOST_CONFLICTS: Final = 12


class Conflict(NamedTuple):
    kind: int
    write: LaneAccess
    other: LaneAccess
    #: Whether the write is the earlier of the two.
    is_write_first: bool
    #: Where a barrier would mend it: see `SiteGaps.between`.
    gaps: int
    #: Those that the lanes stand for.
    invocations: Invocations
    #: What counts as order between the two.
    order: int
    #: What turns the code on, if it is off by default.
    switch: Switch | None = None


@final
class SiteGaps:
    """The places between the sites of a variable, and the conflicts that span them."""

    def __init__(self, sites: list[Site]) -> None:
        #: The conflicts that are added from now on need this.
        self.switch: Switch | None = None
        self._sites = sites
        self._ranks: dict[Site, int] = {}
        self._spans: dict[Loop, tuple[int, int]] = {}
        self._conflicts: list[Conflict] = []
        self._same_value: Conflict | None = None
        self._taken = 0
        self._partings: set[tuple[int, int]] = set()

    def between(self, earlier: Site, later: Site) -> int:
        """A set of bits, in which bit n is the place just before the site of rank n."""
        if not self._ranks:
            self._rank_sites()
        start, end = self._ranks[earlier], self._ranks[later]
        loop = common_loop(earlier, later)
        if start <= end or loop is None:
            return _bits(start + 1, end)
        first, last = self._spans[loop]
        return _bits(start + 1, last + 1) | _bits(first, end)

    def _rank_sites(self) -> None:
        for rank, site in enumerate(sorted(self._sites, key=Site.position)):
            self._ranks[site] = rank
            for loop in nest(site.loop):
                self._spans[loop] = self._spans.get(loop, (rank, rank))[0], rank

    def are_open(self, earlier: Site, later: Site, gaps: int) -> bool:
        """Whether a race of the two would need a remedy of its own."""
        if len(self._conflicts) >= _MOST_CONFLICTS:
            return False
        if earlier is later:
            # No barrier parts a store from itself. One such store is enough to show.
            return not any(
                not conflict.gaps or conflict.write.run.site.inst is earlier.inst
                for conflict in self._conflicts
            )
        return not gaps & self._taken and _parting(earlier, later) not in self._partings

    def add(self, conflict: Conflict) -> None:
        conflict = conflict._replace(switch=self.switch)
        if conflict.kind == SAME_VALUE:
            self._same_value = self._same_value or conflict
            return
        write, other = conflict.write.run.site, conflict.other.run.site
        self._conflicts.append(conflict)
        self._taken |= conflict.gaps
        self._partings.add(
            _parting(write, other) if conflict.is_write_first else _parting(other, write)
        )

    def conflicts(self) -> list[Conflict]:
        """Writes of the same value count only where there is nothing worse."""
        return self._conflicts or ([self._same_value] if self._same_value else [])


def _bits(first: int, last: int) -> int:
    return (1 << last + 1) - (1 << first) if first <= last else 0


def _parting(earlier: Site, later: Site) -> tuple[int, int]:
    """The two instructions, in the innermost function that leads to both sites.

    A race inside a function is one race, however often that is called.
    """
    ours, theirs = earlier.position(), later.position()
    for depth in range(min(len(ours), len(theirs))):
        if ours[depth] != theirs[depth]:
            return ours[depth], theirs[depth]
    return ours[-1], theirs[-1]
