"""The pipeline layouts of an archive."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spvguard.inputs.captures import container
from spvguard.inputs.captures.archive import CaptureArchive
from spvguard.inputs.captures.records import NULL, LayoutInfo, SetLayoutInfo
from spvguard.model.application import LayoutBinding, PipelineLayout, PushConstantRange
from spvguard.model.vulkan_enums import DESCRIPTOR_TYPES, STAGES

_INDEPENDENT_SETS: Final = 0x2
#: Of a set layout. The limits for ordinary sets do not count such a set.
_UPDATE_AFTER_BIND: Final = 0x2
#: It serves any resource, so a type that is newer than this program gives no false error.
_ANY_TYPE: Final = "mutable"


def layout_of(archive: CaptureArchive, hash: str) -> PipelineLayout | None:
    """None if the handle is null, or if any part of the layout cannot be read."""
    info = archive.find(container.PIPELINE_LAYOUT, hash, LayoutInfo)
    if info is None:
        return None
    bindings = []
    for number, set_hash in enumerate(info.set_layouts):
        set_layout = archive.find(container.SET_LAYOUT, set_hash, SetLayoutInfo)
        if set_layout is None and set_hash != NULL:
            return None
        is_after_bind = bool(set_layout and set_layout.flags & _UPDATE_AFTER_BIND)
        for binding in set_layout.bindings if set_layout else ():
            type = DESCRIPTOR_TYPES.get(binding.descriptor_type, _ANY_TYPE)
            count, stages = binding.descriptor_count, _stages(binding.stage_flags)
            # Otherwise the binding is only reserved, and no shader may use it.
            if count and stages != ():
                own = LayoutBinding(number, binding.binding, type, count, stages)
                bindings.append(own._replace(is_after_bind=is_after_bind))
    ranges = [
        PushConstantRange(given.offset, given.size, _stages(given.stage_flags))
        for given in info.push_constant_ranges
        if _stages(given.stage_flags) != ()
    ]
    bindings.sort(key=lambda binding: (binding.set, binding.binding))
    ranges.sort(key=lambda given: (given.offset, given.size, given.stages or ()))
    return PipelineLayout(
        hash, tuple(bindings), tuple(ranges), is_captured=True, set_count=len(info.set_layouts)
    )


def has_independent_sets(archive: CaptureArchive, hash: str) -> bool:
    info = archive.find(container.PIPELINE_LAYOUT, hash, LayoutInfo)
    return info is not None and bool(info.flags & _INDEPENDENT_SETS)


def union(layouts: Sequence[PipelineLayout]) -> PipelineLayout:
    """The layout of a pipeline whose libraries each bring their own sets."""
    return PipelineLayout(
        "+".join(dict.fromkeys(layout.name for layout in layouts)),
        tuple(dict.fromkeys(binding for layout in layouts for binding in layout.bindings)),
        tuple(dict.fromkeys(given for layout in layouts for given in layout.push_constants)),
        is_captured=True,
        set_count=max(layout.set_count for layout in layouts),
    )


def _stages(flags: int) -> tuple[str, ...] | None:
    stages = tuple(name for bit, name in STAGES.items() if flags & bit)
    return None if len(stages) == len(STAGES) else stages
