"""SSA form: definitions must dominate their uses, and OpPhi must match its block's predecessors."""

from typing import Final

from spvguard.analysis.flow.control_flow import Graph, graph_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_function
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.model.options import BEFORE_HLSL_LEGALIZATION
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import AddressingModel, Capability, Op
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Block, Function, Module

_SSA: Final = Topic(
    "ssa",
    why="Compilers take it for granted that a value is computed on every path to its uses.",
    link=f"{SPIRV_SPEC}#_universal_validation_rules",
)

DOMINANCE: Final = _SSA.rule(
    "ssa-dominance",
    "The definition of a value must dominate every use. For OpPhi, it must dominate the parent "
    "block that the value is paired with.",
)
OTHER_FUNCTION: Final = _SSA.rule(
    "ssa-other-function", "An id that is defined in a function can be used only in that function."
)
BLOCK_ORDER: Final = _SSA.rule("ssa-block-order", "A block must appear after all its dominators.")
VARIABLE_POSITION: Final = _SSA.rule(
    "ssa-variable-position", "The variables of a function must be at the start of its entry block."
)
PHI_POSITION: Final = _SSA.rule(
    "ssa-phi-position", "OpPhi must be at the start of its block, and cannot be in the entry block."
)
PHI_PARENTS: Final = _SSA.rule(
    "ssa-phi-parents", "OpPhi must have exactly one value for each predecessor of its block."
)
PHI_VALUE: Final = _SSA.rule("ssa-phi-value", "Each value of OpPhi must have the result type.")
PHI_TYPE: Final = _SSA.rule(
    "ssa-phi-type",
    "The result of OpPhi cannot be void, an image or a sampler. It can be a logical pointer only "
    "with a variable pointers capability.",
    fix="Use the resource inside each branch, instead of choosing it there and using it after. "
    "For HLSL, run the compiler's legalization passes.",
)

_FEW_PARENTS: Final = 8
#: These predate the non-semantic sets, and may be mixed in among variables and OpPhi.
_OLD_DEBUG_SETS: Final = ("DebugInfo", "OpenCL.DebugInfo.100")


@checks_function
def uses(cx: Context, function: Function) -> None:
    if len(function.blocks) == 1 == len(cx.module.functions):
        return
    for parameter in function.parameters:
        for user in parameter.users:
            if user.function is not function and user.function is not None:
                _foreign_use(cx, parameter, user)
    for block in function.blocks:
        for user in block.label.users:
            # Branches and OpPhi have their own rules for labels.
            if isinstance(user, ExtInst) and user.function not in (function, None):
                _foreign_use(cx, block.label, user)
        # The entry block dominates its whole function.
        safe = None if block.number else function
        for inst in block.instructions:
            if inst is block.label:
                continue
            for user in inst.users:
                if user.block is block or user.function is safe or user.block is None:
                    continue
                if user.opcode != Op.Phi:
                    _distant_use(cx, inst, block, user, user.block)


def _distant_use(
    cx: Context, inst: Instruction, home: Block, user: Instruction, block: Block
) -> None:
    graph = graph_of(cx.module, block.function)
    if graph is None:
        return
    if block.function is not home.function:
        if graph.dominators.reaches(block.number):
            _foreign_use(cx, inst, user)
    elif not graph.is_available(home.number, block.number):
        message = f"{user.opname} uses {inst}, but its definition does not dominate block {block}"
        cx.report(DOMINANCE, user, message, related=defined_here(inst, block.label))


def _foreign_use(cx: Context, inst: Instruction, user: Instruction) -> None:
    message = f"{user.opname} in {user.function} uses {inst}, which belongs to {inst.function}"
    notes = defined_here(inst)
    if inst.function:
        notes.append((inst.function.inst, "in this function"))
    cx.report(OTHER_FUNCTION, user, message, related=notes)


@checks_function
def block_order(cx: Context, function: Function) -> None:
    graph = graph_of(cx.module, function) if len(function.blocks) > 2 else None
    if graph is None or _is_laid_out_forwards(graph):
        return
    immediate = graph.dominators.immediate
    for block in graph.blocks:
        above = immediate[block.number]
        if above > block.number:
            dominator = graph.blocks[above]
            message = f"block {block} appears before its dominator {dominator}"
            cx.report(BLOCK_ORDER, block.label, message, related=defined_here(dominator.label))


def _is_laid_out_forwards(graph: Graph) -> bool:
    """A fast path without dominators: whether forward edges alone reach all reachable blocks."""
    reached = [False] * len(graph.blocks)
    reached[0] = True
    for block, successors in enumerate(graph.successors):
        if reached[block]:
            for target in successors:
                if target < block and not reached[target]:
                    return False
                reached[target] = True
    return True


