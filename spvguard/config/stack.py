"""The layers that govern a folder or a file, and their merged settings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Final

from spvguard.config.globs import GlobIndex, Globs
from spvguard.config.layer import LAST, OUTLINE, Draft, Key, Layer
from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.device import Device

_NO_DEVICES: Final[tuple[Device, ...]] = ()


class LayerStack:
    """Folders and files with the same layers share one. Paths are absolute, with `/`."""

    def __init__(self, layers: tuple[Layer, ...]) -> None:
        #: The weakest first. The last is that of the flags.
        self.layers = layers
        #: Needs no profile, so it reads no file.
        self.outline = self.draft(lambda *_: _NO_DEVICES, OUTLINE)
        #: The folders of the configs that have [[source]] tables, the farthest first.
        self.source_folders = [layer.folder for layer in layers if layer.value("source")]
        self._extended: dict[tuple[Layer, ...], LayerStack] = {}

    def setters(self) -> dict[Key, list[Layer]]:
        """For each key that is set, the layers whose values count."""
        found: dict[Key, list[Layer]] = {}
        for layer in self.layers:
            for key in layer.values:
                found[key] = [*found.get(key, ()), layer] if key.adds_up else [layer]
        return found

    def draft(
        self,
        devices: Callable[[Sequence[str], Layer], tuple[Device, ...]],
        last_phase: int = LAST,
    ) -> Draft:
        """Raises SetupError."""
        draft = Draft(devices)
        for key, layers in sorted(self.setters().items(), key=lambda item: item[0].phase):
            for layer in layers if key.phase <= last_phase else ():
                key.apply(draft, layer.values[key], layer)
        return draft

    def extended(self, layers: Iterable[Layer]) -> LayerStack:
        """With more layers, below the flags."""
        added = tuple(layer for layer in layers if layer not in self.layers)
        if added and added not in self._extended:
            self._extended[added] = LayerStack((*self.layers[:-1], *added, self.layers[-1]))
        return self._extended[added] if added else self

    def for_file(self, path: str, module: str | None = None) -> LayerStack:
        """With the layers whose globs match the file, or `file#module`."""
        if not self.outline.glob_groups:
            return self
        matching = self._tables.matching(path, *([f"{path}#{module}"] if module else []))
        stack = self.extended(matching)
        # A [files] table can bring per-file-ignores of its own.
        has_more = len(stack.outline.glob_groups) > len(self.outline.glob_groups)
        return stack.for_file(path, module) if has_more else stack

    def excludes_folder(self, path: str) -> bool:
        return _matches(self.outline.excludes, path, True)

    def selects(self, path: str) -> bool:
        """Whether the check of the file's folder takes it for a module."""
        outline = self._outline_for(path)
        is_module = (
            path.lower().endswith(MODULE_SUFFIXES)
            or outline.source is not None
            or _matches(outline.includes, path)
        )
        return is_module and not _matches(outline.excludes, path)

    def excludes(self, path: str) -> bool:
        return _matches(self._outline_for(path).excludes, path)

    def _outline_for(self, path: str) -> Draft:
        if not self.outline.glob_groups:
            return self.outline
        return self.extended(self._selecting.matching(path)).outline

    @cached_property
    def _tables(self) -> GlobIndex[Layer]:
        return GlobIndex((globs, layer) for globs, layer, _ in self.outline.glob_layers)

    @cached_property
    def _selecting(self) -> GlobIndex[Layer]:
        tables = self.outline.glob_layers
        return GlobIndex((globs, layer) for globs, layer, _ in tables if _is_in_outline(layer))


def _is_in_outline(layer: Layer) -> bool:
    return any(key.phase == OUTLINE for key in layer.values)


def _matches(globs: list[Globs], path: str, is_folder: bool = False) -> bool:
    """The nearest patterns that match the path decide."""
    for glob in reversed(globs):
        if (verdict := glob.verdict(path, is_folder)) is not None:
            return verdict
    return False
