"""The built-in pipeline layouts, and the look-up of a layout by its name."""

from __future__ import annotations

from typing import Final

from spvguard.config.layer import Draft, Layer
from spvguard.model.application import LayoutBinding, PipelineLayout
from spvguard.model.errors import SetupError, nearest


def _sdl3_gpu() -> PipelineLayout:
    """The sets that SDL_CreateGPUShader and SDL_CreateGPUComputePipeline document.

    The numbers are those of SDL_sysgpu.h and SDL_gpu_vulkan.c, at SDL's commit 38aace9359.
    """
    # SDL binds a read-only storage texture as a sampled image, and has four uniform slots.
    read_only = {"combined_image_sampler": 16, "sampled_image": 8, "storage_buffer": 8}
    resource_sets = [
        ("vertex", 0, read_only),
        ("fragment", 2, read_only),
        ("compute", 0, read_only),
        ("compute", 1, {"storage_image": 8, "storage_buffer": 8}),
    ]
    uniform_sets = [("vertex", 1), ("fragment", 3), ("compute", 2)]
    bindings = [
        LayoutBinding(set, None, type, stages=(stage,), slots=slots)
        for stage, set, types in resource_sets
        for type, slots in types.items()
    ]
    bindings += [
        LayoutBinding(set, slot, "uniform_buffer_dynamic", stages=(stage,), bound_bytes=4096)
        for stage, set in uniform_sets
        for slot in range(4)
    ]
    return PipelineLayout(
        "sdl3-gpu", tuple(bindings), is_ordered=True, default_target_env="vulkan1.0"
    )


BUILT_IN_LAYOUTS: Final = {layout.name: layout for layout in [_sdl3_gpu()]}


def layout_named(name: str | None, outline: Draft, layer: Layer) -> PipelineLayout | None:
    """The layout that a layer names, if any. Raises SetupError."""
    known: dict[str, PipelineLayout] = BUILT_IN_LAYOUTS | outline.named.get("layouts", {})
    if name and name not in known:
        raise SetupError(f"{layer.origin}: unknown layout '{name}'{nearest(name, known)}")
    return known[name] if name else None
