"""The variables that an entry point lists as its interface."""

from typing import Final

from spvguard.analysis.builtins import builtin_members
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_entry_point
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import applied_here, defined_here, storage_name, target_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction
from spvguard.spirv.module import EntryPoint, Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

_LISTS: Final = Topic(
    "interface lists",
    why="A driver sets up only what an entry point lists, and trusts that list to be right.",
    link=f"{SPIRV_SPEC}#OpEntryPoint",
)

ENTRY: Final = _LISTS.rule(
    "interface-entry",
    "An entry point lists global variables. Before SPIR-V 1.4 they are its inputs and outputs; "
    "from 1.4 they are of any storage class, and none is listed twice.",
)
UNLISTED: Final = _LISTS.rule(
    "interface-unlisted",
    "An entry point lists every input and output that it uses, and from SPIR-V 1.4 every other "
    "global variable that it uses too.",
)
BUILTIN_BLOCKS: Final = _LISTS.rule(
    "interface-builtin-blocks",
    "An entry point has at most one struct of built-ins as input, and one as output.",
)
BUILTIN_NOT_BLOCK: Final = _LISTS.rule(
    "interface-builtin-not-block", "An interface struct of built-ins is a Block.", "04919"
)
OFFSET: Final = _LISTS.rule(
    "interface-offset", "The members of an input struct have no Offset.", "12509"
)
OUTPUT_OFFSET: Final = OFFSET.tagged(
    "04716", "The members of an output struct have an Offset only for transform feedback."
)
WORKGROUP_BLOCKS: Final = _LISTS.rule(
    "interface-workgroup-blocks",
    "Workgroup blocks need the WorkgroupMemoryExplicitLayoutKHR capability. They all overlay the "
    "same memory, so without untyped pointers an entry point with one has no other kind of "
    "Workgroup variable, and several are each Aliased. An untyped Workgroup variable in a shader "
    "is a block.",
    fix="Declare all of the shader's shared variables inside blocks, or none of them.",
)

_CARRY: Final = opcodes.CONSTANTS | opcodes.VARIABLES


@checks_entry_point
def listed(cx: Context, entry: EntryPoint) -> None:
    lists_all = cx.module.version >= (1, 4)
    seen = set()
    for each in entry.inst.operands[3 if entry.inst.opcode == Op.EntryPoint else 4 :]:
        problem = ""
        if each.broken:
            continue
        if each.opcode not in opcodes.VARIABLES:
            problem = f", which is an {each.opname}, not a variable"
        elif each.operands[0] == StorageClass.Function:
            problem = ", which is not a global variable"
        elif lists_all and each in seen:
            problem = " twice"
        elif not lists_all and each.operands[0] not in INPUT_OUTPUT:
            storage = storage_name(each.operands[0])
            problem = f" in {storage}, but before SPIR-V 1.4 only Input and Output are listed"
        if problem:
            message = f"{entry} lists {each}{problem}"
            cx.report(ENTRY, entry.inst, message, related=defined_here(each), entry=entry)
        seen.add(each)


@checks_entry_point
def unlisted(cx: Context, entry: EntryPoint) -> None:
    used, interface = _used(cx.module, entry), set(entry.interface)
    for variable, use in used.items():
        if variable in interface or variable.broken:
            continue
        if cx.module.version >= (1, 4) or variable.operands[0] in INPUT_OUTPUT:
            message = f"{entry} uses {variable}, but does not list it"
            related = [(entry.inst, "the list is here"), (use, "it is used here")]
            help = "add it to the OpEntryPoint"
            if variable.operands[0] not in INPUT_OUTPUT:
                help += ", which from SPIR-V 1.4 on lists more than inputs and outputs"
            cx.report(UNLISTED, variable, message, help, related, entry)


def _used(module: Module, entry: EntryPoint) -> dict[Instruction, Instruction]:
    """Also the variables that initializers, constants and non-semantic instructions name."""
    used = used_globals(module, entry)
    carriers = module.fact(_carriers)
    described = module.fact(_non_semantic_uses)
    functions = set(entry.functions) if carriers or described else set()
    for variable, user in described:
        if user.function in functions:
            used.setdefault(variable, user)
    pending = [each for each in carriers if any(user.function in functions for user in each.users)]
    seen = set(pending)
    while pending:
        carrier = pending.pop()
        for part in carrier.refs:
            if part.opcode in opcodes.VARIABLES:
                used.setdefault(part, carrier)
            if part in carriers and part not in seen:
                seen.add(part)
                pending.append(part)
    return used


def _non_semantic_uses(module: Module) -> list[tuple[Instruction, Instruction]]:
    imports = module.all(Op.ExtInstImport)
    if not any(each.operands[0].startswith("NonSemantic.") for each in imports):
        return []
    return [
        (variable, user)
        for variable in module.globals
        for user in variable.users
        if user.is_non_semantic and user.function
    ]


def _carriers(module: Module) -> dict[Instruction, None]:
    """The constants and global variables that are built on a global variable."""
    found: dict[Instruction, None] = {}
    pending = list(module.globals)
    while pending:
        for user in pending.pop().users:
            if user.opcode in _CARRY and user.function is None and user not in found:
                found[user] = None
                pending.append(user)
    return found


@checks_entry_point
def builtin_blocks(cx: Context, entry: EntryPoint) -> None:
    of_builtins = cx.module.fact(builtin_members)
    firsts: dict[int, Instruction] = {}
    for variable in entry.interface if of_builtins else ():
        struct = data_type(variable)
        if struct not in of_builtins or variable.broken:
            continue
        if not struct.decoration(Decoration.Block):
            message = f"{struct} holds built-ins for {variable}, but has no Block decoration"
            cx.report(BUILTIN_NOT_BLOCK, struct, message, related=defined_here(variable))
        first = firsts.setdefault(variable.type.storage, variable)
        if first is not variable and variable.type.storage in INPUT_OUTPUT:
            message = f"{entry} has two structs of built-ins on one side: {first} and {variable}"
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
        for each in struct.decorations if struct.is_struct else ():
            if each.kind == Decoration.Offset:
                what = "an input" if is_input else "an output that is not captured"
                message = (
                    f"{target_name(struct, each.member)} has an Offset, but {variable} is {what}"
                )
                rule = OFFSET if is_input else OUTPUT_OFFSET
                cx.report(rule, variable, message, related=applied_here(each))
                break


@checks_entry_point
def workgroup_blocks(cx: Context, entry: EntryPoint) -> None:
    blocks: list[Instruction] = []
    others: list[Instruction] = []
    for variable in dict.fromkeys(entry.interface):
        if variable.type.storage == StorageClass.Workgroup and not variable.broken:
            held = data_type(variable)
            if held.decoration(Decoration.Block):
                blocks.append(variable)
            elif variable.opcode == Op.UntypedVariableKHR and cx.module.has(Capability.Shader):
                what = "nothing" if held is NO_TYPE else held
                problem = f"is untyped, so it must hold a Block struct, but holds {what}"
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
        _report_workgroup(cx, entry, others[0], f"is not a block, but {blocks[0]} is")
    elif len(blocks) > 1:
        for variable in blocks:
            if not variable.decoration(Decoration.Aliased):
                _report_workgroup(cx, entry, variable, "overlays other blocks, but is not Aliased")


def _report_workgroup(cx: Context, entry: EntryPoint, variable: Instruction, problem: str) -> None:
    message = f"the Workgroup variable {variable} {problem}"
    note = entry.function.inst, f"{entry} has it in its interface"
    cx.report(WORKGROUP_BLOCKS, variable, message, related=[note], entry=entry)
