"""Offsets, strides and alignment in buffers and other memory with an explicit layout."""

from typing import Final

from spvguard.analysis.interface.heaps import DESCRIPTOR_KIND
from spvguard.analysis.types import layout_faults
from spvguard.analysis.types.laid_out_types import (
    SHADER_RECORD,
    UNIFORM_BUFFER,
    WORKGROUP_MEMORY,
    laid_out_types,
)
from spvguard.analysis.types.layout import SCALAR, STD140, STD430, Layout
from spvguard.analysis.types.layout_faults import LayoutFault
from spvguard.engine.context import Context, Help
from spvguard.engine.registry import checks_module
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import defined_here
from spvguard.model import options
from spvguard.model.diagnostic import WARNING
from spvguard.rules.shared.remedies import enable_feature
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

LAYOUT: Final = Topic(
    "layout",
    why="A device may round a misaligned address, and so read the wrong bytes.",
    link=f"{VULKAN_SPEC}#interfaces-resources-layout",
    fix="Reorder or pad the members, or enable the layout feature that the shader was compiled "
    "for.",
)

MISSING: Final = LAYOUT.rule(
    "layout-missing",
    "In a buffer every member has an Offset, every array a stride, and every matrix a stride and "
    "RowMajor or ColMajor.",
    fix="Rebuild the module with a current compiler; in assembly, add the decoration.",
)
ALIGNMENT: Final = LAYOUT.rule(
    "layout-alignment", "The offset of a member is a multiple of the alignment of its type."
)
OVERLAP: Final = LAYOUT.rule(
    "layout-overlap",
    "Members do not overlap. Except in the scalar layout, no member is in the padding at the end "
    "of a struct or an array.",
)
STRADDLE: Final = LAYOUT.rule(
    "layout-straddle",
    "Except in the scalar layout, a vector of up to 16 bytes does not cross a 16-byte boundary, "
    "and a larger one starts on such a boundary.",
)
STRIDE: Final = LAYOUT.rule(
    "layout-stride",
    "The stride of an array or a matrix is a multiple of its alignment, and is at least the "
    "size of an element.",
)
RUNTIME_ARRAY: Final = LAYOUT.rule(
    "layout-runtime-array", "A runtime array has the highest offset in its struct.", "04680"
)
UNENFORCED: Final = LAYOUT.rule(
    "layout-unenforced",
    "A shader record follows the layout rules of a storage buffer. The relaxed block layout lowers "
    "the alignment of vectors, but not of structs that contain them. spirv-val accepts both "
    "faults, but a driver may not.",
    severity=WARNING,
)

_RULES: Final = {
    layout_faults.MISSING: MISSING,
    layout_faults.OVERLAP: OVERLAP,
    layout_faults.STRADDLE: STRADDLE,
    layout_faults.STRIDE: STRIDE,
    layout_faults.AFTER_RUNTIME_ARRAY: RUNTIME_ARRAY,
}


_MISALIGNED_DESCRIPTOR: Final[dict[int, Rule]] = {
    opcode: ALIGNMENT.tagged(
        vuid, f"{what} in a heap is at a multiple of {DESCRIPTOR_KIND[opcode]}DescriptorAlignment."
    )
    for opcode, vuid, what in (
        (Op.TypeSampler, "11476", "A sampler"),
        (Op.TypeImage, "11477", "An image"),
        (Op.TypeBufferEXT, "11478", "A buffer"),
        (Op.TypeAccelerationStructureKHR, "11479", "An acceleration structure"),
        (Op.TypeTensorARM, "11480", "A tensor"),
    )
}

