"""The differences between two versions of a module."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

# The words of `--fail-on`.
NEEDS: Final = "needs"
INTERFACE: Final = "interface"
ANY: Final = "any"


class ModuleChange(NamedTuple):
    #: A clause, with the module's own names in backquotes.
    message: str
    #: NEEDS if it asks more of a device, and INTERFACE if the application must follow it.
    kinds: tuple[str, ...] = ()
    #: In a module with several entry points, the one that it is about.
    entry_point: str | None = None


class ChangeList:
    def __init__(self, across_languages: bool = False) -> None:
        #: Whether only one side comes from HLSL or Slang, which declare matrices transposed.
        self.across_languages = across_languages
        #: The entry point that is being compared, if the module has several.
        self.entry_point: str | None = None
        self._found: dict[ModuleChange, None] = {}
        self._renamed: dict[str, None] = {}

    def add(self, message: str, *kinds: str) -> None:
        self._found[ModuleChange(message, kinds, self.entry_point)] = None

    def interface(self, message: str) -> None:
        self.add(message, INTERFACE)

    def amount(self, message: str, grew: bool) -> None:
        self.add(message, *([NEEDS] if grew else []))

    def contents(self, subject: str, old: str | None, new: str | None) -> None:
        """Another language spells the same bytes differently, and an older inspection has None."""
        if old and new and old != new and not self.across_languages:
            self.interface(f"the contents of {subject} changed from {old} to {new}")

    def renamed(self, old: str, new: str) -> None:
        """Notes a rename, unless a name was stripped or the sides come from different languages."""
        if old and new and old != new and not self.across_languages:
            self._renamed[f"{quoted(old)} to {quoted(new)}"] = None

    def finished(self) -> list[ModuleChange]:
        renames = [ModuleChange(f"renamed {listed(self._renamed)}")] if self._renamed else []
        return [*self._found, *renames]


def quoted(name: str) -> str:
    return "`" + name.replace("`", "'") + "`"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
