"""[layouts.NAME]: the application's pipeline layouts, as a config writes them."""

from __future__ import annotations

from typing import Annotated, Final

from msgspec import Meta

from spvguard.config.layer import OUTLINE, Draft, Key, Layer
from spvguard.config.tables import TableFields, about, named_label
from spvguard.model.application import PipelineLayout
from spvguard.model.errors import naming

_Index = Annotated[int, Meta(ge=0)]
_Stages = Annotated[list[str] | None, about("Such as vertex; by default all")]


class BindingFields(TableFields, kw_only=True):
    """One binding of a descriptor set layout."""

    set: _Index
    binding: Annotated[_Index | None, about("By default, any in the set")] = None
    type: Annotated[str, about("A descriptor type, such as uniform_buffer")]
    count: Annotated[_Index, about("The number of descriptors")] = 1
    stages: _Stages = None


class RangeFields(TableFields, kw_only=True):
    """One push-constant range, in bytes."""

    offset: Annotated[int, Meta(ge=0, multiple_of=4)] = 0
    size: Annotated[int, Meta(gt=0, multiple_of=4)]
    stages: _Stages = None


class LayoutFields(TableFields):
    """A pipeline layout of the application."""

    bindings: Annotated[list[BindingFields], about("Those of all descriptor sets")] = []
    push_constants: Annotated[list[RangeFields], about("The push-constant ranges")] = []


def _parse(tables: dict[str, LayoutFields], top: Layer) -> dict[str, PipelineLayout]:
    from spvguard.config.layouts import pipeline_layout

    found = {}
    for name, table in tables.items():
        with naming(named_label("layouts", name)):
            found[name] = pipeline_layout(name, table)
    return found


def _define(draft: Draft, layouts: dict[str, PipelineLayout], layer: Layer) -> None:
    """A nearer table replaces a farther one of the same name whole."""
    draft.named.setdefault("layouts", {}).update(layouts)


LAYOUTS: Final = Key(
    "layouts",
    dict[str, LayoutFields],
    "Pipeline layouts by name",
    _parse,
    _define,
    adds_up=True,
    phase=OUTLINE,
    holds_tables=True,
)
