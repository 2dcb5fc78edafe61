"""What a variable pointer, which is chosen at run time, may point to."""

from collections.abc import Iterable
from typing import Final

from spvguard.analysis import pointers
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.model import options
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_VARIABLE: Final = Topic(
    "variable pointers",
    why="A variable pointer carries only an address, without a matrix layout, an array length or a "
    "descriptor.",
    link=f"{SPIRV_SPEC}#_universal_validation_rules",
    fix="Choose between indices or loaded values instead of pointers.",
)

MATRIX: Final = _VARIABLE.rule(
    "pointer-variable-matrix",
    "A variable pointer cannot point to a matrix, into a matrix, or to a type that contains one.",
)
BLOCK_ARRAY: Final = _VARIABLE.rule(
    "pointer-variable-block-array",
    "A variable pointer cannot point to an array of blocks; the array must be indexed first.",
)
LENGTH: Final = _VARIABLE.rule(
    "pointer-variable-length", "OpArrayLength cannot take a variable pointer."
)
ONE_BUFFER: Final = _VARIABLE.rule(
    "pointer-variable-buffer",
    "With only VariablePointersStorageBuffer, OpSelect and OpPhi must choose between pointers into "
    "the same buffer.",
)

#: For each pointer, the pointers that can get their value from it.
_Flow = dict[Instruction, list[Instruction]]


@checks_capability(Capability.VariablePointersStorageBuffer)
def variable_pointers(cx: Context, module: Module) -> None:
    candidates = [
        inst
        for inst in module.instructions
        if pointers.is_logical(module, inst.type)
        and pointers.may_vary(module, inst.type.storage)
        and inst not in module.broken
    ]
    chosen = [inst for inst in candidates if inst.opcode in pointers.CHOOSERS]
    if not chosen or cx.allows(options.RELAX_LOGICAL_POINTER):
        return
    flow = _flow(module, candidates)
    for pointer in _spread(chosen, flow):
        _check_uses(cx, pointer)
    _check_targets(cx, candidates, chosen, flow)
    if not module.has(Capability.VariablePointers):
        _check_one_buffer(cx, candidates, chosen, flow)


def _flow(module: Module, candidates: list[Instruction]) -> _Flow:
    """The pointer dataflow graph. A function stands for its result, a variable for its contents."""
    edges: list[tuple[Instruction, Instruction]] = []
    for pointer in candidates:
        if base := pointers.base_of(module, pointer):
            edges.append((base, pointer))
        elif pointer.opcode in (Op.Select, Op.Phi):
            edges += [(operand, pointer) for operand in pointer.refs if operand.type.is_pointer]
        elif pointer.opcode == Op.FunctionCall:
            edges.append((pointer.refs[0], pointer))
        elif pointer.opcode == Op.Load:
            edges.append((pointers.root_of(module, pointer.refs[0]), pointer))
        for user in pointer.users:
            if user.opcode == Op.Store and user.refs[1] is pointer:
                edges.append((pointer, pointers.root_of(module, user.refs[0])))
            elif user.opcode == Op.ReturnValue and user.function is not None:
                edges.append((pointer, user.function.inst))
    for call in module.all(Op.FunctionCall):
        callee, *arguments = call.refs
        if callee.opcode == Op.Function and callee.function is not None:
            passed = zip(arguments, callee.function.parameters, strict=False)
            edges += [pair for pair in passed if pair[1].type.is_pointer]
    flow: _Flow = {}
    for source, receiver in edges:
        flow.setdefault(source, []).append(receiver)
    return flow


def _spread(origins: Iterable[Instruction], flow: _Flow) -> dict[Instruction, Instruction]:
    """Maps each node that is reachable from the origins to one origin that reaches it."""
    reached = {origin: origin for origin in origins}
    pending = list(reached)
    for source in pending:
        for receiver in flow.get(source, ()):
            if receiver not in reached:
                reached[receiver] = reached[source]
                pending.append(receiver)
    return reached


def _check_uses(cx: Context, pointer: Instruction) -> None:
    for user in pointer.users:
        if user.opcode in (Op.ArrayLength, Op.UntypedArrayLengthKHR):
            cx.report(LENGTH, user, f"{user.opname} cannot take the variable pointer {pointer}")
        elif user.opcode in (Op.Load, Op.Store) and pointer.type.opcode != Op.TypePointer:
            moved = user.type if user.opcode == Op.Load else user.refs[1].type
            if Op.TypeMatrix in moved.held_opcodes:
                message = f"{user.opname} accesses a matrix through the variable pointer {pointer}"
                cx.report(MATRIX, user, message)


def _check_targets(
    cx: Context, candidates: list[Instruction], chosen: list[Instruction], flow: _Flow
) -> None:
    chains = [candidate for candidate in candidates if candidate.opcode in opcodes.ACCESS_CHAINS]
    entering = [c for c in chains if any(type.is_matrix for type, _ in pointers.chain_steps(c))]
    in_matrices = _spread(entering, flow)
    arrays = [
        candidate
        for candidate in candidates
        if pointers.is_block_array(pointers.data_type(candidate))
    ]
    indexing = {chain for chain in chains if pointers.chain_start(chain)[1]}
    unindexed = {source: [r for r in flow[source] if r not in indexing] for source in flow}
    at_arrays = _spread(arrays, unindexed)
    reported = set()
    for pointer in chosen:
        if origin := at_arrays.get(pointer):
            rule, problem = BLOCK_ARRAY, "to an array of blocks"
        elif origin := in_matrices.get(pointer):
            rule, problem = MATRIX, "into a matrix"
        elif Op.TypeMatrix in pointer.type.pointee.held_opcodes:
            origin, rule, problem = pointer, MATRIX, "to a matrix, or to a type that contains one"
        else:
            continue
        if origin not in reported:
            reported.add(origin)
            notes = [] if origin is pointer else [(origin, f"it can be {origin}")]
            message = f"the variable pointer {pointer} points {problem}"
            cx.report(rule, pointer, message, related=notes)


def _check_one_buffer(
    cx: Context, candidates: list[Instruction], chosen: list[Instruction], flow: _Flow
) -> None:
    # A parameter, call or load may refer to a different buffer each time, which is allowed.
    unknown = (Op.FunctionParameter, Op.FunctionCall, Op.Load)
    direct = {source: [r for r in flow[source] if r.opcode not in unknown] for source in flow}
    buffers = _spread(
        [candidate for candidate in candidates if candidate.opcode in opcodes.VARIABLES], direct
    )
    for pointer in chosen:
        if pointer.opcode in (Op.Select, Op.Phi):
            found = list(
                dict.fromkeys([buffers[operand] for operand in pointer.refs if operand in buffers])
            )
            if len(found) > 1:
                message = f"{pointer.opname} chooses between the buffers {found[0]} and {found[1]}"
                cx.report(ONE_BUFFER, pointer, message, declare(Capability.VariablePointers))
