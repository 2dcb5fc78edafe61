"""The built-in pipeline layouts, and the look-up of a layout by its name."""

from __future__ import annotations

from typing import Final

from spvguard.config.layer import Draft, Layer
from spvguard.model.application import LayoutBinding, PipelineLayout
from spvguard.model.errors import SetupError, nearest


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
