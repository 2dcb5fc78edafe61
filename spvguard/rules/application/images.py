"""The images that an entry point declares against the views that the application binds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Final

from spvguard.analysis.interface.descriptors import Resource, resources_of
from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.images import ACCESSES, FOR_STORAGE, Image, image_of, mask_of
from spvguard.engine.context import Context, Finding
from spvguard.engine.registry import checks_entry_point
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.model.application import PipelineLayout, VertexFormat
from spvguard.model.diagnostic import ERROR, WARNING
from spvguard.rules.application.numeric_types import PLURALS, numeric_type
from spvguard.spirv.enums import Dim, ImageFormat, ImageOperands
from spvguard.spirv.module import EntryPoint, Module

_VIEWS: Final = Topic(
    "image views",
    why="The driver accesses an image as the shader declares it. If the bound view differs, the "
    "values are undefined: often right on one GPU and wrong on the next.",
    link=f"{VULKAN_SPEC}#spirvenv-image-formats",
    fix="Change the declaration, or else both the application's view and its copy in the config.",
    standalone=False,
)

MISMATCH: Final = _VIEWS.rule(
    "layout-image",
    "An image has the format and the layers of the view that is bound to it.",
    severity=WARNING,
)
VIEW_TYPE: Final = MISMATCH.tagged(
    "07752", "An image has the dimensions of the view that is bound to it.", ERROR
)
NUMERIC_TYPE: Final = MISMATCH.tagged(
    "07753", "An image and its view both hold floats, signed integers or unsigned integers.", ERROR
)

_DIMENSIONS: Final[dict[int, str]] = {
    Dim.Dim1D: "1d",
    Dim.Dim2D: "2d",
    Dim.Dim3D: "3d",
    Dim.Cube: "cube",
}
_PACKED_FORMATS: Final = {
    "R11fG11fB10f": "B10G11R11_UFLOAT_PACK32",
    "Rgb10A2": "A2B10G10R10_UNORM_PACK32",
    "Rgb10a2ui": "A2B10G10R10_UINT_PACK32",
}
_NUMERIC_FORMATS: Final = {"": "UNORM", "Snorm": "SNORM", "f": "SFLOAT", "i": "SINT", "ui": "UINT"}


@checks_entry_point
def images_fit_their_views(cx: Context, entry: EntryPoint) -> None:
    if layout := cx.application.layout:
        cx.findings += image_faults(cx.module, entry, layout)


def image_faults(module: Module, entry: EntryPoint, layout: PipelineLayout) -> Iterator[Finding]:
    """Skips a binding with several images, since the shader chooses among them at run time."""
    if not any(binding.format or binding.view_type for binding in layout.bindings):
        return
    images = [
        (resource, image)
        for resource in resources_of(module, entry)
        if (image := image_of(data_type(resource.variable).without_arrays))
    ]
    aliases = Counter(resource.place for resource, _ in images)
    for resource, image in images:
        if aliases[resource.place] == 1:
            yield from _faults(module, entry, layout, resource, image)


def _faults(
    module: Module, entry: EntryPoint, layout: PipelineLayout, resource: Resource, image: Image
) -> Iterator[Finding]:
    visible = layout.entries_for(resource.set, resource.binding, STAGE_OF.get(entry.model))
    if len(visible) != 1:
        return
    view, variable = visible[0], resource.variable
    for fault in (_shape_fault(image, view.view_type), _format_fault(module, image, view.format)):
        if fault:
            rule, ours, theirs = fault
            message = (
                f"{variable} at {resource.place} {ours}, "
                f"but the layout '{layout.name}' has {theirs} there"
            )
            yield Finding(rule, variable, message, entry=entry, cause=resource.place)


def _shape_fault(image: Image, view_type: str | None) -> tuple[Rule, str, str] | None:
    dimensions = _DIMENSIONS.get(image.dim)
    needed = f"{dimensions}_array" if image.arrayed else dimensions
    if not (view_type and dimensions) or needed == view_type:
        return None
    rule = MISMATCH if view_type.removesuffix("_array") == dimensions else VIEW_TYPE
    return rule, f"needs a {needed} view", f"a {view_type} view"


def _format_fault(
    module: Module, image: Image, format: VertexFormat | None
) -> tuple[Rule, str, str] | None:
    if format is None:
        return None
    ours, theirs = numeric_type(image.sampled_type), format.numeric_type
    differs = ours and theirs and ours != theirs
    if differs and ("float" in (ours, theirs) or not module.fact(_overrides_signedness)):
        return NUMERIC_TYPE, f"holds {PLURALS[ours]}", format.name
    if image.sampled == FOR_STORAGE and image.format != ImageFormat.Unknown:
        needed = _vulkan_format(image.format_name)
        if needed and needed != format.name:
            return MISMATCH, f"is declared {image.format_name}, which is {needed}", format.name
    return None


def _overrides_signedness(module: Module) -> bool:
    extends = ImageOperands.SignExtend | ImageOperands.ZeroExtend
    return any(mask_of(access) & extends for access in module.all(*ACCESSES))


def _vulkan_format(name: str) -> str:
    match = re.fullmatch(r"(Rg?b?a?)(\d+)(Snorm|f|i|ui|)", name)
    if match is None:
        return _PACKED_FORMATS.get(name, "")
    channels = "".join(channel + match[2] for channel in match[1].upper())
    return f"{channels}_{_NUMERIC_FORMATS[match[3]]}"
