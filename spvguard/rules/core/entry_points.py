"""Entry points: their presence, names and signatures, and recursion."""

from typing import Final

from spvguard.analysis.flow.dominance import Search
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_entry_point, checks_module
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv.enums import Capability, ExecutionModel, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Function, Module

_ENTRY_POINTS: Final = Topic(
    "entry points",
    why="A pipeline finds its shader by stage and name, and calls it without arguments or a "
    "result.",
    link=f"{SPIRV_SPEC}#OpEntryPoint",
)

MISSING: Final = _ENTRY_POINTS.rule(
    "entry-point-missing",
    "A module must have an entry point, unless it is a library for linking or contains graphs.",
    fix="Tell the compiler which function is the entry point, or link the library first.",
)
NOT_A_FUNCTION: Final = _ENTRY_POINTS.rule(
    "entry-point-function", "OpEntryPoint must refer to a function."
)
SIGNATURE: Final = _ENTRY_POINTS.rule(
    "entry-point-signature",
    "An entry point must return void, and only a kernel can have parameters.",
    vuid="04633",
)
DUPLICATE: Final = _ENTRY_POINTS.rule(
    "entry-point-duplicate",
    "Entry points of the same stage must have different names.",
    fix="Rename one of the entry points before linking the modules.",
)
CALLED: Final = _ENTRY_POINTS.rule(
    "entry-point-called",
    "The function of an entry point must not be called by OpFunctionCall.",
    fix="Move the body into another function, and call that from both places.",
)
RECURSION: Final = _ENTRY_POINTS.rule(
    "entry-point-recursion",
    "Vulkan does not allow recursion, direct or indirect, in the functions that an entry point "
    "calls.",
    vuid="04634",
    fix="Turn the recursion into a loop, with an array as its stack if it needs one.",
)


@checks(Op.EntryPoint, Op.ConditionalEntryPointINTEL)
def names_a_function(cx: Context, inst: Instruction) -> None:
    target = inst.ref(1 if inst.opcode == Op.EntryPoint else 2)
    if target.opcode != Op.Function and target not in cx.broken:
        message = f"the entry point {target} is an {target.opname}, but must be a function"
        cx.report(NOT_A_FUNCTION, inst, message, related=defined_here(target))


@checks_module
def signatures(cx: Context, module: Module) -> None:
    for entry in module.entry_points:
        function = entry.function.inst
        if fault := _signature_fault(cx.module, entry, function, function.ref(1)):
            cx.report(
                SIGNATURE,
                entry.inst,
                f"{entry} {fault}",
                related=defined_here(function),
                entry=entry,
            )


def _signature_fault(
    module: Module, entry: EntryPoint, function: Instruction, declared: Instruction
) -> str:
    if declared.opcode != Op.TypeFunction:
        fault = f"has an {declared.opname} as its type, not an OpTypeFunction"
        return "" if function in module.broken else fault
    if function.type.opcode != Op.TypeVoid and function not in module.broken:
        return f"returns {function.type}, but must return void"
    count = len(declared.operands) - 1
    if count and entry.model != ExecutionModel.Kernel:
        return f"has {count} parameter(s), but must have none"
    return ""


@checks_entry_point
def callers(cx: Context, entry: EntryPoint) -> None:
    function = entry.function.inst
    for user in function.users:
        is_call = user.opcode == Op.FunctionCall and user.refs[0] is function
        # In Vulkan, a call from its own call tree is reported as recursion.
        if is_call and not (cx.vulkan and user.function in entry.functions):
            message = f"{function} is the {entry}, so it cannot be called"
            cx.report(CALLED, user, message, related=defined_here(function), entry=entry)


@checks_module
def entry_points(cx: Context, module: Module) -> None:
    declared = (
        Op.EntryPoint in module.by_opcode or Op.ConditionalEntryPointINTEL in module.by_opcode
    )
    if not declared and not module.has(Capability.Linkage, Capability.GraphARM):
        help = "name the entry point to the compiler; for a library, declare OpCapability Linkage"
        cx.report(MISSING, None, "the module has no entry point", help=help)
    by_name: dict[tuple[int, str], EntryPoint] = {}
    for entry in module.entry_points:
        if entry.inst.opcode == Op.EntryPoint:
            first = by_name.setdefault((entry.model, entry.name), entry)
            if first is not entry:
                note = first.inst, "the first is declared here"
                cx.report(
                    DUPLICATE, entry.inst, f"the module already has a {entry}", related=[note]
                )
    if cx.vulkan and Op.FunctionCall in module.by_opcode:
        _recursion(cx, module)


def _recursion(cx: Context, module: Module) -> None:
    functions = module.functions
    numbers = {function: number for number, function in enumerate(functions)}
    search = Search([[numbers[callee] for callee in function.callees] for function in functions])
    for entry in module.entry_points:
        search.visit(numbers[entry.function])
    for caller, callee in search.back_edges:
        _report_recursion(cx, functions[caller], functions[callee])


def _report_recursion(cx: Context, caller: Function, callee: Function) -> None:
    entry = caller.entry_points[0]
    call = next(user for user in callee.inst.users if user.function is caller)
    whom = "itself" if caller is callee else f"{callee}, which calls it in turn"
    message = f"{caller} calls {whom}, but Vulkan allows no recursion"
    note = entry.function.inst, f"{entry} starts here"
    cx.report(RECURSION, call, message, related=[note], entry=entry)