def _preceding(module: Module, inst: Instruction) -> Instruction:
    """The previous instruction in the block, skipping debug information."""
    while True:
        inst = module.instructions[inst.index - 2]
        is_debug = isinstance(inst, ExtInst) and inst.family in _OLD_DEBUG_SETS
        if not is_debug and inst.opcode not in (Op.Line, Op.NoLine):
            return inst


@checks(*opcodes.VARIABLES)
def variable_position(cx: Context, inst: Instruction) -> None:
    block = inst.block
    if block is None or block.function in cx.broken:
        return
    if cx.module.instructions[inst.index - 2].opcode == inst.opcode:
        return
    before = _preceding(cx.module, inst)
    if before.opcode not in opcodes.VARIABLES and (block.number or before is not block.label):
        place = f"is in block {block}" if block.number else f"follows {before.opname}"
        message = f"the variable {inst} {place}, but must be at the start of {block.function}"
        cx.report(VARIABLE_POSITION, inst, message)


@checks(Op.Phi)
def phi(cx: Context, inst: Instruction) -> None:
    if not inst.type.count:
        _phi_type(cx, inst)
    for position in range(0, len(inst.refs), 2):
        value = inst.refs[position]
        if value.type is not inst.type:
            found = value.type if value.type.id else f"an {value.opname}"
            message = f"{value} is {found}, but the result of OpPhi is {inst.type}"
            cx.report(PHI_VALUE, inst, message, related=defined_here(value))
            break
    block = inst.block
    if block is None or block.function in cx.broken:
        return
    before = _preceding(cx.module, inst)
    if block.number == 0:
        cx.report(PHI_POSITION, inst, "OpPhi is in the entry block, which has no predecessors")
    elif before.opcode not in (Op.Phi, Op.Label):
        cx.report(
            PHI_POSITION,
            inst,
            f"OpPhi follows {before.opname}, but must be at the start of its block",
        )
    elif (graph := graph_of(cx.module, block.function)) and _phi_parents(cx, inst, graph, block):
        _phi_dominance(cx, inst, graph, block)


def _phi_type(cx: Context, inst: Instruction) -> None:
    module, type = cx.module, inst.type
    help = ""
    if type.is_pointer:
        if module.addressing_model != AddressingModel.Logical:
            return
        if module.has(Capability.VariablePointersStorageBuffer):
            return
        help = declare(Capability.VariablePointers, Capability.VariablePointersStorageBuffer)
    elif type.opcode in opcodes.HANDLES:
        if type.opcode != Op.TypeSampledImage and not module.has(Capability.Shader):
            return
        if module.has(Capability.BindlessTextureNV) or cx.allows(BEFORE_HLSL_LEGALIZATION):
            return
    elif type.opcode != Op.TypeVoid:
        return
    cx.report(PHI_TYPE, inst, f"OpPhi cannot choose between values of type {type}", help=help)


def _phi_parents(cx: Context, inst: Instruction, graph: Graph, block: Block) -> bool:
    if _lists_each_once(inst, graph, graph.predecessors[block.number]):
        return True
    parents = inst.refs[1::2]
    missing = {graph.blocks[source].label for source in graph.predecessors[block.number]}
    for position, parent in enumerate(parents):
        if parent not in missing:
            is_repeated = parent in parents[:position]
            fault = " twice" if is_repeated else f", which is not a predecessor of {block}"
            cx.report(PHI_PARENTS, inst, f"OpPhi lists the parent {parent}{fault}")
            return False
        missing.remove(parent)
    if missing:
        first = min(missing, key=lambda label: label.index)
        message = f"OpPhi has no value for {first}, a predecessor of {block}"
        cx.report(PHI_PARENTS, inst, message, related=defined_here(first))
    return not missing


def _lists_each_once(phi: Instruction, graph: Graph, sources: list[int]) -> bool:
    """A fast path for parents that are few, or in the order of the blocks."""
    refs = phi.refs
    if len(refs) != 2 * len(sources):
        return False
    for position, source in enumerate(sources):
        label = graph.blocks[source].label
        if refs[2 * position + 1] is label:
            continue
        if len(sources) > _FEW_PARENTS:
            return False
        for other in range(1, len(refs), 2):
            if refs[other] is label:
                break
        else:
            return False
    return True


def _phi_dominance(cx: Context, inst: Instruction, graph: Graph, block: Block) -> None:
    refs = inst.refs
    for position in range(1, len(refs), 2):
        value, parent = refs[position - 1], refs[position].block
        home = value.block
        if home is None or parent is None or home is parent or value is home.label:
            continue
        source = parent.number
        if home.function is not block.function:
            if graph.dominators.reaches(source):
                _foreign_use(cx, value, inst)
        elif not graph.is_available(home.number, source):
            message = (
                f"OpPhi takes {value} from {parent}, but its definition does not dominate that "
                "block"
            )
            cx.report(DOMINANCE, inst, message, related=defined_here(value))
