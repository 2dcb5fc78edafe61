"""The arguments that describe a ray, where they are constant."""

import math
from collections.abc import Iterator
from typing import Final, NamedTuple

from spvguard.analysis.constants.folding import constant_value
from spvguard.analysis.dataflow.lanes import Lane, unsigned
from spvguard.analysis.flow.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_capability
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.model.diagnostic import WARNING
from spvguard.rules.shared.remedies import declare
from spvguard.rules.shared.soundness import is_sound
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, Op, RayFlags
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_ARGUMENTS: Final = Topic(
    "ray arguments",
    why="Traversal hardware does not check a ray. A meaningless one gives other hits on each "
    "device, or never finishes.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
    fix="Correct the argument of the call.",
)

MICROMAP_FLAG: Final = _ARGUMENTS.rule(
    "ray-micromap-flag",
    "The ray flag that forces two-state opacity micromaps needs the micromap capability.",
    vuid="11542",
    fix="Enable the opacity micromap extension in the shader, or drop the flag.",
)
HIT_KIND: Final = _ARGUMENTS.rule(
    "ray-hit-kind",
    "An intersection shader reports a hit kind from 0 to 127; higher ones belong to the driver.",
    vuid="06998",
)
HIT_DISTANCE: Final = _ARGUMENTS.rule(
    "ray-hit-distance",
    "A hit that a ray query is given lies between Tmin and Tmax, so never below zero.",
    vuid="06353",
)


def _rules(id: str, explanation: str, vuids: str) -> list[Rule | None]:
    """One rule for each group of `_TRACERS`; a dash means that Vulkan has no VUID for it."""
    numbers = vuids.split()
    return [
        None if number == "-" else _ARGUMENTS.rule(id, explanation, number) for number in numbers
    ]


INFINITE: Final = _rules(
    "ray-infinite", "The origin and direction of a ray are finite.", "06348 06355 06361 07705 11878"
)
NEGATIVE: Final = _rules(
    "ray-negative-distance", "Tmin and Tmax are zero or more.", "06349 06356 06362 07706 11879"
)
REVERSED: Final = _rules(
    "ray-reversed-interval", "Tmin is at most Tmax.", "06350 06357 06363 07707 11880"
)
NOT_A_NUMBER: Final = _rules(
    "ray-nan", "No number that describes a ray is a NaN.", "06351 06358 06364 07708 11881"
)
TIME: Final = _rules("ray-time", "The time of a ray is from 0 to 1.", "- - 06366 07710 11882")
SKIPS_ALL: Final = _rules(
    "ray-geometry-flags",
    "A ray may skip triangles or boxes, but not both.",
    "06889 06552 - 07712 11883",
)
TRIANGLE_FLAGS: Final = _rules(
    "ray-triangle-flags",
    "A ray has at most one of the flags that skip triangles or cull one of their faces.",
    "06890 06892 - 07713 11884",
)
# A warning for queries, because DXC joins the flags of a query's type to those of the call, and
# lets the two conflict.
_ONE_OPACITY: Final = "A ray has at most one of the flags that force opacity or cull by it."
OPACITY_FLAGS: Final[list[Rule | None]] = [
    _ARGUMENTS.rule("ray-opacity-flags", _ONE_OPACITY, "06891", severity=WARNING),
    *_rules("ray-opacity-flags", _ONE_OPACITY, "06893 - 07714 11885"),
]

_EXCLUSIVE_FLAGS: Final = {
    RayFlags.SkipTrianglesKHR | RayFlags.SkipAABBsKHR: SKIPS_ALL,
    RayFlags.SkipTrianglesKHR
    | RayFlags.CullBackFacingTrianglesKHR
    | RayFlags.CullFrontFacingTrianglesKHR: TRIANGLE_FLAGS,
    RayFlags.OpaqueKHR
    | RayFlags.NoOpaqueKHR
    | RayFlags.CullOpaqueKHR
    | RayFlags.CullNoOpaqueKHR: OPACITY_FLAGS,
}


class _Tracer(NamedTuple):
    #: Which VUID of each rule applies.
    group: int
    #: Positions of operands. Tmin, the direction, Tmax and any time follow the origin.
    flags: int
    origin: int
    has_time: bool = False


_TRACERS: Final = {
    Op.RayQueryInitializeKHR: _Tracer(0, flags=2, origin=4),
    Op.TraceRayKHR: _Tracer(1, flags=1, origin=6),
    Op.TraceRayMotionNV: _Tracer(2, flags=1, origin=6, has_time=True),
    Op.HitObjectTraceRayNV: _Tracer(3, flags=2, origin=7),
    Op.HitObjectTraceRayMotionNV: _Tracer(3, flags=2, origin=7, has_time=True),
    Op.HitObjectTraceRayEXT: _Tracer(4, flags=2, origin=7),
    Op.HitObjectTraceRayMotionEXT: _Tracer(4, flags=2, origin=7, has_time=True),
    Op.HitObjectTraceReorderExecuteEXT: _Tracer(4, flags=2, origin=7),
    Op.HitObjectTraceMotionReorderExecuteEXT: _Tracer(4, flags=2, origin=7, has_time=True),
}

