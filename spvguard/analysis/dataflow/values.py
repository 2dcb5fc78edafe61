"""Builds the value graph on demand, following variables and calls to their definitions."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.frames import CallTree, Frame, block_of
from spvguard.analysis.dataflow.memory import ANY, Memory, Path, Pointee, Write, scalars
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.regions import OUTSIDE
from spvguard.analysis.dataflow.uses import COPIES, REARRANGING, is_copy
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import Decoration, ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module

#: The steps allowed for each instruction of the module. All values after those are UNKNOWN.
_STEPS_PER_INSTRUCTION: Final = 60
_FREE_STEPS: Final = 200_000
#: `origins` gives up after this many merges.
_MOST_MERGES: Final = 200
#: As the index of an instruction: after all those of the block.
_END: Final = 1 << 40
#: As a block: the scalar is an instruction's result, not the content of a variable.
_RESULT: Final = -2

#: These have vector operands of their result's size, but mix the components.
_MIXING: Final = opcodes.named("VectorTimesMatrix MatrixTimesVector")
_MIXING_FUNCTIONS: Final = frozenset(["Normalize", "Cross", "Reflect", "Refract", "FaceForward"])
#: In these stages, other invocations can write an output too.
SHARED_OUTPUTS: Final = stages.MESH | stages.TASK | {ExecutionModel.TessellationControl}
_CHOICES: Final = (nodes.MERGE, nodes.CARRIED, nodes.EITHER, nodes.FINAL)

#: One scalar of a result, or of what a variable holds just before an instruction: the frame, the
#: result or variable, the path, the block (or _RESULT, or OUTSIDE on return), and an index.
_Query = tuple[Frame, Instruction, Path, int, int]


@final
class ValueGraph:
    """Get it as `module.fact(ValueGraph)`."""

    def __init__(self, module: Module) -> None:
        self._broken = module.broken
        self.calls = module.fact(CallTree)
        self.memory = module.fact(Memory)
        self._known: dict[_Query, Value] = {}
        self._constants: dict[tuple[Instruction, Path], Value] = {}
        self._steps = _STEPS_PER_INSTRUCTION * len(module.instructions) + _FREE_STEPS
        module.on_release.append(self._release)

    def _release(self) -> None:
        for value in self._known.values():
            value.release()
        self._known.clear()

    def operand(self, frame: Frame, user: Instruction, inst: Instruction, path: Path = ()) -> Value:
        """One scalar of `inst`, as the instruction `user` sees it."""
        value = self._find((frame, inst, path, _RESULT, 0))
        return value.seen_from(frame.loop_at(block_of(user))) if value.loop else value

    def operands(self, frame: Frame, user: Instruction, inst: Instruction) -> list[Value]:
        """All scalars of `inst`, as the instruction `user` sees them."""
        return [self.operand(frame, user, inst, path) for path in scalars(inst.type)]

    def before(
        self, frame: Frame, user: Instruction, variable: Instruction, path: Path = ()
    ) -> Value:
        """What a variable holds just before an instruction."""
        block = block_of(user)
        return self._find((frame, variable, path, block, user.index)).seen_from(
            frame.loop_at(block)
        )

    def on_return(self, frame: Frame, variable: Instruction, path: Path) -> Value:
        """What a variable holds when the function returns."""
        return self._find((frame, variable, path, OUTSIDE, 0)).seen_from(frame.outer_loop)

    def address(self, frame: Frame, user: Instruction, pointer: Instruction) -> list[Value]:
        """The indices from the variable to what a pointer points to, also those of callers."""
        loop = frame.loop_at(block_of(user))
        return [
            self._result(home, index, ()).seen_from(loop)
            for home, place in self._places(frame, pointer)
            for index in place.indices
        ]

    def variable(self, frame: Frame, pointer: Instruction) -> Instruction:
        """The variable behind a pointer, or else the instruction that makes the pointer."""
        return self._places(frame, pointer)[0][1].root

    def _places(self, frame: Frame, pointer: Instruction) -> list[tuple[Frame, Pointee]]:
        """The access chain that each function applies to a pointer, outermost caller first."""
        found = [(frame, self.memory.place(pointer))]
        while frame.caller and (argument := frame.argument(found[-1][1].root)):
            frame = frame.caller
            found.append((frame, self.memory.place(argument)))
            self._steps -= 1
            if self._steps < 0:
                break
        return found[::-1]

    def _result(self, frame: Frame, inst: Instruction, path: Path) -> Value:
        return self._find((frame, inst, path, _RESULT, 0))

    def _find(self, query: _Query) -> Value:
        """Each step yields a node, or an equivalent query."""
        known = self._known
        found: Value | _Query = known.get(query, query)
        asked = []
        while not isinstance(found, Value):
            asked.append(found)
            frame, inst, path, block, index = found
            self._steps -= 1
            if self._steps < self.memory.work:
                found = Value(nodes.UNKNOWN, frame, inst)
            elif block == _RESULT:
                found = self._follow_result(frame, inst, path)
            elif block == OUTSIDE:
                found = self._follow_returns(frame, inst, path)
            else:
                found = self._follow_variable(frame, inst, path, block, index)
            if not isinstance(found, Value):
                found = known.get(found, found)
        for visited in asked:
            known[visited] = found
        return found

    def _follow_result(self, frame: Frame, inst: Instruction, path: Path) -> Value | _Query:
        opcode = inst.opcode
        if opcode in opcodes.CONSTANTS:
            return self._constant(frame, inst, path)
        if opcode in opcodes.UNDEFINED:
            return Value(nodes.UNDEFINED, frame, inst, path)
        if opcode == Op.FunctionParameter and frame.caller and (argument := frame.argument(inst)):
            return frame.caller, argument, path, _RESULT, 0
        if inst.function is not frame.function or inst.block is None or inst in self._broken:
            return Value(nodes.UNKNOWN, frame, inst)
        block = inst.block.number
        if inst.decorations and is_marked_non_uniform(inst):
            # Rules about the decoration need to see it, so the copy keeps a node.
            return Value(nodes.OPERATION, frame, inst, path, frame.loop_at(block), self._inputs)
        if opcode == Op.Load:
            return self._follow_load(frame, inst, path, block)
        if opcode in REARRANGING:
            return self._follow_composite(frame, inst, path)
        if opcode == Op.Phi:
            return self._join(frame, inst, path, block)
        if opcode == Op.FunctionCall and (callee := self.calls.callee(frame, inst)):
            return callee, callee.function.inst, path, OUTSIDE, 0
        if opcode in (Op.FunctionCall, Op.Variable):
            return Value(nodes.UNKNOWN, frame, inst)
        return Value(nodes.OPERATION, frame, inst, path, frame.loop_at(block), self._inputs)

    def _constant(self, frame: Frame, inst: Instruction, path: Path) -> Value | _Query:
        if path and inst.opcode == Op.ConstantComposite and 0 <= path[0] < len(inst.refs):
            return frame, inst.refs[path[0]], path[1:], _RESULT, 0
        if (inst, path) not in self._constants:
            self._constants[inst, path] = Value(nodes.CONSTANT, frame, inst, path)
        return self._constants[inst, path]

    def _follow_load(
        self, frame: Frame, load: Instruction, path: Path, block: int
    ) -> Value | _Query:
        pointer = load.refs[0]
        if not _is_private(frame, pointer.type.storage):
            places = self._places(frame, pointer)
            path = (*[index for _, place in places for index in place.path], *path)
            read = Value(nodes.READ, frame, load, path, frame.loop_at(block), self._address)
            read.variable = places[0][1].root
            return read
        place = self.memory.place(pointer)
        if ANY in place.path:
            return Value(nodes.ELEMENT, frame, load, path, frame.loop_at(block), self._element)
        return frame, place.root, place.path + path, block, load.index

    def _address(self, read: Value) -> list[Value]:
        return [
            self._result(frame, index, ())
            for frame, place in self._places(read.frame, read.inst.refs[0])
            for index in (place.root, *place.indices)
            if index.block is not None or (index.function is not None and not index.type.is_pointer)
        ]

    def _element(self, element: Value) -> list[Value]:
        frame, load = element.frame, element.inst
        place = self.memory.place(load.refs[0])
        content = self._find(
            (frame, place.root, place.path + element.path, block_of(load), load.index)
        )
        return [content, *[self._result(frame, index, ()) for index in place.indices]]

    def _follow_composite(self, frame: Frame, inst: Instruction, path: Path) -> Value | _Query:
        opcode, parts = inst.opcode, inst.refs
        if opcode in COPIES:
            return frame, parts[0], path, _RESULT, 0
        if opcode == Op.CompositeExtract:
            return frame, parts[0], (*inst.literals(1), *path), _RESULT, 0
        depth = len(inst.operands) - 2 if opcode == Op.CompositeInsert else 1
        if not path or ANY in path[:depth]:
            loop = frame.loop_at(block_of(inst))
            return Value(nodes.EITHER, frame, inst, path, loop, self._parts)
        if opcode == Op.CompositeInsert:
            place = tuple(inst.literals(2))
            if path[: len(place)] == place:
                return frame, parts[0], path[len(place) :], _RESULT, 0
            return frame, parts[1], path, _RESULT, 0
        index = path[0]
        if opcode == Op.VectorShuffle:
            index = inst.literal(2 + index) if 0 <= index < len(inst.operands) - 2 else ANY
        if inst.type.is_vector:
            for part in parts:
                if 0 <= index < part.type.count:
                    return frame, part, (index,) if part.type.is_vector else (), _RESULT, 0
                index -= part.type.count
        elif 0 <= index < len(parts):
            return frame, parts[index], path[1:], _RESULT, 0
        return Value(nodes.UNKNOWN, frame, inst)

    def _parts(self, either: Value) -> list[Value]:
        frame, inst = either.frame, either.inst
        return [
            self._result(frame, operand, path)
            for operand in inst.refs
            for path in scalars(operand.type)
        ]

    def _inputs(self, operation: Value) -> list[Value]:
        frame, inst, path = operation.frame, operation.inst, operation.path
        # A copy is an OPERATION only where it is marked NonUniform.
        if is_copy(inst):
            if inst.opcode == Op.Load:
                copied = self._follow_load(frame, inst, path, block_of(inst))
            else:
                copied = self._follow_composite(frame, inst, path)
            return [copied if isinstance(copied, Value) else self._find(copied)]
        by_component = len(path) == 1 and inst.type.is_vector and _is_componentwise(inst)
        found = []
        for operand in inst.refs:
            type = operand.type
            if type.is_scalar:
                found.append(self._result(frame, operand, ()))
            elif by_component and type.is_vector and type.count == inst.type.count:
                found.append(self._result(frame, operand, path))
            else:
                found += [self._result(frame, operand, path) for path in scalars(type)]
        return found

    def _follow_variable(
        self, frame: Frame, root: Instruction, path: Path, block: int, index: int
    ) -> Value | _Query:
        writes = self.memory.writes_to(frame.function, frame.regions, root, path)
        last = writes.last_before(block, index)
        if isinstance(last, Write):
            return self._follow_write(frame, root, path, last)
        if last != OUTSIDE:
            if (last, 0) != (block, index):
                return frame, root, path, last, 0
            return self._join(frame, root, path, last)
        if (block, index) != (0, 0):
            return frame, root, path, 0, 0
        return self._follow_start(frame, root, path)

    def _follow_start(self, frame: Frame, root: Instruction, path: Path) -> Value | _Query:
        """A variable's value on entry to the function."""
        caller, call = frame.caller, frame.call
        if caller and root.function is None:
            return caller, root, path, block_of(call), call.index
        if caller and (argument := frame.argument(root)):
            place = self.memory.place(argument)
            return caller, place.root, place.path + path, block_of(call), call.index
        if root.opcode == Op.Variable and root.refs:
            return frame, root.refs[0], path, _RESULT, 0
        # An OpNop is a marker of `Memory.track`.
        is_variable = root.opcode in (Op.Variable, Op.Nop)
        return Value(nodes.UNDEFINED if is_variable else nodes.UNKNOWN, frame, root, path)

    def _follow_write(
        self, frame: Frame, root: Instruction, path: Path, write: Write
    ) -> Value | _Query:
        inst, depth = write.inst, len(write.path)
        is_certain = depth <= len(path) and write.path == path[:depth] and ANY not in write.path
        if root.opcode == Op.Nop and inst.opcode != Op.FunctionCall:
            key = frame, root, path, block_of(inst), -inst.index
            event = Value(nodes.EVENT, frame, inst, (), frame.loop_at(block_of(inst)))
            return self._known.setdefault(key, event)
        if inst.opcode == Op.Store:
            if is_certain:
                return frame, inst.refs[1], path[depth:], _RESULT, 0
            # The graph keeps one node for this, however many reads see it.
            key = frame, root, path, block_of(inst), -inst.index
            if key not in self._known:
                loop = frame.loop_at(block_of(inst))
                self._known[key] = Value(nodes.EITHER, frame, inst, path, loop, self._old_or_new)
                self._known[key].variable = root
            return self._known[key]
        if (
            inst.opcode == Op.FunctionCall
            and is_certain
            and (callee := self.calls.callee(frame, inst))
        ):
            names = self._names_in(callee, root)
            if len(names) == 1:
                return callee, names[0], path[depth:], OUTSIDE, 0
        if inst.opcode == Op.CopyMemory and is_certain:
            source = self.memory.place(inst.refs[1])
            if _is_private(frame, inst.refs[1].type.storage):
                return frame, source.root, source.path + path[depth:], block_of(inst), inst.index
        return Value(nodes.UNKNOWN, frame, inst)

    def _names_in(self, callee: Frame, root: Instruction) -> list[Instruction]:
        """The variable and its aliases among a callee's parameters."""
        passed = zip(callee.function.parameters, callee.call.refs[1:], strict=False)
        names = [
            parameter
            for parameter, argument in passed
            if argument.type.is_pointer and self.memory.place(argument).root is root
        ]
        if root.function is None and callee.function in self.memory.writes(root):
            names.append(root)
        return names

    def _old_or_new(self, either: Value) -> list[Value]:
        frame, store, path = either.frame, either.inst, either.path
        pointer, stored = store.ids(2)
        depth = len(self.memory.place(pointer).path)
        old = self._find((frame, either.variable, path, block_of(store), store.index))
        return [old, self._result(frame, stored, path[depth:])]

    def _follow_returns(self, frame: Frame, subject: Instruction, path: Path) -> Value | _Query:
        """`subject` is a variable, or the OpFunction for the value that it returns."""
        returns = frame.regions.returns
        if len(returns) == 1:
            return _leaving(frame, subject, path, returns[0])
        if not returns:
            return Value(nodes.UNKNOWN, frame, subject)
        merge = Value(nodes.MERGE, frame, subject, path, frame.outer_loop, self._incoming)
        merge.sources = returns
        return merge

    def _join(self, frame: Frame, subject: Instruction, path: Path, block: int) -> Value | _Query:
        """`subject` is an OpPhi, or a variable with several reaching definitions."""
        regions = frame.regions
        sources = regions.entries(block)
        kind, loop = nodes.MERGE, frame.loop_at(block)
        if block in regions.outer_loop:
            latch = regions.latch(block)
            if latch != OUTSIDE:
                if len(sources) != 1:
                    return Value(nodes.UNKNOWN, frame, subject)
                kind, sources = nodes.CARRIED, [sources[0], latch]
        elif block in regions.ended_loop:
            # The last iteration decides which of the breaks is taken.
            loop = frame.loops[regions.ended_loop[block]]
        if not sources:
            return Value(nodes.UNKNOWN, frame, subject)
        if len(sources) == 1 and subject.opcode != Op.Phi:
            return frame, subject, path, sources[0], _END
        merge = Value(kind, frame, subject, path, loop, self._incoming)
        merge.block, merge.sources = block, sources
        return merge

    def _incoming(self, merge: Value) -> list[Value]:
        frame, subject, path = merge.frame, merge.inst, merge.path
        if subject.opcode != Op.Phi:
            return [self._find(_leaving(frame, subject, path, source)) for source in merge.sources]
        parents = zip(subject.refs[1::2], subject.refs[::2], strict=False)
        by_block = {block_of(label): value for label, value in parents}
        return [
            self._result(frame, by_block.get(source, subject.type), path)
            for source in merge.sources
        ]


