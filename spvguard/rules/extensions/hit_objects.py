"""Hit objects, and the reordering of invocations by them, in their NV and EXT forms."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import (
    BOOL,
    FLOAT32,
    INT32,
    INT_VECTOR,
    UINT32,
    Shape,
    Signature,
    bits,
    components,
)
from spvguard.model.diagnostic import WARNING
from spvguard.rules.shared.ray_signatures import (
    ACCELERATION_STRUCTURE,
    PAYLOAD,
    RAY,
    RAY_QUERY,
    SEGMENT_ENDS,
    SEGMENT_RADII,
    TRANSFORM,
    TRIANGLE,
    VEC3,
    checks_ray_signatures,
    pointer_to,
    variable_in,
)
from spvguard.spirv import stages
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction

_HIT_OBJECTS: Final = Topic(
    "hit objects",
    why="A hit object is the driver's record of a ray, which it reads and writes in fixed types.",
    link=extension_link("SPV_EXT_shader_invocation_reorder"),
)

TYPE: Final = _HIT_OBJECTS.rule(
    "hit-object-type",
    "The operands and the result of a hit object instruction have the types that its extension "
    "specifies. A payload or attributes operand is a whole variable in the matching storage class.",
)
STAGE: Final = _HIT_OBJECTS.rule(
    "hit-object-stage",
    "Only ray generation, closest hit and miss shaders use hit objects, and only ray generation "
    "shaders reorder invocations.",
    fix="Remove the call from this stage.",
)
HINT: Final = _HIT_OBJECTS.rule(
    "hit-object-hint", "A reordering instruction that has a Hint operand also has a Bits operand."
)
MOTION_RECORD: Final = _HIT_OBJECTS.rule(
    "hit-object-motion-record",
    "The NV instructions that record a hit or a miss with motion blur have the same stages and "
    "operand types as those without it.",
    fix="Remove the call from this stage, or correct the operand.",
    severity=WARNING,
)

_NV: Final = pointer_to(Op.TypeHitObjectNV, "an NV hit object")
_EXT: Final = pointer_to(Op.TypeHitObjectEXT, "an EXT hit object")
_NV_ATTRIBUTES: Final = variable_in(StorageClass.HitObjectAttributeNV)
_EXT_ATTRIBUTES: Final = variable_in(StorageClass.HitObjectAttributeEXT)
_ATTRIBUTES: Final = _NV_ATTRIBUTES | _EXT_ATTRIBUTES
#: After the flags come the cull mask, the SBT offset and stride, and the miss index.
_TRACE: Final = ACCELERATION_STRUCTURE, INT32, *[UINT32] * 4, *RAY
#: The integers are the instance, primitive and geometry indices, and the hit kind.
_HIT: Final = ACCELERATION_STRUCTURE, INT32, INT32, INT32, UINT32
_HINT: Final = INT32, INT32

_PROPERTIES: Final[dict[str, Shape]] = {
    "IsEmpty IsHit IsMiss": BOOL,
    "GetHitKind GetPrimitiveIndex GetGeometryIndex GetInstanceId GetInstanceCustomIndex "
    "GetShaderBindingTableRecordIndex": INT32,
    "GetCurrentTime GetRayTMin GetRayTMax": FLOAT32,
    "GetObjectRayOrigin GetObjectRayDirection GetWorldRayOrigin GetWorldRayDirection": VEC3,
    "GetObjectToWorld GetWorldToObject": TRANSFORM,
    "GetShaderRecordBufferHandle": INT_VECTOR & bits(32) & components(2),
}


def _common_signatures(vendor: str, hit_object: Shape, attributes: Shape) -> dict[str, Signature]:
    table = {names: Signature(result, hit_object) for names, result in _PROPERTIES.items()} | {
        "RecordEmpty": Signature(None, hit_object),
        "TraceRay": Signature(None, hit_object, *_TRACE, PAYLOAD),
        "TraceRayMotion": Signature(None, hit_object, *_TRACE, FLOAT32, PAYLOAD),
        "ExecuteShader": Signature(None, hit_object, PAYLOAD),
        "GetAttributes": Signature(None, hit_object, attributes),
    }
    return {f"HitObject{n}{vendor}": row for names, row in table.items() for n in names.split()}


checks_ray_signatures(
    __name__,
    TYPE,
    STAGE,
    stages.TRACING,
    {
        **_common_signatures("NV", _NV, _NV_ATTRIBUTES),
        "HitObjectRecordHitNV": Signature(None, _NV, *_HIT, UINT32, UINT32, *RAY, _ATTRIBUTES),
        "HitObjectRecordHitWithIndexNV": Signature(None, _NV, *_HIT, UINT32, *RAY, _ATTRIBUTES),
        "HitObjectRecordMissNV": Signature(None, _NV, UINT32, *RAY),
        "HitObjectIsSphereHitNV HitObjectIsLSSHitNV": Signature(BOOL, _NV),
        "HitObjectGetClusterIdNV": Signature(INT32, _NV),
        "HitObjectGetSpherePositionNV": Signature(VEC3, _NV),
        "HitObjectGetSphereRadiusNV": Signature(FLOAT32, _NV),
        "HitObjectGetLSSPositionsNV": Signature(SEGMENT_ENDS, _NV),
        "HitObjectGetLSSRadiiNV": Signature(SEGMENT_RADII, _NV),
        **_common_signatures("EXT", _EXT, _EXT_ATTRIBUTES),
        "HitObjectRecordFromQueryEXT": Signature(
            None, _EXT, RAY_QUERY, INT32, _EXT_ATTRIBUTES, UINT32
        ),
        "HitObjectRecordMissEXT": Signature(None, _EXT, INT32, UINT32, *RAY),
        "HitObjectRecordMissMotionEXT": Signature(None, _EXT, INT32, UINT32, *RAY, FLOAT32),
        "HitObjectSetShaderBindingTableRecordIndexEXT": Signature(None, _EXT, INT32),
        "HitObjectGetRayFlagsEXT": Signature(INT32, _EXT),
        "HitObjectGetIntersectionTriangleVertexPositionsEXT": Signature(TRIANGLE, _EXT),
    },
)
checks_ray_signatures(
    __name__,
    TYPE,
    STAGE,
    stages.named("RayGenerationKHR"),
    {
        "ReorderThreadWithHintNV ReorderThreadWithHintEXT": Signature(None, *_HINT),
        "ReorderThreadWithHitObjectNV": Signature(None, _NV, *_HINT),
        "ReorderThreadWithHitObjectEXT": Signature(None, _EXT, *_HINT),
        "HitObjectReorderExecuteShaderEXT": Signature(None, _EXT, PAYLOAD, *_HINT),
        "HitObjectTraceReorderExecuteEXT": Signature(None, _EXT, *_TRACE, PAYLOAD, *_HINT),
        "HitObjectTraceMotionReorderExecuteEXT": Signature(
            None, _EXT, *_TRACE, FLOAT32, PAYLOAD, *_HINT
        ),
    },
)
checks_ray_signatures(
    __name__,
    MOTION_RECORD,
    MOTION_RECORD,
    stages.TRACING,
    {
        "HitObjectRecordHitMotionNV": Signature(
            None, _NV, *_HIT, UINT32, UINT32, *RAY, FLOAT32, _ATTRIBUTES
        ),
        "HitObjectRecordHitWithIndexMotionNV": Signature(
            None, _NV, *_HIT, UINT32, *RAY, FLOAT32, _ATTRIBUTES
        ),
        "HitObjectRecordMissMotionNV": Signature(None, _NV, UINT32, *RAY, FLOAT32),
    },
)


@checks(
    Op.ReorderThreadWithHitObjectNV,
    Op.ReorderThreadWithHitObjectEXT,
    Op.HitObjectReorderExecuteShaderEXT,
    Op.HitObjectTraceReorderExecuteEXT,
    Op.HitObjectTraceMotionReorderExecuteEXT,
)
def hint_has_bits(cx: Context, inst: Instruction) -> None:
    if len(inst.operands) == len(inst.spec.operands) - 1:
        cx.report(HINT, inst, f"{inst.opname} has the hint {inst.ref(-1)}, but no 'Bits' operand")