_RECORDED_MISSES: Final = (Op.HitObjectRecordMissEXT, Op.HitObjectRecordMissMotionEXT)
#: SPIR-V itself demands the micromap capability for these, and Vulkan for all tracers that run.
_KHR_TRACERS: Final = (Op.TraceRayKHR, Op.RayQueryInitializeKHR)

_Faults = Iterator[tuple[list[Rule | None], str]]
#: The components of each of some operands. None is unknown.
_Arguments = list[list[Lane]]


@checks_capability(
    Capability.RayTracingKHR,
    Capability.RayTracingNV,
    Capability.RayQueryKHR,
    Capability.RayTracingMotionBlurNV,
)
def constant_arguments(cx: Context, module: Module) -> None:
    if not cx.vulkan:
        return
    for inst in module.all(*_TRACERS):
        _check_ray(cx, inst, _TRACERS[inst.opcode])
    for inst in module.all(*_RECORDED_MISSES):
        for [flags] in _arguments(cx, inst, [inst.refs[1]]):
            _check_micromap(cx, inst, flags[0])
    for inst in module.all(Op.ReportIntersectionKHR):
        for [[kind, *_]] in _arguments(cx, inst, [inst.refs[1]]):
            if isinstance(kind, int) and kind > 127:
                message = f"{inst.opname} reports the hit kind {kind}, but 127 is the most"
                cx.report(HIT_KIND, inst, message)
    for inst in module.all(Op.RayQueryGenerateIntersectionKHR):
        for [[hit, *_]] in _arguments(cx, inst, [inst.refs[1]]):
            if isinstance(hit, float) and not hit >= 0:
                message = f"{inst.opname} has a hit at {hit}, which is on no ray"
                cx.report(HIT_DISTANCE, inst, message)


def _arguments(cx: Context, inst: Instruction, operands: list[Instruction]) -> list[_Arguments]:
    """The values of the operands, once for each call in which the instruction can run."""
    module = cx.module
    if is_sound(cx):
        # Most hit and miss shaders have no ray, and need not load the dataflow graph.
        from spvguard.analysis.dataflow.executions import executions

        return [list(map(execution.constants, operands)) for execution in executions(module, inst)]
    # Dataflow analysis needs a valid module, but constant operands can still be checked.
    return [[_literal(module, operand) for operand in operands]] if can_run(module, inst) else []


def _literal(module: Module, operand: Instruction) -> list[Lane]:
    value = constant_value(module, operand)
    parts = value if isinstance(value, tuple) and value else (value,)
    return [unsigned(part, operand.type.width) for part in parts]


def _check_ray(cx: Context, inst: Instruction, tracer: _Tracer) -> None:
    operands = inst.refs[tracer.origin : tracer.origin + 4 + tracer.has_time]
    for flags, *ray in _arguments(cx, inst, [inst.refs[tracer.flags], *operands]):
        _check_micromap(cx, inst, flags[0])
        for rules, problem in [*_flag_faults(flags[0]), *_ray_faults(ray)]:
            if rule := rules[tracer.group]:
                cx.report(rule, inst, f"the ray of {inst.opname} has {problem}")


def _flag_faults(flags: Lane) -> _Faults:
    for exclusive, rules in _EXCLUSIVE_FLAGS.items():
        if isinstance(flags, int) and (flags & exclusive).bit_count() > 1:
            names = grammar.name_of("RayFlags", flags & exclusive)
            yield rules, f"the flags {names}, which exclude each other"


def _ray_faults(ray: _Arguments) -> _Faults:
    origin, (near, *_), direction, (far, *_), *times = ray
    for name, vector in ("origin", origin), ("direction", direction):
        known = [x for x in vector if isinstance(x, float)]
        if any(map(math.isnan, known)):
            yield NOT_A_NUMBER, f"a NaN in its {name}"
        if any(map(math.isinf, known)):
            yield INFINITE, f"an infinity in its {name}"
    for name, distance in ("Tmin", near), ("Tmax", far):
        if isinstance(distance, float) and math.isnan(distance):
            yield NOT_A_NUMBER, f"a NaN as its {name}"
        elif isinstance(distance, float) and distance < 0:
            yield NEGATIVE, f"a {name} of {distance:g}, which must not be negative"
    if isinstance(near, float) and isinstance(far, float) and near > far >= 0:
        yield REVERSED, f"a Tmin of {near:g}, which is beyond its Tmax of {far:g}"
    for time, *_ in times:
        if isinstance(time, float) and not 0 <= time <= 1:
            yield TIME, f"the time {time:g}, which must be from 0 to 1"


@checks(*_KHR_TRACERS)
def micromap_flag(cx: Context, inst: Instruction) -> None:
    flags = inst.refs[_TRACERS[inst.opcode].flags]
    _check_micromap(cx, inst, _literal(cx.module, flags)[0])


def _check_micromap(cx: Context, inst: Instruction, flags: Lane) -> None:
    is_forced = isinstance(flags, int) and flags & RayFlags.ForceOpacityMicromap2StateEXT
    if is_forced and not cx.module.has(Capability.RayTracingOpacityMicromapEXT):
        found = f"the ray of {inst.opname} has the flag ForceOpacityMicromap2StateEXT"
        message = f"{found}, which needs the RayTracingOpacityMicromapEXT capability"
        cx.report(MICROMAP_FLAG, inst, message, declare(Capability.RayTracingOpacityMicromapEXT))
