"""The fragment outputs that dual-source blending leaves room for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.interface.interfaces import InterfaceVariable, interface_of
from spvguard.engine.context import Context, Finding
from spvguard.engine.registry import checks_decoration
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.model.device import Device
from spvguard.model.diagnostic import WARNING
from spvguard.spirv import stages
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Annotation
from spvguard.spirv.module import EntryPoint, Module

_BLENDING: Final = Topic(
    "dual-source blending",
    why="Most GPUs send the second source through the slot of the next attachment, so what is "
    "written to further attachments is lost or corrupts the blend.",
    link=f"{VULKAN_SPEC}#framebuffer-dsb",
    fix="Write the other attachments in a pass of their own, or blend without a second source.",
    standalone=False,
)

LIKELY_TOO_MANY: Final = _BLENDING.rule(
    "dual-source-outputs",
    "A fragment shader with a second blend source writes no location at or beyond "
    "maxFragmentDualSrcAttachments. It is certain only where a pipeline blends with that source.",
    vuid="09239",
    severity=WARNING,
)
TOO_MANY: Final = _BLENDING.rule(
    "pipeline-dual-source-outputs",
    "With dual-source blending, the fragment shader writes no location at or beyond "
    "maxFragmentDualSrcAttachments.",
    vuid="09239",
)

_LIMIT: Final = "maxFragmentDualSrcAttachments"


@checks_decoration(Decoration.Index)
def second_source_leaves_no_room(cx: Context, index: Annotation) -> None:
    for entry in cx.module.entry_points if index.value == 1 else ():
        if entry.model in stages.FRAGMENT and entry.inst not in cx.module.broken:
            sources = list(filter(is_second_source, written_outputs(cx.module, entry)))
            if sources and sources[0].variable is index.target and cx.device:
                cx.findings += excess_outputs(LIKELY_TOO_MANY, cx.module, entry, cx.device)


def written_outputs(module: Module, entry: EntryPoint) -> list[InterfaceVariable]:
    functions = set(entry.functions)
    return [
        output
        for output in interface_of(module, entry).outputs
        if len(output.variable.operands) > 1
        or any(
            access.writes and access.inst.function in functions
            for access in accesses(module, output.variable)
        )
    ]


def is_second_source(output: InterfaceVariable) -> bool:
    index = output.decoration(Decoration.Index)
    return index is not None and index.value == 1


def excess_outputs(
    rule: Rule, module: Module, entry: EntryPoint, device: Device
) -> Iterator[Finding]:
    # A device with dualSrcBlend has at least 1, and the lack of the feature is another fault.
    limit = max(1, device.limits.get(_LIMIT, 1))
    for output in written_outputs(module, entry):
        needed = max((slot.locations[-1] + 1 for slot in output.slots), default=0)
        if needed > limit:
            message = (
                f"{entry} writes {output.variable} at location {needed - 1}, so with dual-source "
                f"blending {_LIMIT} must be at least {needed}"
            )
            help = f"the profile {device.name} has {limit}"
            yield Finding(
                rule, output.variable, message, help, entry=entry, cause=_LIMIT, amount=needed
            )
