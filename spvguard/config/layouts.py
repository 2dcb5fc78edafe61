"""The pipeline layouts that a config declares, and the built-in ones."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, Final

from spvguard.config import enumerants
from spvguard.config.layer import Draft, Layer
from spvguard.model.application import LayoutBinding, PipelineLayout, PushConstantRange
from spvguard.model.errors import SetupError, naming, nearest

if TYPE_CHECKING:
    from spvguard.config.layout_tables import LayoutFields


def _sdl3_gpu() -> PipelineLayout:
    """The sets that SDL_CreateGPUShader and SDL_CreateGPUComputePipeline document."""
    # SDL binds a read-only storage texture as a sampled image, and has four uniform slots.
    read_only = ("combined_image_sampler", "sampled_image", "storage_buffer")
    resource_sets = [
        ("vertex", 0, read_only),
        ("fragment", 2, read_only),
        ("compute", 0, read_only),
        ("compute", 1, ("storage_image", "storage_buffer")),
    ]
    uniform_sets = [("vertex", 1), ("fragment", 3), ("compute", 2)]
    bindings = [
        LayoutBinding(set, None, type, stages=(stage,))
        for stage, set, types in resource_sets
        for type in types
    ]
    bindings += [
        LayoutBinding(set, slot, "uniform_buffer_dynamic", stages=(stage,))
        for stage, set in uniform_sets
        for slot in range(4)
    ]
    return PipelineLayout("sdl3-gpu", tuple(bindings), is_ordered=True)


BUILT_IN_LAYOUTS: Final = {layout.name: layout for layout in [_sdl3_gpu()]}


def layout_named(name: str | None, outline: Draft, layer: Layer) -> PipelineLayout | None:
    """The layout that a layer names, if any. Raises SetupError."""
    known: dict[str, PipelineLayout] = BUILT_IN_LAYOUTS | outline.named.get("layouts", {})
    if name and name not in known:
        raise SetupError(f"{layer.origin}: unknown layout '{name}'{nearest(name, known)}")
    return known[name] if name else None


def pipeline_layout(name: str, table: LayoutFields) -> PipelineLayout:
    """Raises SetupError."""
    with naming("bindings"):
        bindings = [
            LayoutBinding(
                each.set,
                each.binding,
                enumerants.descriptor_type(each.type),
                each.count,
                _stages(each.stages),
            )
            for each in table.bindings
        ]
        _check_bindings(bindings)
    with naming("push-constants"):
        ranges = [
            PushConstantRange(each.offset, each.size, _stages(each.stages))
            for each in table.push_constants
        ]
        for first, second in combinations(ranges, 2):
            if _share_a_stage(first.stages, second.stages):
                raise SetupError(
                    f"the ranges at offsets {first.offset} and {second.offset} share a stage, "
                    "but Vulkan allows each stage only one range"
                )
    return PipelineLayout(name, tuple(bindings), tuple(ranges))


def _stages(names: list[str] | None) -> tuple[str, ...] | None:
    if names == []:
        raise SetupError("stages is empty; leave it out to mean all stages")
    return None if names is None else enumerants.stages(names)


def _share_a_stage(first: tuple[str, ...] | None, second: tuple[str, ...] | None) -> bool:
    return first is None or second is None or not set(first).isdisjoint(second)


def _check_bindings(bindings: list[LayoutBinding]) -> None:
    """A binding may be listed again for other stages, so that graphics and compute can differ."""
    earlier: dict[tuple[int, int], list[LayoutBinding]] = {}
    for each in bindings:
        if each.binding is not None:
            alike = earlier.setdefault((each.set, each.binding), [])
            if any(_share_a_stage(each.stages, other.stages) for other in alike):
                raise SetupError(f"set {each.set}, binding {each.binding} is listed twice")
            alike.append(each)