#: Each layout switch with its device feature or extension, the most widely supported first.
_FEATURES: Final = {
    options.RELAX_BLOCK_LAYOUT: "VK_KHR_relaxed_block_layout",
    options.UNIFORM_BUFFER_STANDARD_LAYOUT: "uniformBufferStandardLayout",
    options.SCALAR_BLOCK_LAYOUT: "scalarBlockLayout",
    options.WORKGROUP_SCALAR_BLOCK_LAYOUT: "workgroupMemoryExplicitLayoutScalarBlockLayout",
}
_STANDARD_LAYOUT: Final = "use std140 for uniform blocks and std430 for others, on the host too"
_RELAX: Final = (
    'set target-env = "vulkan1.1" or newer, or extensions = ["VK_KHR_relaxed_block_layout"] in the '
    f"profile, or pass --{options.RELAX_BLOCK_LAYOUT}"
)


@checks_module
def explicit_layout(cx: Context, module: Module) -> None:
    uses = module.fact(laid_out_types)
    if not uses or cx.allows(options.SKIP_BLOCK_LAYOUT):
        return
    switches = {switch for switch in _FEATURES if cx.allows(switch)}
    reported: set[Type] = set()
    for memory in uses:
        # Most modules pass the strict rules, and then the lenient ones need not run.
        strict = _faults(cx, memory, switches, lenient=False)
        errors = (
            _faults(cx, memory, switches, lenient=True)
            if strict and memory != SHADER_RECORD
            else {}
        )
        for type, fault in (errors or strict).items():
            if type in reported:
                continue
            rule = _rule(fault) if errors else UNENFORCED
            related = [(fault.use, f"{fault.use} places the type in {memory}")]
            if fault.part.is_matrix:
                related += defined_here(fault.part)
            switch = _fixing_switch(cx, memory, switches, type, lenient=bool(errors))
            help, cause = _help(cx, switch), _FEATURES.get(switch, "")
            cx.report(rule, type, fault.message, help, related, cause=cause)
        reported.update(errors)


def _rule(fault: LayoutFault) -> Rule:
    if fault.kind == layout_faults.MISALIGNED:
        return _MISALIGNED_DESCRIPTOR.get(fault.part.opcode, ALIGNMENT)
    return _RULES[fault.kind]


def _fixing_switch(cx: Context, memory: str, switches: set[str], type: Type, lenient: bool) -> str:
    """The first layout switch that makes the type valid; "" if there is none."""
    for switch in _FEATURES:
        if type not in _faults(cx, memory, switches | {switch}, lenient):
            return switch
    return ""


def _help(cx: Context, switch: str) -> Help:
    if switch == options.RELAX_BLOCK_LAYOUT:
        return _RELAX
    instead = _STANDARD_LAYOUT if cx.device else ""
    return enable_feature(cx, _FEATURES[switch], switch, instead) if switch else ""


def _faults(cx: Context, memory: str, switches: set[str], lenient: bool) -> dict[Type, LayoutFault]:
    module = cx.module
    in_workgroup = memory == WORKGROUP_MEMORY
    scalar = options.WORKGROUP_SCALAR_BLOCK_LAYOUT if in_workgroup else options.SCALAR_BLOCK_LAYOUT
    rules = STD430
    if scalar in switches:
        rules = SCALAR
    elif memory == UNIFORM_BUFFER and options.UNIFORM_BUFFER_STANDARD_LAYOUT not in switches:
        rules = STD140
    layout = Layout(rules, options.RELAX_BLOCK_LAYOUT in switches, _descriptor_layouts(cx), lenient)
    return module.fact_for(_faults_in, memory, layout)


def _faults_in(module: Module, memory: str, layout: Layout) -> dict[Type, LayoutFault]:
    return layout_faults.faults(module, layout, module.fact(laid_out_types)[memory].items())


def _descriptor_layouts(cx: Context) -> tuple[tuple[int, int, int], ...]:
    if not cx.module.has(Capability.DescriptorHeapEXT):
        return ()
    given = [(opcode, cx.descriptor_layout(kind)) for opcode, kind in DESCRIPTOR_KIND.items()]
    return tuple([(opcode, *layout) for opcode, layout in given if layout])
