"""[layouts.NAME]: the application's pipeline layouts, as a config writes them."""

from __future__ import annotations

from itertools import combinations
from typing import Annotated, Final

from msgspec import Meta

from spvguard.config import enumerants
from spvguard.config.layer import OUTLINE, Draft, Key, Layer
from spvguard.config.tables import TableFields, about, named_label
from spvguard.model.application import LayoutBinding, PipelineLayout, PushConstantRange
from spvguard.model.errors import SetupError, naming

_Index = Annotated[int, Meta(ge=0)]
_Stages = Annotated[list[str] | None, about("Such as vertex; by default all")]


class BindingFields(TableFields, kw_only=True):
    """One binding of a descriptor set layout."""

    set: _Index
    binding: Annotated[_Index | None, about("By default, any in the set")] = None
    type: Annotated[str, about("A descriptor type, such as uniform_buffer")]
    count: Annotated[_Index, about("The number of descriptors")] = 1
    stages: _Stages = None
    format: Annotated[str | None, about("Of the bound views, such as R8G8B8A8_UNORM")] = None
    view_type: Annotated[str | None, about("Of the bound views, such as 2d or cube_array")] = None


class RangeFields(TableFields, kw_only=True):
    """One push-constant range, in bytes."""

    offset: Annotated[int, Meta(ge=0, multiple_of=4)] = 0
    size: Annotated[int, Meta(gt=0, multiple_of=4)]
    stages: _Stages = None


class LayoutFields(TableFields):
    """A pipeline layout of the application."""

    bindings: Annotated[list[BindingFields], about("Those of all descriptor sets")] = []
    push_constants: Annotated[list[RangeFields], about("The push-constant ranges")] = []


def pipeline_layout(name: str, table: LayoutFields) -> PipelineLayout:
    """Raises SetupError."""
    with naming("bindings"):
        bindings = list(map(_binding, table.bindings))
        _check_bindings(bindings)
    with naming("push-constants"):
        ranges = [
            PushConstantRange(constant.offset, constant.size, _stages(constant.stages))
            for constant in table.push_constants
        ]
        for first, second in combinations(ranges, 2):
            if _share_a_stage(first.stages, second.stages):
                raise SetupError(
                    f"the ranges at offsets {first.offset} and {second.offset} share a stage, "
                    "but Vulkan allows each stage only one range"
                )
    return PipelineLayout(name, tuple(bindings), tuple(ranges))


def _binding(written: BindingFields) -> LayoutBinding:
    type = enumerants.descriptor_type(written.type)
    has_image = type.endswith(("image", "image_sampler", "attachment", "mutable"))
    if written.view_type is not None and not has_image:
        raise SetupError(f"a {type} has no view-type")
    if written.format is not None and not (has_image or type.endswith("texel_buffer")):
        raise SetupError(f"a {type} has no format")
    return LayoutBinding(
        written.set,
        written.binding,
        type,
        written.count,
        _stages(written.stages),
        None if written.format is None else enumerants.image_format(written.format),
        None if written.view_type is None else enumerants.view_type(written.view_type),
    )


def _stages(names: list[str] | None) -> tuple[str, ...] | None:
    if names == []:
        raise SetupError("stages is empty; leave it out to mean all stages")
    return None if names is None else enumerants.stages(names)


def _share_a_stage(first: tuple[str, ...] | None, second: tuple[str, ...] | None) -> bool:
    return first is None or second is None or not set(first).isdisjoint(second)


def _check_bindings(bindings: list[LayoutBinding]) -> None:
    """A binding may be listed again for other stages, so that graphics and compute can differ."""
    earlier: dict[tuple[int, int], list[LayoutBinding]] = {}
    for binding in bindings:
        if binding.binding is not None:
            alike = earlier.setdefault((binding.set, binding.binding), [])
            if any(_share_a_stage(binding.stages, other.stages) for other in alike):
                raise SetupError(f"set {binding.set}, binding {binding.binding} is listed twice")
            alike.append(binding)


def _parse(tables: dict[str, LayoutFields], top: Layer) -> dict[str, PipelineLayout]:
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
