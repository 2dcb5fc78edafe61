"""Memory that the application sees is laid out explicitly, by the rules of its storage class."""

from typing import Final

from spvguard.analysis import layout_faults
from spvguard.analysis.heaps import DESCRIPTOR_KIND, heap_of
from spvguard.analysis.layout import SCALAR, STD140, STD430, Layout, is_block
from spvguard.analysis.layout_faults import Fault
from spvguard.analysis.pointers import data_type, root_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_module
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import defined_here
from spvguard.model import options
from spvguard.model.diagnostic import WARNING
from spvguard.rules.shared.remedies import enable_feature
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type
from spvguard.spirv.module import Module

LAYOUT: Final = Topic(
    "layout",
    why="A device may round an address that it does not expect, and so read the wrong bytes.",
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
    "Members do not overlap. Except in the scalar layout, none lies in the padding that rounds a "
    "struct or an array up to its alignment.",
)
STRADDLE: Final = LAYOUT.rule(
    "layout-straddle",
    "Except in the scalar layout, a vector lies within 16 aligned bytes, or starts at a multiple "
    "of 16.",
)
STRIDE: Final = LAYOUT.rule(
    "layout-stride",
    "The stride of an array or a matrix is a multiple of its alignment, and has room for an "
    "element.",
)
RUNTIME_ARRAY: Final = LAYOUT.rule(
    "layout-runtime-array", "A run-time array has the highest offset in its struct.", "04680"
)
UNENFORCED: Final = LAYOUT.rule(
    "layout-unenforced",
    "A shader record is laid out like a storage buffer, and the relaxed layouts move vectors but "
    "not the structs that hold them. spirv-val lets both faults pass, but a driver need not.",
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

# The kinds of memory that differ in their rules.
_UNIFORM: Final = "a uniform buffer"
_STORAGE: Final = "a buffer"
_WORKGROUP: Final = "workgroup memory"
_RECORD: Final = "a shader record"

_MEMORY: Final[dict[int, str]] = {
    StorageClass.Uniform: _UNIFORM,
    StorageClass.StorageBuffer: _STORAGE,
    StorageClass.PhysicalStorageBuffer: _STORAGE,
    StorageClass.PushConstant: _STORAGE,
    StorageClass.Workgroup: _WORKGROUP,
    StorageClass.ShaderRecordBufferKHR: _RECORD,
}


#: Each switch with its feature, from the least that a device must offer to the most.
_REMEDIES: Final = {
    options.RELAX_BLOCK_LAYOUT: "",
    options.UNIFORM_BUFFER_STANDARD_LAYOUT: "uniformBufferStandardLayout",
    options.SCALAR_BLOCK_LAYOUT: "scalarBlockLayout",
    options.WORKGROUP_SCALAR_BLOCK_LAYOUT: "workgroupMemoryExplicitLayoutScalarBlockLayout",
}
_RELAX: Final = (
    'set target-env = "vulkan1.1" or newer, or extensions = ["VK_KHR_relaxed_block_layout"] in the '
    f"profile, or pass --{options.RELAX_BLOCK_LAYOUT}"
)


@checks_module
def explicit_layout(cx: Context, module: Module) -> None:
    uses = module.fact(_uses)
    if not uses or cx.allows(options.SKIP_BLOCK_LAYOUT):
        return
    switches = {switch for switch in _REMEDIES if cx.allows(switch)}
    reported: set[Type] = set()
    for memory in uses:
        # What passes the strict reading passes the lenient one, and most modules do.
        strict = _faults(cx, memory, switches, lenient=False)
        errors = _faults(cx, memory, switches, lenient=True) if strict and memory != _RECORD else {}
        for type, fault in (errors or strict).items():
            if type not in reported:
                related = [(fault.use, f"{fault.use} puts it in {memory}")]
                if fault.part.is_matrix:
                    related += defined_here(fault.part)
                help = _remedy(cx, memory, switches, type, lenient=bool(errors))
                cx.report(
                    _rule(fault) if errors else UNENFORCED, type, fault.message, help, related
                )
        reported.update(errors)


def _rule(fault: Fault) -> Rule:
    if fault.kind == layout_faults.MISALIGNED:
        return _MISALIGNED_DESCRIPTOR.get(fault.part.opcode, ALIGNMENT)
    return _RULES[fault.kind]


def _remedy(cx: Context, memory: str, switches: set[str], type: Type, lenient: bool) -> str:
    """The first switch under which the type has no fault at all."""
    for switch, feature in _REMEDIES.items():
        if type not in _faults(cx, memory, switches | {switch}, lenient):
            return enable_feature(cx, feature, switch) if feature else _RELAX
    return ""


def _faults(cx: Context, memory: str, switches: set[str], lenient: bool) -> dict[Type, Fault]:
    module = cx.module
    in_workgroup = memory == _WORKGROUP
    scalar = options.WORKGROUP_SCALAR_BLOCK_LAYOUT if in_workgroup else options.SCALAR_BLOCK_LAYOUT
    rules = STD430
    if scalar in switches:
        rules = SCALAR
    elif memory == _UNIFORM and options.UNIFORM_BUFFER_STANDARD_LAYOUT not in switches:
        rules = STD140
    layout = Layout(rules, options.RELAX_BLOCK_LAYOUT in switches, _descriptor_layouts(cx), lenient)
    return module.fact_for(_faults_in, memory, layout)


def _faults_in(module: Module, memory: str, layout: Layout) -> dict[Type, Fault]:
    return layout_faults.faults(module, layout, module.fact(_uses)[memory].items())


def _descriptor_layouts(cx: Context) -> tuple[tuple[int, int, int], ...]:
    if not cx.module.has(Capability.DescriptorHeapEXT):
        return ()
    given = [(opcode, cx.descriptor_layout(kind)) for opcode, kind in DESCRIPTOR_KIND.items()]
    return tuple([(opcode, *layout) for opcode, layout in given if layout])


def _uses(module: Module) -> dict[str, dict[Type, Instruction]]:
    """For each kind of memory, the types that are put there, each with its first use."""
    uses: dict[str, dict[Type, Instruction]] = {}
    for inst, pointer, type in _in_variables(module) + _through_pointers(module):
        memory = _MEMORY.get(pointer.type.storage)
        if memory is None and heap_of(root_of(module, pointer)):
            memory = _STORAGE
        elif is_block(type.without_arrays):
            # Each block of an array is a buffer of its own.
            type = type.without_arrays
        if memory == _UNIFORM and type.decoration(Decoration.BufferBlock):
            memory = _STORAGE
        if memory is not None and (type.is_struct or type.is_array):
            uses.setdefault(memory, {}).setdefault(type, inst)
    return dict(sorted(uses.items()))


# An instruction, the pointer that it goes through, and the type that it sees there.
_Use = tuple[Instruction, Instruction, Type]


def _in_variables(module: Module) -> list[_Use]:
    blocks = [(each, data_type(each).without_arrays) for each in module.globals if not each.broken]
    return [(variable, variable, type) for variable, type in blocks if is_block(type)]


def _through_pointers(module: Module) -> list[_Use]:
    found = [(inst, inst, inst.type.pointee) for inst in module.all(Op.BufferPointerEXT)]
    if module.has(Capability.PhysicalStorageBufferAddresses):
        found += [
            (inst, inst, inst.type.pointee)
            for inst in module.instructions
            if inst.type.storage == StorageClass.PhysicalStorageBuffer and not inst.broken
        ]
    if Op.TypeUntypedPointerKHR in module.by_opcode:
        typed_by_operand = *opcodes.UNTYPED_ACCESS_CHAINS, Op.UntypedArrayLengthKHR
        for inst in module.all(Op.Load, Op.Store, *typed_by_operand):
            pointer, type = _untyped_access(inst)
            if pointer.type.is_pointer and pointer.type.pointee is NO_TYPE:
                found.append((inst, pointer, type))
    return found


def _untyped_access(inst: Instruction) -> tuple[Instruction, Type]:
    first = inst.operands[0]
    if inst.opcode == Op.Load:
        return first, inst.type
    if inst.opcode == Op.Store:
        return first, inst.operands[1].type
    return inst.operands[1], first if isinstance(first, Type) else NO_TYPE
