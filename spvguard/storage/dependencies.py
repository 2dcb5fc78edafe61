"""The reads that a result depends on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final

# What a snapshot can be asked about a path.
CONTENT: Final = "content"
LISTING: Final = "listing"
LINK: Final = "link"
FOUND: Final = "found"
ABSENT: Final = "absent"

#: One of those, and the absolute path, with the links among its folders resolved.
Read = tuple[str, str]


class Dependencies:
    """A set of reads. Thousands of modules share those of their configs, as one part."""

    __slots__ = ("parts", "reads")

    def __init__(self, parts: Iterable[Dependencies] = ()) -> None:
        self.reads: list[Read] = []
        self.parts: list[Dependencies] = list(parts)

    def __iter__(self) -> Iterator[Read]:
        pending, seen = [self], {self}
        while pending:
            node = pending.pop()
            yield from node.reads
            for part in node.parts:
                if part not in seen:
                    seen.add(part)
                    pending.append(part)


class Changes:
    """The reads that would give another answer now."""

    def __init__(self, reads: Iterable[Read]) -> None:
        self.reads = frozenset(reads)
        self._known: dict[Dependencies, bool] = {}

    def affect(self, dependencies: Dependencies) -> bool:
        known, pending = self._known, [dependencies]
        while pending:
            node = pending[-1]
            if node in known:
                pending.pop()
            elif not self.reads.isdisjoint(node.reads):
                known[node] = True
            elif unknown := [part for part in node.parts if part not in known]:
                pending += unknown
            else:
                known[node] = any(known[part] for part in node.parts)
        return known[dependencies]
