"""Pairs the things of one version with those of another, where names may be gone or changed."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Generic, TypeVar

_Thing = TypeVar("_Thing")


class Pairing(Generic[_Thing]):
    """Call `by` and `by_unique` with the strongest evidence first. A key of None pairs nothing."""

    def __init__(self, old: Sequence[_Thing], new: Sequence[_Thing]) -> None:
        self._old = dict(enumerate(old))
        self._new = dict(enumerate(new))
        self._pairs: dict[int, tuple[_Thing, _Thing]] = {}

    def by(self, key: Callable[[_Thing], Hashable]) -> None:
        """Several things with the same key are paired in their order."""
        self._pair(key, unique=False)

    def by_unique(self, key: Callable[[_Thing], Hashable]) -> None:
        """Pairs only where one thing on each side has the key."""
        self._pair(key, unique=True)

    @property
    def pairs(self) -> list[tuple[_Thing, _Thing]]:
        return [self._pairs[position] for position in sorted(self._pairs)]

    @property
    def removed(self) -> list[_Thing]:
        return list(self._old.values())

    @property
    def added(self) -> list[_Thing]:
        return list(self._new.values())

    def _pair(self, key: Callable[[_Thing], Hashable], unique: bool) -> None:
        old_positions = _positions(self._old, key)
        for value, new in _positions(self._new, key).items():
            old = old_positions.get(value, [])
            if value is not None and (not unique or len(old) == len(new) == 1):
                for before, after in zip(old, new, strict=False):
                    self._pairs[after] = self._old.pop(before), self._new.pop(after)


def _positions(
    things: Mapping[int, _Thing], key: Callable[[_Thing], Hashable]
) -> dict[Hashable, list[int]]:
    found: dict[Hashable, list[int]] = {}
    for position, thing in things.items():
        found.setdefault(key(thing), []).append(position)
    return found
