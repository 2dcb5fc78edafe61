"""The loads that may precede a variable's first store, found without the value graph.

A definite-assignment analysis, with a bit for each scalar.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Final, final

from spvguard.analysis.dataflow.uses import CHAINS, OWN_STORAGE, loads_of, parameters_for
from spvguard.analysis.flow.control_flow import Graph, graph_of
from spvguard.analysis.flow.dominance import Dominators
from spvguard.analysis.flow.repeated_tests import RepeatedTests
from spvguard.analysis.types.scalar_bits import MOST_BITS, ScalarBits, part_type
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Block, Function, Instruction
from spvguard.spirv.module import Module

#: The pass is skipped where the bits of all blocks together would be more than this.
_MOST_BITS_IN_ALL: Final = 1 << 30

#: A result, and a bit for each of its scalars that may be undefined: see `ScalarBits`.
Unset = tuple[Instruction, int]
ALL_SCALARS: Final = -1

#: An instruction's index, the bits that it reads, the bits that it writes, the loads that
#: count as early if a bit that it reads is unwritten, and whether they load exactly those bits.
_Event = tuple[int, int, int, list[Instruction], bool]
#: A block, the bits that may be unwritten there, a load of them, and its undefined scalars.
_Early = tuple[int, int, Instruction, int]


@final
class _Use:
    __slots__ = ("covered", "is_dynamic", "pointer", "touched", "user")

    def __init__(
        self, user: Instruction, pointer: Instruction, touched: int, covered: int, is_dynamic: bool
    ) -> None:
        self.user = user
        #: The variable, or an access chain into it.
        self.pointer = pointer
        #: The bits that the pointer points into, and those that it points to in full.
        self.touched = touched
        self.covered = covered
        #: Whether one of its indices is not a constant.
        self.is_dynamic = is_dynamic


def early_loads(module: Module) -> list[Unset]:
    found: list[Unset] = []
    by_function: dict[Function, list[Instruction]] = {}
    for variable in module.by_opcode.get(Op.Variable, ()):
        users = variable.users
        if users and users[0].opcode == Op.Store and variable.function:
            # Most variables are stored first, in the entry block or the only one that uses them.
            block = users[0].block
            if block and (not block.number or block is (users[-1].block or users[-2].block)):
                continue
        if variable.refs or variable.type.storage not in OWN_STORAGE:
            continue
        if _is_stored_first(module, variable) or not (loads := loads_of(variable)):
            continue
        home = variable.function or _only_function(variable)
        if home is None:
            found += [(load, ALL_SCALARS) for load in loads]
        else:
            by_function.setdefault(home, []).append(variable)
    for function, variables in by_function.items():
        if graph := graph_of(module, function):
            found += _early_in(module.fact(ScalarBits), graph, variables)
    return found


def _is_stored_first(module: Module, variable: Instruction) -> bool:
    """Whether the first uses store the whole variable, and dominate all other uses."""
    home: Block | None = None
    previous: Block | None = None
    tree: Dominators | None = None
    for user in variable.users:
        block = user.block
        if (
            block is None
            or block is previous
            or (user.opcode == Op.ExtInst and user.is_non_semantic)
        ):
            continue
        previous = block
        if home is None:
            if user.opcode != Op.Store and not _is_filled_in(block, variable):
                return False
            if not block.number and variable.function:
                return True
            home = block
            continue
        if tree is None and (graph := graph_of(module, home.function)):
            tree = graph.structural_dominators
        if block.function is not home.function:
            return False
        if tree is None or not tree.dominates(home.number, block.number):
            return False
    return True


def _is_filled_in(block: Block, variable: Instruction) -> bool:
    """Whether its first uses store each member or component in turn, as a constructor does."""
    type, users = variable.type.pointee, variable.users
    count = type.count if type.is_vector else len(type.members)
    if not 0 < count < len(users):
        return False
    for position in range(count):
        chain = users[position]
        if chain.opcode != Op.AccessChain or len(chain.refs) != 2 or len(chain.users) != 1:
            return False
        store, following = chain.users[0], users[position + 1]
        if store.opcode != Op.Store or store.block is not block or store.refs[0] is not chain:
            return False
        if chain.refs[1].value != position or (following.block and following.index < store.index):
            return False
    return True


def _only_function(variable: Instruction) -> Function | None:
    functions = {user.function for user in variable.users if user.block is not None}
    return functions.pop() if len(functions) == 1 else None


def _early_in(bits: ScalarBits, graph: Graph, variables: list[Instruction]) -> list[Unset]:
    if len(variables) * len(graph.blocks) * MOST_BITS > _MOST_BITS_IN_ALL:
        return [(load, ALL_SCALARS) for variable in variables for load in loads_of(variable)]
    events: dict[int, list[_Event]] = {}
    first_bit = 0
    for variable in variables:
        first_bit += _add_events(bits, events, variable, first_bit)
    early: list[_Early] = []
    written_in: dict[int, int] = {}
    # A back edge adds nothing that is written on every path, so it can be left out.
    written_after = [-1] * len(graph.blocks)
    for block in graph.structural_dominators.order:
        written = -1 if block else 0
        for source in graph.predecessors[block]:
            written &= written_after[source]
        if block in events:
            own = 0
            for _, reads, writes, loads, is_exact in sorted(events[block], key=_index):
                if unwritten := reads & ~written:
                    unset = unwritten // (reads & -reads) if is_exact else ALL_SCALARS
                    early += [(block, unwritten, load, unset) for load in loads]
                written |= writes
                own |= writes
            written_in[block] = own
        written_after[block] = written
    return _unguarded(RepeatedTests(graph, written_in, written_after), early) if early else []


def _unguarded(tests: RepeatedTests, early: list[_Early]) -> list[Unset]:
    """Leaves out the loads that run only if the same condition has led to a store."""
    found: list[Unset] = []
    guarded: set[tuple[int, int]] = set()
    # One such load takes a variable to the value graph, so its others need no search.
    doubtful = 0
    for block, unwritten, load, unset in early:
        if (block, unwritten) in guarded:
            continue
        if not unwritten & doubtful and tests.are_written_before(block, unwritten):
            guarded.add((block, unwritten))
        else:
            doubtful |= unwritten
            found.append((load, unset))
    return found


def _index(event: _Event) -> int:
    return event[0]


def _add_events(
    bits: ScalarBits, events: dict[int, list[_Event]], variable: Instruction, first_bit: int
) -> int:
    """Adds the variable's events by block, and returns the number of bits that it takes."""
    uses = _uses(bits, variable, first_bit)
    # Which elements a run-time index reaches is unknown, so any earlier write may have been to it.
    writes = [use for use in uses if use.user.opcode != Op.Load]
    first_write = min([write.user.index for write in writes], default=None)
    first_fill = min([write.user.index for write in writes if write.is_dynamic], default=None)
    kept = _partial_stores(variable, uses) if variable.type.pointee.is_vector else {}
    for use in uses:
        user, touched, covered = use.user, use.touched, use.covered
        event: _Event = (user.index, 0, covered & ~(kept.get(user, 0) << first_bit), [], False)
        if user.opcode == Op.Load:
            limit = first_write if use.is_dynamic else first_fill
            if user in kept or (limit is not None and limit < user.index):
                continue
            event = (user.index, touched, 0, [user], touched == covered)
        elif user.opcode == Op.FunctionCall:
            unwritten = [
                parameter
                for parameter in parameters_for(user, use.pointer)
                if not _is_written_first(parameter)
            ]
            loads = [load for parameter in unwritten for load in loads_of(parameter)]
            event = (user.index, touched, 0 if unwritten else covered, loads, False)
        if user.block is not None:
            events.setdefault(user.block.number, []).append(event)
    return bits.count(variable.type.pointee)


