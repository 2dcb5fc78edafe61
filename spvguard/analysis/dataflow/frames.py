"""The call tree, with one frame for each calling context, and each frame's loops."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow.regions import OUTSIDE, Regions, regions_of
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import EntryPoint, Function, Instruction
from spvguard.spirv.module import Module

#: Inlining can grow a module exponentially. Calls beyond this much growth are not followed.
_GROWTH: Final = 8
_FREE_INSTRUCTIONS: Final = 30_000


@final
class Loop:
    __slots__ = ("depth", "frame", "header", "outer")

    def __init__(self, frame: Frame, header: int, outer: Loop | None) -> None:
        self.frame = frame
        self.header = header
        #: The loop around this one, in this function or in a caller.
        self.outer = outer
        self.depth: int = outer.depth + 1 if outer else 1


@final
class Frame:
    """A function in one calling context: a chain of calls from one entry point."""

    __slots__ = (
        "call", "callees", "caller", "depth", "entry", "first_call", "function", "loops",
        "outer_loop", "regions",
    )  # fmt: skip

    def __init__(
        self,
        entry: EntryPoint,
        function: Function,
        regions: Regions,
        caller: Frame | None,
        call: Instruction,
    ) -> None:
        self.entry = entry
        self.function = function
        self.regions = regions
        self.caller = caller
        #: The OpFunctionCall in `caller`, or else the OpEntryPoint.
        self.call = call
        self.depth: int = caller.depth + 1 if caller else 0
        #: The index of the call in the entry point's function that leads here.
        self.first_call: int = caller.first_call if caller and caller.caller else call.index
        #: Those that `CallTree.callee` has been asked for.
        self.callees: dict[Instruction, Frame | None] = {}
        self.outer_loop: Loop | None = caller.loop_at(block_of(call)) if caller else None
        self.loops: dict[int, Loop] = {}
        for header, outer in regions.outer_loop.items():
            self.loops[header] = Loop(self, header, self.loops.get(outer, self.outer_loop))

    def loop_at(self, block: int) -> Loop | None:
        """The innermost loop around a block, in this function or in a caller."""
        header = self.regions.loop[block]
        return self.outer_loop if header == OUTSIDE else self.loops[header]

    def argument(self, parameter: Instruction) -> Instruction | None:
        """What the caller passes for one of this function's parameters."""
        if self.caller:
            # The first id of a call is the function.
            passed = self.call.refs
            for position, declared in enumerate(self.function.parameters):
                if declared is parameter and position + 1 < len(passed):
                    return passed[position + 1]
        return None


@final
class CallTree:
    """Get it as `module.fact(CallTree)`. Most questions enter few calls, so frames are lazy."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._allowance = _GROWTH * len(module.instructions) + _FREE_INSTRUCTIONS
        self._frames: list[Frame] = []
        self._by_function: dict[Function, list[Frame]] = {}
        self._entered: dict[Function, list[Frame]] = {}
        self.roots: dict[EntryPoint, Frame] = {}
        for entry in module.entry_points:
            if root := self._add(entry, entry.function, None, entry.inst):
                self.roots[entry] = root
                self._entered.setdefault(entry.function, []).append(root)
        module.on_release.append(self._release)

    def _release(self) -> None:
        for frame in self._frames:
            frame.callees.clear()
            frame.loops.clear()

    def _add(
        self, entry: EntryPoint, function: Function, caller: Frame | None, call: Instruction
    ) -> Frame | None:
        if len(function.instructions) > self._allowance:
            return None
        regions = regions_of(self._module, function)
        if regions is None:
            return None
        self._allowance -= len(function.instructions)
        frame = Frame(entry, function, regions, caller, call)
        self._frames.append(frame)
        return frame

    def callee(self, frame: Frame, call: Instruction) -> Frame | None:
        """The frame that an OpFunctionCall enters; None if it is dead code or is not followed."""
        if call not in frame.callees:
            target = call.refs[0]
            is_live = frame.regions.live[block_of(call)] and call not in self._module.broken
            function = target.function if target.opcode == Op.Function and is_live else None
            frame.callees[call] = function and self._add(frame.entry, function, frame, call)
        return frame.callees[call]

    def running(self, inst: Instruction, entry: EntryPoint | None = None) -> list[Frame]:
        """The frames that hold an instruction: those of one entry point, or of all."""
        frames = self._frames_of(inst.function) if inst.function else []
        if not frames or inst.block is None or not frames[0].regions.live[inst.block.number]:
            return []
        return [frame for frame in frames if frame.entry is entry] if entry else frames

    def _frames_of(self, wanted: Function) -> list[Frame]:
        known = self._by_function
        if wanted in known:
            return known[wanted]
        pending = [wanted]
        while pending:
            function = pending[-1]
            calls = [user for user in function.inst.users if user.opcode == Op.FunctionCall]
            if function not in known:
                # It has no frames until its callers have theirs, which ends any recursion.
                known[function] = []
                pending += [
                    call.function for call in calls if call.function and call.function not in known
                ]
                continue
            pending.pop()
            if not known[function]:
                callees = [
                    self.callee(frame, call)
                    for call in calls
                    if call.function and call.refs[0] is function.inst
                    for frame in known[call.function]
                ]
                found = [callee for callee in callees if callee]
                # A finding names the first frame that has it, so the plainest comes first.
                found.sort(key=lambda frame: (frame.depth, frame.first_call))
                known[function] = self._entered.get(function, []) + found
        return known[wanted]


def block_of(inst: Instruction) -> int:
    """The number of an instruction's block; that of the first block for a parameter or a global."""
    return inst.block.number if inst.block else 0


def nest(loop: Loop | None) -> list[Loop]:
    """A loop and those around it, the outermost first."""
    found = []
    while loop is not None:
        found.append(loop)
        loop = loop.outer
    found.reverse()
    return found


def encloses(outer: Loop | None, inner: Loop | None) -> bool:
    """Whether `inner` is `outer` or lies in it. None stands for the code outside all loops."""
    if outer is None:
        return True
    while inner is not None and inner.depth > outer.depth:
        inner = inner.outer
    return inner is outer
