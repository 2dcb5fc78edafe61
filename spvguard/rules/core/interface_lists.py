"""The variables that an entry point lists as its interface."""

from typing import Final

from spvguard.analysis.pointers import used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_entry_point
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here, storage_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

INTERFACES: Final = Topic(
    "interface lists",
    why="A driver sets up only the variables that an entry point lists, and does not check the "
    "list.",
    link=f"{SPIRV_SPEC}#OpEntryPoint",
)

ENTRY: Final = INTERFACES.rule(
    "interface-entry",
    "The interface of an entry point must list only global variables. Before SPIR-V 1.4 they must "
    "be inputs or outputs. From 1.4 on they can have any storage class, but must not be listed "
    "twice.",
)
UNLISTED: Final = INTERFACES.rule(
    "interface-unlisted",
    "An entry point must list every input and output that it uses. From SPIR-V 1.4 on, it must "
    "list every global variable that it uses.",
)


@checks_entry_point
def listed(cx: Context, entry: EntryPoint) -> None:
    lists_all = cx.module.version >= (1, 4)
    seen = set()
    may_repeat = len(entry.variables) < len(entry.interface)
    for operand in entry.inst.refs[1 if entry.inst.opcode == Op.EntryPoint else 2 :]:
        problem = ""
        if operand in cx.broken:
            continue
        if not operand.spec.is_variable:
            problem = f", which is an {operand.opname}, not a variable"
        elif operand.operands[0] == StorageClass.Function:
            problem = ", which is not a global variable"
        elif lists_all and may_repeat and operand in seen:
            problem = " twice"
        elif not lists_all and operand.operands[0] not in INPUT_OUTPUT:
            storage = storage_name(operand.literal(0))
            problem = (
                f", which is in {storage} storage, but before SPIR-V 1.4 it can list only Input "
                "and Output variables"
            )
        if problem:
            message = f"{entry} lists {operand}{problem}"
            cx.report(ENTRY, entry.inst, message, related=defined_here(operand), entry=entry)
        if may_repeat:
            seen.add(operand)


@checks_entry_point
def unlisted(cx: Context, entry: EntryPoint) -> None:
    used, interface = _used(cx.module, entry), set(entry.interface)
    lists_all = cx.module.version >= (1, 4)
    for variable, use in used.items():
        if variable in interface or not (lists_all or variable.operands[0] in INPUT_OUTPUT):
            continue
        if variable not in cx.broken:
            message = f"{entry} uses {variable}, but does not list it in its interface"
            related = [(entry.inst, "the interface is listed here"), (use, "it is used here")]
            help = "add it to the OpEntryPoint"
            if variable.operands[0] not in INPUT_OUTPUT:
                help += ", which from SPIR-V 1.4 on must list every global variable that is used"
            cx.report(UNLISTED, variable, message, help, related, entry)


def _used(module: Module, entry: EntryPoint) -> dict[Instruction, Instruction]:
    """The globals that an entry point uses, also via initializers, constants and debug info."""
    used = used_globals(module, entry)
    carriers = module.fact(_carriers)
    described = module.fact(_non_semantic_uses)
    if not (carriers or described):
        return used
    functions = set(entry.functions)
    for variable, user in described:
        if user.function in functions:
            used.setdefault(variable, user)
    pending = [
        carrier for carrier in carriers if any(user.function in functions for user in carrier.users)
    ]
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
    if not any(imported.string(0).startswith("NonSemantic.") for imported in imports):
        return []
    return [
        (variable, user)
        for variable in module.globals
        for user in variable.users
        if user.is_non_semantic and user.function
    ]


def _carriers(module: Module) -> dict[Instruction, None]:
    """The constants and global variables that refer to a global variable, at any depth."""
    found: dict[Instruction, None] = {}
    pending = list(module.globals)
    while pending:
        for user in pending.pop().users:
            may_carry = user.spec.is_constant or user.spec.is_variable
            if may_carry and user.function is None and user not in found:
                found[user] = None
                pending.append(user)
    return found
