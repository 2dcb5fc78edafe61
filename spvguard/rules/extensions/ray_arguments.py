"""The values that describe a ray, as far as they are constants."""

import math
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from spvguard.analysis.constants import constant_value
from spvguard.analysis.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.model.diagnostic import WARNING
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, Op, RayFlags
from spvguard.spirv.instruction import Instruction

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
    """One rule for each group of `_TRACERS`; a dash stands where Vulkan has none."""
    numbers = vuids.split()
    return [None if each == "-" else _ARGUMENTS.rule(id, explanation, each) for each in numbers]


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

_Faults = Iterator[tuple[list[Rule | None], str]]


@checks(*_TRACERS)
def constant_ray(cx: Context, inst: Instruction) -> None:
    if not cx.vulkan:
        return
    tracer = _TRACERS[inst.opcode]
    values = [constant_value(cx.module, each) for each in inst.operands]
    ray = values[tracer.origin : tracer.origin + 4 + tracer.has_time]
    for rules, problem in [*_flag_faults(values[tracer.flags]), *_ray_faults(*ray)]:
        rule = rules[tracer.group]
        if rule and can_run(cx.module, inst):
            cx.report(rule, inst, f"the ray of {inst.opname} has {problem}")


def _flag_faults(flags: Any) -> _Faults:
    for exclusive, rules in _EXCLUSIVE_FLAGS.items():
        if isinstance(flags, int) and (flags & exclusive).bit_count() > 1:
            names = grammar.name_of("RayFlags", flags & exclusive)
            yield rules, f"the flags {names}, which exclude each other"


def _ray_faults(origin: Any, near: Any, direction: Any, far: Any, time: Any = None) -> _Faults:
    for name, vector in ("origin", origin), ("direction", direction):
        known = [x for x in vector if isinstance(x, float)] if isinstance(vector, tuple) else []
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
    if isinstance(time, float) and not 0 <= time <= 1:
        yield TIME, f"the time {time:g}, which must be from 0 to 1"


@checks(*_TRACERS, Op.HitObjectRecordMissEXT, Op.HitObjectRecordMissMotionEXT)
def micromap_flag(cx: Context, inst: Instruction) -> None:
    position = _TRACERS[inst.opcode].flags if inst.opcode in _TRACERS else 1
    flags = constant_value(cx.module, inst.operands[position])
    if not (isinstance(flags, int) and flags & RayFlags.ForceOpacityMicromap2StateEXT):
        return
    # SPIR-V demands the capability for the two KHR instructions, and Vulkan for all that run.
    is_khr = inst.opcode in (Op.TraceRayKHR, Op.RayQueryInitializeKHR)
    is_needed = is_khr or (cx.vulkan and can_run(cx.module, inst))
    if is_needed and not cx.module.has(Capability.RayTracingOpacityMicromapEXT):
        found = f"the ray of {inst.opname} has the flag ForceOpacityMicromap2StateEXT"
        message = f"{found}, which needs the RayTracingOpacityMicromapEXT capability"
        cx.report(MICROMAP_FLAG, inst, message, declare(Capability.RayTracingOpacityMicromapEXT))


@checks(Op.ReportIntersectionKHR)
def hit_kind(cx: Context, inst: Instruction) -> None:
    kind = constant_value(cx.module, inst.operands[1])
    if cx.vulkan and isinstance(kind, int) and kind > 127 and can_run(cx.module, inst):
        cx.report(HIT_KIND, inst, f"{inst.opname} reports the hit kind {kind}, but 127 is the most")


@checks(Op.RayQueryGenerateIntersectionKHR)
def hit_distance(cx: Context, inst: Instruction) -> None:
    hit = constant_value(cx.module, inst.operands[1])
    if cx.vulkan and isinstance(hit, float) and not hit >= 0 and can_run(cx.module, inst):
        cx.report(HIT_DISTANCE, inst, f"{inst.opname} has a hit at {hit}, which is on no ray")
