"""The instructions that pass control between the shaders of a ray tracing pipeline."""

from typing import Final

from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import BOOL, FLOAT32, INT32, UINT32, Signature
from spvguard.model.diagnostic import WARNING
from spvguard.rules.shared.ray_signatures import (
    ACCELERATION_STRUCTURE,
    PAYLOAD,
    RAY,
    checks_ray_signatures,
    variable_in,
)
from spvguard.spirv import stages
from spvguard.spirv.enums import StorageClass

_RAY_TRACING: Final = Topic(
    "ray tracing",
    why="These instructions pass control to other shaders, through a calling convention with fixed "
    "stages and argument types.",
    link=extension_link("SPV_KHR_ray_tracing"),
)

TYPE: Final = _RAY_TRACING.rule(
    "ray-tracing-type",
    "The operands and the result of a ray tracing instruction have the types that its extension "
    "specifies. A payload or callable data is a whole variable in the matching storage class.",
)
STAGE: Final = _RAY_TRACING.rule(
    "ray-tracing-stage",
    "Ray generation, closest hit and miss shaders trace rays. They and callable shaders execute "
    "callables. Intersection shaders report hits, and any-hit shaders ignore hits or end the ray.",
    fix="Remove the call from this stage. A ray query works in every stage.",
)
VENDOR: Final = _RAY_TRACING.rule(
    "ray-tracing-nv",
    "The NV ray tracing and motion blur instructions have the same stages and operand types as "
    "their KHR counterparts.",
    fix="Remove the call from this stage, or correct the operand.",
    severity=WARNING,
)

_CALLING_STAGES: Final = stages.TRACING | stages.named("CallableKHR")
_ANY_HIT: Final = stages.named("AnyHitKHR")
_CALLABLE_DATA: Final = variable_in(
    StorageClass.CallableDataKHR, StorageClass.IncomingCallableDataKHR
)
#: The integers are the flags, the cull mask, the SBT offset and stride, and the miss index.
_TRACE: Final = ACCELERATION_STRUCTURE, *[INT32] * 5, *RAY

for _allowed, _table in {
    stages.TRACING: {"TraceRayKHR": Signature(None, *_TRACE, PAYLOAD)},
    _CALLING_STAGES: {"ExecuteCallableKHR": Signature(None, UINT32, _CALLABLE_DATA)},
    stages.named("IntersectionKHR"): {"ReportIntersectionKHR": Signature(BOOL, FLOAT32, UINT32)},
    _ANY_HIT: {"IgnoreIntersectionKHR TerminateRayKHR": Signature(None)},
}.items():
    checks_ray_signatures(__name__, TYPE, STAGE, _allowed, _table)

for _allowed, _table in {
    stages.TRACING: {
        "TraceNV": Signature(None, *_TRACE, INT32),
        "TraceMotionNV": Signature(None, *_TRACE, FLOAT32, INT32),
        "TraceRayMotionNV": Signature(None, *_TRACE, FLOAT32, PAYLOAD),
    },
    _CALLING_STAGES: {"ExecuteCallableNV": Signature(None, INT32, INT32)},
    _ANY_HIT: {"IgnoreIntersectionNV TerminateRayNV": Signature(None)},
}.items():
    checks_ray_signatures(__name__, VENDOR, VENDOR, _allowed, _table)
