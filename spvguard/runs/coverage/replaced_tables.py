"""Checks what a [[source]] table asks for, although later ones of its config replace it whole.

No config means to have such a table. Its author took it for a further build, or for an override.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from spvguard.config.layer import Layer
from spvguard.config.project import Job, Project
from spvguard.config.stack import LayerStack
from spvguard.model.sources import Compilation, SourceTable
from spvguard.storage.snapshot import Remembered


class ReplacedTables:
    def __init__(self, project: Project, sources_below: Callable[[Path], Iterable[Job]]) -> None:
        self._snapshot = project.snapshot
        self._sources_below = sources_below
        self._is_covered = cache(_is_covered)
        self._origins_in_use = Remembered(project.snapshot, self._find_origins_in_use)

    def added_to(self, source: Job) -> Job:
        """The job, with the compilations of such tables as further variants."""
        counting = source.compilations[0].origin
        own = [found for found in source.compilations if found.origin == counting]
        return source._replace(compilations=(*own, *self._compilations(source, counting)))

    def _compilations(self, source: Job, counting: str) -> Iterator[Compilation]:
        stack = source.folder.stack
        for layer in stack.for_file(source.place.as_posix()).layers:
            table = layer.value("source")
            if not isinstance(table, SourceTable) or table.origin == counting:
                continue
            with self._snapshot.recording(source.dependencies):
                is_covered = self._is_covered(stack, layer)
                if not is_covered or table.origin in self._origins_in_use(table.folder):
                    continue
            label = f"table-{table.origin.rpartition(' ')[2]}"
            for compilation in table.compilations(source.path, source.place):
                name = " ".join(filter(None, [label, compilation.name]))
                yield compilation._replace(name=name, output=None)

    def _find_origins_in_use(self, top: Path) -> set[str]:
        return {job.compilations[0].origin for job in self._sources_below(top) if job.compilations}


def _is_covered(stack: LayerStack, table: Layer) -> bool:
    """Whether later tables repeat or widen each of its globs. A narrower one is an override."""
    of_config = {
        layer: globs
        for globs, layer, _ in stack.outline.glob_layers
        if layer.config == table.config and layer.value("source")
    }
    own, *later = list(of_config.values())[list(of_config).index(table) :]
    for pattern in own.patterns:
        as_name = f"{table.folder.as_posix()}/{pattern.replace('**/', '').lstrip('/')}"
        is_repeated = any(pattern in globs.patterns or globs.verdict(as_name) for globs in later)
        if not (is_repeated or pattern.startswith("!")):
            return False
    return True
