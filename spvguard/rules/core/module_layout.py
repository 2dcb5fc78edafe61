"""Every instruction stands where it belongs: in its section, its function and its block."""

from collections.abc import Iterable
from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_structure
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Block, Function, Module

_LAYOUT: Final = Topic(
    "module layout",
    why="Drivers read a module in one pass, and count on meeting each kind of thing in its turn.",
    link=f"{SPIRV_SPEC}#_logical_layout_of_a_module",
)

ORDER: Final = _LAYOUT.rule(
    "module-section-order",
    "A module holds, in this order: capabilities, extensions, imports, the memory model, entry "
    "points, execution modes, debug information, decorations, types with constants and global "
    "variables, function declarations, function definitions and graphs.",
)
MEMORY_MODEL: Final = _LAYOUT.rule("module-memory-model", "A module has exactly one OpMemoryModel.")
MISPLACED: Final = _LAYOUT.rule(
    "module-misplaced-instruction",
    "Declarations stand outside functions, and instructions that run stand inside a block.",
)
FUNCTION_END: Final = _LAYOUT.rule(
    "module-function-end", "OpFunctionEnd closes each function before anything else begins."
)
BLOCK_END: Final = _LAYOUT.rule(
    "module-block-end",
    "A block runs from its label to exactly one terminator: a branch, a return or an abort.",
)
GRAPH: Final = _LAYOUT.rule(
    "module-graph-order",
    "A graph is OpGraphARM, its inputs, its operations, at least one output and OpGraphEndARM. "
    "Only graphs and their entry points follow the first of them.",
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
    "processing notes": opcodes.named("ModuleProcessed"),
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

_GRAPH_STARTS: Final = opcodes.named("GraphARM GraphEntryPointARM")
_GRAPH_PARTS: Final = _GRAPH_STARTS | opcodes.named("GraphInputARM GraphSetOutputARM GraphEndARM")
_NEVER_IN_FUNCTIONS: Final = _GRAPH_PARTS.union(_SECTION_OF) - {Op.Function}
_GRAPH_OPERATIONS: Final = opcodes.named("ExtInst CompositeExtract")
_BEFORE_OUTPUTS: Final = _GRAPH_OPERATIONS | opcodes.named("GraphARM GraphInputARM")
#: What each instruction among the graphs may directly follow.
_GRAPH_PREDECESSORS: Final[dict[int, frozenset[int]]] = {
    **dict.fromkeys(_GRAPH_STARTS, opcodes.named("GraphEndARM GraphEntryPointARM")),
    Op.GraphInputARM: opcodes.named("GraphARM GraphInputARM"),
    **dict.fromkeys(_GRAPH_OPERATIONS, _BEFORE_OUTPUTS),
    Op.GraphSetOutputARM: _BEFORE_OUTPUTS | {Op.GraphSetOutputARM},
    Op.GraphEndARM: opcodes.named("GraphSetOutputARM"),
}

_DEBUG_SETS: Final = ("DebugInfo", "OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.")
_LOCAL_DEBUG: Final = (
    "DebugScope", "DebugNoScope", "DebugDeclare", "DebugValue", "DebugLine", "DebugNoLine",
    "DebugFunctionDefinition",
)  # fmt: skip


def _is_debug_info(inst: Instruction) -> bool:
    return isinstance(inst, ExtInst) and inst.family in _DEBUG_SETS


def _marks_position(inst: Instruction) -> bool:
    """Whether this may stand anywhere in a function, even between its blocks."""
    return inst.opcode in opcodes.LINES or (_is_debug_info(inst) and inst.spec.name in _LOCAL_DEBUG)


@checks_structure
def layout(cx: Context, module: Module) -> None:
    _one_memory_model(cx, module)
    starts = [each for op in _GRAPH_STARTS for each in module.by_opcode.get(op, ())]
    end = min([each.index - 1 for each in starts if not each.function], default=None)
    outside = [i for i in module.instructions[:end] if not i.function or i is i.function.inst]
    if not _is_plainly_ordered(outside):
        _sections(cx, outside)
    if end is not None:
        _graphs(cx, module.instructions[end:])
    _functions_hold_no_declarations(cx, module)
    defined = None
    ended = _plainly_ended(module)
    for function in module.functions:
        _function(cx, function, ended)
        if function.blocks:
            defined = defined or function
        elif defined and not function.broken:
            message = f"{function} has no body, so it must precede the functions that have one"
            cx.report(ORDER, function.instructions[-1], message, related=defined_here(defined.inst))


def _one_memory_model(cx: Context, module: Module) -> None:
    models = module.by_opcode.get(Op.MemoryModel, [])
    for extra in models[1:]:
        message = "the module has a memory model already"
        cx.reject(MEMORY_MODEL, extra, message, related=[(models[0], "it is first declared here")])
    due = _SECTION_OF[Op.MemoryModel]
    before = module.instructions[: models[0].index if models else None]
    later = [each for each in before if _SECTION_OF.get(each.opcode, 0) > due]
    place = later[0] if later and not later[0].broken else None
    if not models:
        cx.report(MEMORY_MODEL, place, "the module has no OpMemoryModel")
    elif place and _SECTION_OF.get(before[-2].opcode, _FUNCTIONS) > due:
        message = f"OpMemoryModel must come before {place.opname}"
        cx.reject(ORDER, models[0], message, related=[(place, "it is due here")])


def _is_plainly_ordered(instructions: list[Instruction]) -> bool:
    """True for most modules, and much quicker than finding what is out of place."""
    sections = [_PLAIN_SECTION_OF.get(each.opcode, -1) for each in instructions]
    return -1 not in sections and sections == sorted(sections)


def _sections(cx: Context, instructions: list[Instruction]) -> None:
    """Only a step back is reported, so one stray instruction gives one error."""
    current, opener = 0, instructions[0]
    stray = False
    for inst in instructions:
        section = _SECTION_OF.get(inst.opcode)
        # After a stray instruction, these are more of the same body that has lost its function.
        if section is None and not stray:
            section = _section_of_other(inst, current)
        if section is None:
            if not stray:
                home = "a graph" if inst.opcode in _GRAPH_PARTS else "a function"
                cx.report(MISPLACED, inst, f"{inst.opname} stands outside {home}")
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
    """For what can also stand in a function; None if it can stand nowhere else."""
    if inst.opcode in _GLOBAL_OR_LOCAL:
        return _DECLARATIONS
    if _is_debug_info(inst):
        return None if _marks_position(inst) else _DECLARATIONS
    if inst.opcode in opcodes.LINES or inst.is_non_semantic:
        return max(current, _DECLARATIONS)
    return None


def _functions_hold_no_declarations(cx: Context, module: Module) -> None:
    bodies = [i for function in module.functions for i in function.instructions]
    found = [i for i in bodies if i.opcode in _NEVER_IN_FUNCTIONS and not i.broken]
    found += [i for i in module.all(*opcodes.EXTENDED) if _is_debug_info(i)]
    for inst in found:
        if inst.function is not None and not _marks_position(inst):
            message = f"{inst.opname} belongs outside functions, but stands in {inst.function}"
            cx.reject(MISPLACED, inst, message)
    for inst in module.all(Op.FunctionParameter):
        if inst.block is not None:
            message = "OpFunctionParameter must precede the function's first block"
            cx.reject(MISPLACED, inst, message)


def _plainly_ended(module: Module) -> set[Block]:
    """The blocks whose first terminator is their last instruction."""
    first = {each.block: each for each in reversed(module.all(*opcodes.TERMINATORS))}
    return {block for block, each in first.items() if block and each is block.instructions[-1]}


def _function(cx: Context, function: Function, ended: set[Block]) -> None:
    instructions = function.instructions
    closed = instructions[-1].opcode == Op.FunctionEnd
    if not closed:
        function.broken = True
        following = _after(cx.module, instructions[-1])
        notes = [(following, "the next function starts here")] if following else []
        cx.report(FUNCTION_END, function.inst, f"{function} has no OpFunctionEnd", related=notes)
    body = len(instructions) - closed
    if function.blocks:
        body = function.blocks[0].label.index - function.inst.index
    head = [each for each in instructions[1:body] if each.opcode != Op.FunctionParameter]
    _outside_blocks(cx, function, head)
    for block in function.blocks:
        if block not in ended:
            _block(cx, block, is_cut_short=not closed and block is function.blocks[-1])


def _block(cx: Context, block: Block, is_cut_short: bool) -> None:
    instructions = block.instructions
    for inst in instructions:
        if inst.opcode in opcodes.TERMINATORS:
            if inst is not instructions[-1]:
                rest = instructions[inst.index - block.label.index + 1 :]
                _outside_blocks(cx, block.function, rest)
            return
    block.function.broken = True
    following = _after(cx.module, instructions[-1])
    if following and not is_cut_short:
        message = f"block {block} ends without a branch, a return or another terminator"
        cx.report(BLOCK_END, following, message, related=defined_here(block.label))


def _outside_blocks(cx: Context, function: Function, instructions: Iterable[Instruction]) -> None:
    strays = [each for each in instructions if not _marks_position(each)]
    if strays:
        function.broken = True
        first = strays[0]
        if first.block is None:
            message = f"{first.opname} comes before the first label of {function}"
            cx.report(MISPLACED, first, message)
        else:
            message = f"{first.opname} follows the terminator of block {first.block}, with no label"
            cx.report(BLOCK_END, first, message)
    for each in strays:
        cx.module.invalidate(each)


def _graphs(cx: Context, instructions: list[Instruction]) -> None:
    previous = instructions[0]
    faulty = False
    for inst in instructions[1:]:
        allowed = _GRAPH_PREDECESSORS.get(inst.opcode)
        if inst.is_non_semantic and previous.opcode == Op.GraphEndARM:
            continue
        if allowed is None:
            if not faulty:
                cx.report(GRAPH, inst, f"{inst.opname} cannot stand in or after a graph")
            if inst.function is None:
                cx.module.invalidate(inst)
            faulty = True
        elif inst.function is None:
            if previous.opcode not in allowed and not faulty:
                cx.report(GRAPH, inst, f"{inst.opname} cannot directly follow {previous.opname}")
            faulty = previous.opcode not in allowed
            previous = inst
    if previous.opcode not in _GRAPH_PREDECESSORS[Op.GraphARM] and not faulty:
        cx.report(GRAPH, previous, "the module ends inside a graph, with no OpGraphEndARM")


def _after(module: Module, inst: Instruction) -> Instruction | None:
    return module.instructions[inst.index] if inst.index < len(module.instructions) else None