def _leaving(frame: Frame, subject: Instruction, path: Path, block: int) -> _Query:
    if subject.opcode != Op.Function:
        return frame, subject, path, block, _END
    returned = frame.regions.graph.terminators[block].refs
    return frame, returned[0] if returned else subject, path, _RESULT, 0


def _is_private(frame: Frame, storage: int) -> bool:
    """Whether no other invocation can write memory of this storage class."""
    if storage == StorageClass.Output:
        return frame.entry.model not in SHARED_OUTPUTS
    return storage in (StorageClass.Function, StorageClass.Private)


def _is_componentwise(inst: Instruction) -> bool:
    if isinstance(inst, ExtInst):
        return inst.spec.name not in _MIXING_FUNCTIONS
    return inst.opcode not in _MIXING and not inst.spec.name.startswith("OpImage")


def is_marked_non_uniform(inst: Instruction) -> bool:
    """Whether this is an integer with the NonUniform decoration, and not an OpPhi or a call."""
    is_plain = inst.type.component.is_int and inst.opcode not in (Op.Phi, Op.FunctionCall)
    return is_plain and inst.decoration(Decoration.NonUniform) is not None


def origins(value: Value) -> list[Value]:
    """The reaching definitions of a value, through phis; one UNKNOWN if there are too many."""
    if value.kind not in _CHOICES:
        return [value]
    found = [value]
    seen = {value}
    for node in found:
        if node.kind in _CHOICES:
            if len(found) > _MOST_MERGES:
                return [Value(nodes.UNKNOWN, value.frame, value.inst)]
            for operand in node.operands:
                if operand not in seen:
                    seen.add(operand)
                    found.append(operand)
    return [node for node in found if node.kind not in _CHOICES]
