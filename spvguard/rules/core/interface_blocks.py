"""The structs in an entry point's interface: built-in blocks, offsets and Workgroup blocks."""

from typing import Final

from spvguard.analysis.interface.builtins import builtin_members
from spvguard.analysis.pointers import data_type
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_entry_point
from spvguard.engine.wording import applied_here, defined_here, storage_name, target_name
from spvguard.rules.core.interface_lists import INTERFACES
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type
from spvguard.spirv.module import EntryPoint
from spvguard.spirv.storage_classes import INPUT_OUTPUT

BUILTIN_BLOCKS: Final = INTERFACES.rule(
    "interface-builtin-blocks",
    "An entry point can have at most one input struct and one output struct with built-in members.",
)
BUILTIN_NOT_BLOCK: Final = INTERFACES.rule(
    "interface-builtin-not-block",
    "An input or output struct with built-in members must have the Block decoration.",
    "04919",
)
OFFSET: Final = INTERFACES.rule(
    "interface-offset", "The members of an input struct must not have an Offset.", "12509"
)
OUTPUT_OFFSET: Final = OFFSET.tagged(
    "04716", "The members of an output struct can have an Offset only for transform feedback."
)
WORKGROUP_BLOCKS: Final = INTERFACES.rule(
    "interface-workgroup-blocks",
    "A Block in Workgroup storage needs the WorkgroupMemoryExplicitLayoutKHR capability. Such "
    "blocks all alias the same memory. So without untyped pointers, an entry point cannot mix them "
    "with other Workgroup variables, and if it has several, each must be decorated Aliased. In a "
    "shader, an untyped Workgroup variable must be a Block.",
    fix="Declare all of the shader's shared variables inside blocks, or none of them.",
)


@checks_entry_point
def builtin_blocks(cx: Context, entry: EntryPoint) -> None:
    of_builtins = cx.module.fact(builtin_members)
    firsts: dict[int, Instruction] = {}
    if not of_builtins:
        return
    for variable in entry.interface:
        struct = data_type(variable)
        if struct not in of_builtins or variable in cx.broken:
            continue
        if not struct.decoration(Decoration.Block):
            message = (
                f"{struct}, the type of {variable}, has built-in members but no Block decoration"
            )
            cx.report(BUILTIN_NOT_BLOCK, struct, message, related=defined_here(variable))
        first = firsts.setdefault(variable.type.storage, variable)
        if first is not variable and variable.type.storage in INPUT_OUTPUT:
            storage = storage_name(variable.type.storage)
            message = (
                f"{entry} has two {storage} structs with built-in members: {first} and {variable}"
            )
            related = defined_here(first, entry.function.inst)
            cx.report(BUILTIN_BLOCKS, variable, message, related=related, entry=entry)


@checks_entry_point
def offsets(cx: Context, entry: EntryPoint) -> None:
    # SPV_NV_mesh_shader passes task memory as inputs and outputs with a layout.
    if cx.module.has(Capability.MeshShadingNV):
        return
    captures = cx.module.has(Capability.TransformFeedback)
    for variable in entry.interface:
        is_input = variable.type.storage == StorageClass.Input
        if not is_input and (captures or variable.type.storage != StorageClass.Output):
            continue
        struct = data_type(variable)
        if not struct.is_struct:
            continue
        for decoration in struct.decorations:
            if decoration.kind == Decoration.Offset:
                what = (
                    "an input" if is_input else "an output in a module without transform feedback"
                )
                member = target_name(struct, decoration.member)
                message = f"{member} has an Offset, but {variable} is {what}"
                rule = OFFSET if is_input else OUTPUT_OFFSET
                cx.report(rule, variable, message, _offset_help(struct), applied_here(decoration))
                break


def _offset_help(struct: Type) -> str:
    # Slang wraps the rows of a matrix input or output in a struct, and gives that an Offset.
    if len(struct.members) == 1 and struct.members[0].element.is_vector:
        return "pass the matrix as an array of vectors, such as float3 tbn[3]"
    return ""


@checks_entry_point
def workgroup_blocks(cx: Context, entry: EntryPoint) -> None:
    blocks: list[Instruction] = []
    others: list[Instruction] = []
    for variable in entry.variables:
        if variable.type.storage == StorageClass.Workgroup and variable not in cx.broken:
            held = data_type(variable)
            if held.decoration(Decoration.Block):
                blocks.append(variable)
            elif variable.opcode == Op.UntypedVariableKHR and cx.module.has(Capability.Shader):
                found = "it has none" if held is NO_TYPE else f"it is {held}"
                problem = f"is untyped, so its data type must be a Block struct, but {found}"
                _report_workgroup(cx, entry, variable, problem)
            else:
                others.append(variable)
    if not blocks:
        return
    if not cx.module.has(Capability.WorkgroupMemoryExplicitLayoutKHR):
        problem = "is a block, which needs the WorkgroupMemoryExplicitLayoutKHR capability"
        _report_workgroup(cx, entry, blocks[0], problem)
    elif cx.module.has(Capability.UntypedPointersKHR):
        return
    elif others:
        _report_workgroup(
            cx,
            entry,
            others[0],
            f"is not a block, but {blocks[0]} is, and the two kinds cannot be mixed",
        )
    elif len(blocks) > 1:
        for variable in blocks:
            if not variable.decoration(Decoration.Aliased):
                _report_workgroup(
                    cx,
                    entry,
                    variable,
                    "shares memory with other blocks, but is not decorated Aliased",
                )


def _report_workgroup(cx: Context, entry: EntryPoint, variable: Instruction, problem: str) -> None:
    message = f"the Workgroup variable {variable} {problem}"
    note = entry.function.inst, f"{entry} has it in its interface"
    cx.report(WORKGROUP_BLOCKS, variable, message, related=[note], entry=entry)