def _is_written_first(parameter: Instruction) -> bool:
    for user in parameter.users:
        if user.block and not user.is_non_semantic:
            return user.opcode == Op.Store and user.block.number == 0
    return False


def _uses(bits: ScalarBits, variable: Instruction, first_bit: int) -> list[_Use]:
    whole = bits.all_of(variable.type.pointee) << first_bit
    found = []
    pointers = [_Use(variable, variable, whole, whole, False)]
    for base in pointers:
        pointer = base.user
        for user in pointer.users:
            if user.opcode in CHAINS and user.index > pointer.index:
                pointers.append(_narrowed(bits, base, user))
            elif user.block is not None and not user.is_non_semantic:
                found.append(_Use(user, pointer, base.touched, base.covered, base.is_dynamic))
    return found


def _narrowed(bits: ScalarBits, base: _Use, chain: Instruction) -> _Use:
    use = _Use(chain, base.user, base.touched, base.covered, base.is_dynamic)
    type = base.user.type.pointee
    for operand in chain.refs[1:]:
        index = operand.value
        start = bits.start(type, index) if use.covered and isinstance(index, int) else -1
        if start >= 0 and isinstance(index, int):
            type, lowest_bit = part_type(type, index), use.covered & -use.covered
            use.touched = use.covered = bits.all_of(type) * lowest_bit << start
        else:
            use.covered, use.is_dynamic = 0, use.is_dynamic or index is None
    return use


def _partial_stores(vector: Instruction, uses: list[_Use]) -> dict[Instruction, int]:
    """For `v.xy = ...`, compilers load all of `v`, replace some components, and store all of it.

    Gives such loads and stores, each with a bit for the components that are only stored back.
    """
    found = {}
    for use, following in pairwise(sorted(uses, key=lambda use: use.user.index)):
        load, store = use.user, following.user
        is_pair = load.opcode == Op.Load and store.opcode == Op.Store and load.block is store.block
        is_whole = use.pointer is vector and following.pointer is vector
        if is_pair and is_whole and (kept := _kept_components(load, store)):
            found[load] = found[store] = kept
    return found


def _kept_components(load: Instruction, store: Instruction) -> int:
    """The components that reach the store in their own place; 0 if the load has any other use."""
    value, count = load, load.type.count
    kept = (1 << count) - 1
    while len(value.users) == 1 and value.index < value.users[0].index:
        user = value.users[0]
        if user is store:
            return 0 if value is load else kept
        if user.opcode == Op.CompositeInsert and user.refs[1] is value:
            kept &= ~(1 << user.literal(2))
        elif user.opcode == Op.VectorShuffle and user.refs[0] is value and user.type is load.type:
            for n, pick in enumerate(user.literals(2)):
                if pick >= count:
                    kept &= ~(1 << n)
                elif pick != n:
                    return 0
        else:
            break
        value = user
    return 0
