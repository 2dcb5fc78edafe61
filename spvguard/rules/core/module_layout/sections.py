"""The order of a module's sections, and which instructions belong in each."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_structure
from spvguard.rules.core.module_layout import LAYOUT, MISPLACED, ORDER
from spvguard.rules.core.module_layout.debug_info import is_debug_info, marks_position
from spvguard.rules.core.module_layout.functions import check_functions
from spvguard.rules.core.module_layout.graphs import GRAPH_PARTS, GRAPH_STARTS, check_graphs
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import NO_INSTRUCTIONS, Instruction
from spvguard.spirv.module import Module

MEMORY_MODEL: Final = LAYOUT.rule(
    "module-memory-model", "A module must have exactly one OpMemoryModel."
)
_SECTIONS: Final = {
    "capabilities": opcodes.named("Capability ConditionalCapabilityINTEL"),
    "extensions": opcodes.named("Extension ConditionalExtensionINTEL"),
    "imports": opcodes.named("ExtInstImport"),
    "the memory model": opcodes.named("MemoryModel"),
    "the image addressing mode": opcodes.named("SamplerImageAddressingModeNV"),
    "entry points": opcodes.named("EntryPoint ConditionalEntryPointINTEL"),
    "execution modes": opcodes.EXECUTION_MODES,
    "strings and sources": opcodes.named("String Source SourceContinued SourceExtension"),
    "names": opcodes.NAMES,
    "OpModuleProcessed instructions": opcodes.named("ModuleProcessed"),
    "decorations": opcodes.ANNOTATIONS
    | opcodes.named(
        "DecorationGroup AliasDomainDeclINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL"
    ),
    "types, constants and variables": opcodes.TYPES
    | opcodes.CONSTANTS
    | opcodes.named("TypeForwardPointer GraphConstantARM AsmTargetINTEL AsmINTEL"),
    "functions": opcodes.named("Function"),
}
_SECTION_NAMES: Final = list(_SECTIONS)
_SECTION_OF: Final = {op: n for n, members in enumerate(_SECTIONS.values()) for op in members}
_FUNCTIONS: Final = len(_SECTIONS) - 1
_DECLARATIONS: Final = _FUNCTIONS - 1
_GLOBAL_OR_LOCAL: Final = opcodes.VARIABLES | opcodes.UNDEFINED | {Op.ConstantPipeStorage}
_PLAIN_SECTION_OF: Final = _SECTION_OF | dict.fromkeys(_GLOBAL_OR_LOCAL, _DECLARATIONS)

_NEVER_IN_FUNCTIONS: Final = GRAPH_PARTS.union(_SECTION_OF) - {Op.Function}


@checks_structure
def layout(cx: Context, module: Module) -> None:
    end = _start_of_graphs(module)
    outside = _outside_functions(module, len(module.instructions) if end is None else end)
    is_in_order = _is_in_order(outside)
    models = module.by_opcode.get(Op.MemoryModel, NO_INSTRUCTIONS)
    if not (is_in_order and end is None and len(models) == 1):
        _one_memory_model(cx, module, models)
    if not is_in_order:
        _sections(cx, outside)
    if end is not None:
        check_graphs(cx, module.instructions[end:])
    _functions_hold_no_declarations(cx, module)
    check_functions(cx, module)


def _start_of_graphs(module: Module) -> int | None:
    starts = [inst for op in GRAPH_STARTS for inst in module.by_opcode.get(op, NO_INSTRUCTIONS)]
    positions = [start.index - 1 for start in starts if not start.function]
    return min(positions) if positions else None


def _outside_functions(module: Module, end: int) -> list[Instruction]:
    """The first `end` instructions, with each function reduced to its OpFunction."""
    outside: list[Instruction] = []
    start = 0
    for function in module.functions:
        outside += module.instructions[start : min(function.inst.index, end)]
        start = function.instructions[-1].index
    outside += module.instructions[start:end]
    return outside


def _one_memory_model(cx: Context, module: Module, models: list[Instruction]) -> None:
    for extra in models[1:]:
        message = "the module already has an OpMemoryModel"
        cx.reject(MEMORY_MODEL, extra, message, related=[(models[0], "it is first declared here")])
    expected = _SECTION_OF[Op.MemoryModel]
    before = module.instructions[: models[0].index if models else None]
    later = [inst for inst in before if _SECTION_OF.get(inst.opcode, 0) > expected]
    place = later[0] if later and later[0] not in module.broken else None
    if not models:
        cx.report(MEMORY_MODEL, place, "the module has no OpMemoryModel")
    elif place and _SECTION_OF.get(before[-2].opcode, _FUNCTIONS) > expected:
        message = f"OpMemoryModel must come before {place.opname}"
        cx.reject(
            ORDER, models[0], message, related=[(place, "it belongs before this instruction")]
        )


def _is_in_order(instructions: list[Instruction]) -> bool:
    """A fast path that accepts most modules, before searching for what is out of place."""
    opcode, current = -1, 0
    for inst in instructions:
        if inst.opcode != opcode:
            opcode, spec = inst.opcode, inst.spec
            is_declaration = spec.is_type or spec.is_constant or spec.is_variable
            section = _DECLARATIONS if is_declaration else _PLAIN_SECTION_OF.get(opcode, -1)
            if section < current:
                return False
            current = section
    return True


def _sections(cx: Context, instructions: list[Instruction]) -> None:
    """Report only where the order goes backwards, so one stray instruction gives one error."""
    current, opener = 0, instructions[0]
    stray = False
    for inst in instructions:
        if inst.spec.is_unknown:
            continue
        section = _SECTION_OF.get(inst.opcode)
        # A run of stray instructions is probably one function body, and gets one error.
        if section is None and not stray:
            section = _section_of_other(inst, current)
        if section is None:
            if not stray:
                home = "a graph" if inst.opcode in GRAPH_PARTS else "a function"
                message = f"{inst.opname} must be inside {home}"
                cx.report(MISPLACED, inst, message, hides_dependents=True)
            cx.module.invalidate(inst)
        elif section != current:
            if section < current:
                message = (
                    f"{inst.opname} follows {opener.opname}, but {_SECTION_NAMES[section]} "
                    f"must come before {_SECTION_NAMES[current]}"
                )
                cx.report(ORDER, inst, message, related=[(opener, "the later section starts here")])
            current, opener = section, inst
        stray = section is None


def _section_of_other(inst: Instruction, current: int) -> int | None:
    """The section of an instruction that is also allowed in functions; None if only there."""
    if inst.opcode in _GLOBAL_OR_LOCAL:
        return _DECLARATIONS
    if is_debug_info(inst):
        return None if marks_position(inst) else _DECLARATIONS
    if inst.opcode in opcodes.LINES or inst.is_non_semantic:
        return max(current, _DECLARATIONS)
    return None


def _functions_hold_no_declarations(cx: Context, module: Module) -> None:
    if not module.functions:
        return
    first = module.functions[0].inst.index
    late = [
        group[0].opcode
        for group in module.groups
        if group[-1].index > first and group[0].opcode in _NEVER_IN_FUNCTIONS
    ]
    found = module.all(*late) if late else []
    for inst in module.all(Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
        if is_debug_info(inst):
            found.append(inst)
    for inst in found:
        if inst.function is not None and not marks_position(inst):
            message = f"{inst.opname} must be outside functions, but is in {inst.function}"
            cx.reject(MISPLACED, inst, message)
    for inst in module.all(Op.FunctionParameter):
        if inst.block is not None:
            message = "OpFunctionParameter must precede the function's first block"
            cx.reject(MISPLACED, inst, message)
