"""Keeps the compilations of several build types in one file, though a folder shows only its own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final

from spvguard.model.sources import Compilation
from spvguard.workflows.sync.factoring import command_of, distinct

#: Stands for all that is no build folder: scripts, project files and recorded commands.
SCRIPTS: Final = "scripts"


def in_configuration(compilations: Iterable[Compilation], name: str) -> list[Compilation]:
    return [compilation._replace(configurations=(name,)) for compilation in compilations]


def build_types(compilations: Iterable[Compilation]) -> set[str]:
    return {name for found in compilations for name in found.configurations} - {SCRIPTS}


def merged(
    found: Sequence[Compilation], old: Sequence[Compilation] = ()
) -> tuple[list[Compilation], list[Compilation]]:
    """What the file is to hold, and which of those only other configurations have.

    Each of `found` names its configuration. In the file, one that all build types have names none.
    """
    named = build_types(found)
    if not named:
        return distinct(compilation._replace(configurations=()) for compilation in found), []
    read = {name for compilation in found for name in compilation.configurations}
    others = [
        compilation._replace(configurations=unread)
        for compilation in old
        if (unread := tuple(name for name in compilation.configurations if name not in read))
    ]
    known, before = build_types(old), {command_of(compilation): compilation for compilation in old}
    everywhere = named | known

    def settled(compilation: Compilation) -> Compilation:
        # One folder cannot tell what the others have, or whether they write the same file.
        was = before.get(command_of(compilation)) if len(read) == 1 else None
        if was and was.configurations:
            compilation = compilation._replace(output=was.output)
        is_in_all = everywhere <= set(compilation.configurations) and (
            len(everywhere) > 1 or not known
        )
        if is_in_all or (was and not was.configurations):
            return compilation._replace(configurations=())
        return compilation

    repeated = set(map(command_of, distinct(found)))
    kept = [compilation for compilation in others if command_of(compilation) not in repeated]
    return list(map(settled, distinct([*found, *others]))), kept
