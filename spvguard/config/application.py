"""The keys that say what the application sets for a module."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Final

from spvguard.config.layer import AMENDMENT, Draft, Key, Layer, as_written
from spvguard.config.stack import LayerStack
from spvguard.model.application import Application, PipelineLayout
from spvguard.model.errors import SetupError
from spvguard.model.settings import AUTO

_VARYING: Final = "varying"


def _set(draft: Draft, application: Application) -> None:
    draft.settings = draft.settings._replace(application=application)


def _apply_layout(draft: Draft, name: str, layer: Layer) -> None:
    from spvguard.config.layouts import layout_named

    layout = layout_named(name, draft, layer)
    _set(draft, draft.settings.application._replace(layout=layout))
    _default_to_its_target(draft, layout)


def _apply_pipeline_layout(draft: Draft, name: str, layer: Layer) -> None:
    from spvguard.config.layouts import layout_named

    _default_to_its_target(draft, layout_named(name, draft, layer))


def _default_to_its_target(draft: Draft, layout: PipelineLayout | None) -> None:
    states_version = draft.settings.target_env != AUTO or draft.settings.profiles
    if layout and layout.default_target_env and not states_version:
        draft.settings = draft.settings._replace(target_env=layout.default_target_env)


def _parse_subgroup_size(size: int | str, layer: Layer) -> int | None:
    """None for a size that varies."""
    if isinstance(size, str) and size.lower() == _VARYING:
        return None
    if isinstance(size, str) or size < 1 or size & (size - 1):
        raise SetupError(f'{size!r} is neither a power of two, such as 32, nor "{_VARYING}"')
    return size


def _apply_subgroup_size(draft: Draft, size: int | None, layer: Layer) -> None:
    application = draft.settings.application
    _set(draft, application._replace(subgroup_size=size, varying_subgroups=size is None))


def _apply_full_subgroups(draft: Draft, are_full: bool, layer: Layer) -> None:
    _set(draft, draft.settings.application._replace(full_subgroups=are_full))


#: What the layout of a [[pipeline]] means for each of its stages alone.
PIPELINE_LAYOUT: Final = Key(
    "pipeline.layout", str, "", as_written, _apply_pipeline_layout, phase=AMENDMENT
)
APPLICATION_KEYS: Final = (
    Key("layout", str, "A [layouts.NAME], or sdl3-gpu", as_written, _apply_layout, phase=AMENDMENT),
    Key(
        "subgroup-size",
        int | str,
        f'The requiredSubgroupSize, or "{_VARYING}"',
        _parse_subgroup_size,
        _apply_subgroup_size,
    ),
    Key(
        "full-subgroups",
        bool,
        "Whether the application requires full subgroups",
        as_written,
        _apply_full_subgroups,
    ),
)


def idle_layouts(stacks: Collection[LayerStack], walked: Sequence[Path]) -> Iterator[str]:
    """A notice for each layout that is defined within these folders but is never named."""
    layers = {layer for stack in stacks for layer in stack.layers}
    layers |= {layer.layer for stack in stacks for layer in stack.outline.glob_layers}
    named = {layer.value("layout") for layer in layers}
    named |= {table.layout for layer in layers for table in layer.value("pipeline") or ()}
    for layer in layers:
        for name in layer.value("layouts") or ():
            if name not in named and any(map(layer.folder.is_relative_to, walked)):
                yield (
                    f"{layer.origin}: [layouts.{name}] applies to no module; "
                    f'set layout = "{name}" where it should'
                )
