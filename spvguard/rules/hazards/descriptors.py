"""Arrays of descriptors whose index differs between the invocations of a subgroup."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.dataflow import variation
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts, tested
from spvguard.analysis.dataflow.evaluation import constants
from spvguard.analysis.dataflow.frames import CallTree, Frame
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.analysis.dataflow.uniformity import Uniformity, uniformity_of
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.dataflow.values import ValueGraph, is_marked_non_uniform
from spvguard.analysis.interface.descriptor_arrays import NON_UNIFORM, DynamicIndexing
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.engine.wording import Note, capability_name
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes, chain_notes, source_name
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_DESCRIPTORS: Final = hazard_topic(
    "Unless the operand is NonUniform, some GPUs, such as AMD's, use the first invocation's "
    "descriptor for the whole subgroup. Others get it right, so the fault is easy to miss.",
    "interfaces-resources-descset",
    "Mark the index where the resource is used: textures[nonuniformEXT(i)] in GLSL, and "
    "nonuniformEXT(sampler2D(...)) around a combination; textures[NonUniformResourceIndex(i)] in "
    "HLSL. The mark does not pass through a variable or an argument.",
)

UNMARKED: Final = _DESCRIPTORS.rule(
    "descriptor-nonuniform",
    "If a descriptor index differs within a subgroup, the image, sampler or pointer that an access "
    "takes is decorated NonUniform.",
    "10149",
    severity=WARNING,
)
UNMARKED_FLAT: Final = _DESCRIPTORS.rule(
    "descriptor-nonuniform-flat",
    "A descriptor index that comes from a flat input, a vertex attribute or an instance index "
    "needs NonUniform too, unless it is the same for the whole draw.",
    severity=WARNING,
)
UNMARKED_LOADED: Final = _DESCRIPTORS.rule(
    "descriptor-nonuniform-loaded",
    "A descriptor index that each invocation loads from another address needs NonUniform too, "
    "unless the data is the same everywhere.",
    severity=WARNING,
)
NO_CAPABILITY: Final = _DESCRIPTORS.rule(
    "descriptor-nonuniform-capability",
    "A descriptor index differs within a subgroup only if the module declares the non-uniform "
    "indexing capability for that kind of descriptor.",
    "10134",
    fix="Mark the index itself too, so that the compiler declares the capability: "
    "textures[nonuniformEXT(i)] in GLSL, textures[NonUniformResourceIndex(i)] in HLSL. In "
    "assembly, declare the capability. Then enable its feature.",
    severity=WARNING,
)

#: glslang leaves the capability out for `nonuniformEXT(sampler2D(t[i], s))`.
_MARK_THE_INDEX: Final = (
    "mark the index itself too, as in textures[nonuniformEXT(i)] (GLSL) or "
    "textures[NonUniformResourceIndex(i)] (HLSL)"
)
_BY_LEVEL: Final = {
    variation.VARYING: UNMARKED,
    variation.FLAT: UNMARKED_FLAT,
    variation.LOADED: UNMARKED_LOADED,
}
_BY_CAPABILITY: Final[dict[int, Rule]] = {
    Capability.UniformBufferArrayNonUniformIndexing: NO_CAPABILITY,
    Capability.SampledImageArrayNonUniformIndexing: NO_CAPABILITY.tagged("10135"),
    Capability.StorageBufferArrayNonUniformIndexing: NO_CAPABILITY.tagged("10136"),
    Capability.StorageImageArrayNonUniformIndexing: NO_CAPABILITY.tagged("10137"),
    Capability.InputAttachmentArrayNonUniformIndexing: NO_CAPABILITY.tagged("10138"),
    Capability.UniformTexelBufferArrayNonUniformIndexing: NO_CAPABILITY.tagged("10139"),
    Capability.StorageTexelBufferArrayNonUniformIndexing: NO_CAPABILITY.tagged("10140"),
}
_DERIVING: Final = CHAINS | opcodes.named("CopyObject SampledImage Image ImageTexelPointer")
#: The outcome of each test that shows its operands to be equal.
_EQUALITIES: Final = {Op.IEqual: True, Op.INotEqual: False, Op.GroupNonUniformAllEqual: True}
_ACCESSING: Final = ("OpLoad", "OpStore", "OpCopyMemory", "OpAtomic", "OpImage", "OpCooperative")


class _Use(NamedTuple):
    frame: Frame
    access: Instruction
    #: The image, sampled image or pointer that the access takes.
    operand: Instruction
    #: The last instruction on the way to the operand that is decorated NonUniform.
    marked: Instruction | None


def check(cx: Context, selections: list[DynamicIndexing]) -> None:
    if not should_check(cx, *_BY_LEVEL.values(), NO_CAPABILITY):
        return
    for selection in selections:
        if selection.chain.opcode in CHAINS:
            _check_selection(
                cx, selection.variable, selection.chain, NON_UNIFORM[selection.capability]
            )


def _check_selection(
    cx: Context, variable: Instruction, chain: Instruction, capability: int
) -> None:
    module = cx.module
    graph = module.fact(ValueGraph)
    needs_mark = not module.has(Capability.DescriptorHeapEXT)
    for frame in graph.calls.running(chain):
        uses = _uses(graph.calls, frame, chain)
        unmarked = [use for use in uses if use.marked is not use.operand and needs_mark]
        if not uses or (not unmarked and module.has(capability)):
            continue
        use = (unmarked or uses)[0]
        index = graph.operand(frame, chain, chain.refs[1])
        uniformity = uniformity_of(module, frame.entry, variation.SUBGROUP)
        level = uniformity.level(index)
        if not level or _is_dead_or_scalarized(module, uniformity, use, index):
            continue
        steps = uniformity.chain(index)
        marks = [step.inst for step in steps if is_marked_non_uniform(step.inst)]
        mark = use.marked or (marks[-1] if marks else None)
        rule = _BY_LEVEL[variation.VARYING if mark else level]
        start = f"the index into {variable} depends on {source_name(steps)}"
        notes = chain_notes(steps)
        if unmarked and cx.wants(rule):
            _report_unmarked(cx, rule, use, start, notes, mark)
            return
        if not unmarked and rule is UNMARKED:
            message = f"{start}, which needs the {capability_name(capability)} capability"
            help = f"{_MARK_THE_INDEX}; in assembly, {declare(capability)}"
            cx.report(_BY_CAPABILITY[capability], use.access, message, help, notes)
            return


def _report_unmarked(
    cx: Context, rule: Rule, use: _Use, start: str, notes: list[Note], mark: Instruction | None
) -> None:
    noun = "pointer" if use.operand.type.is_pointer else "image"
    if use.operand.type.opcode == Op.TypeSampledImage:
        noun = "sampled image"
    message = f"{start}, but the {noun} that {use.access.opname} takes is not NonUniform"
    if mark:
        notes.append((mark, "this is NonUniform, but the decoration is lost after it"))
    cx.report(
        rule, use.access, message, related=notes + call_notes(use.frame), entry=use.frame.entry
    )


def _uses(calls: CallTree, frame: Frame, chain: Instruction) -> list[_Use]:
    """The accesses through the descriptor that an access chain selects."""
    found = []
    pending: list[tuple[Frame, Instruction, Instruction | None]] = [(frame, chain, None)]
    seen = {(frame, chain)}
    for home, value, earlier in pending:
        # spirv-opt splits the load of a struct into chains that extend the marked pointer.
        extends_marked = value.opcode in CHAINS and value.refs[0] is earlier
        marked = value if extends_marked or value.decoration(Decoration.NonUniform) else earlier
        for user in value.users:
            derived = []
            if user.block is None:
                continue
            if user.opcode in _DERIVING or user.type.opcode in opcodes.HANDLES:
                derived = [(home, user)]
            elif user.opcode == Op.FunctionCall and (callee := calls.callee(home, user)):
                parameters = callee.function.parameters
                derived = [
                    (callee, parameter)
                    for parameter in parameters
                    if callee.argument(parameter) is value
                ]
            elif user.spec.name.startswith(_ACCESSING) and value.type.opcode != Op.TypeSampler:
                found.append(_Use(home, user, value, marked))
            pending += [(*step, marked) for step in derived if step not in seen]
            seen.update(derived)
    return found


def _is_dead_or_scalarized(module: Module, uniformity: Uniformity, use: _Use, index: Value) -> bool:
    """Whether no specialization runs the access, or it runs only for a uniform index."""
    if module.fact(constants).never_runs(use.frame, use.access):
        return True
    steps = {signature(link) for link in uniformity.chain(index)}
    for conjunct in conjuncts(module.fact(Conditions).runs(use.frame, use.access)):
        test, outcome = tested(conjunct)
        if _EQUALITIES.get(test.inst.opcode) == outcome:
            varying = [operand for operand in test.operands if uniformity.level(operand)]
            if len(varying) == 1 and signature(varying[0]) in steps:
                return True
    return False
