"""Ray queries: inline ray tracing, in a shader of any stage."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import (
    BOOL,
    FLOAT32,
    FLOAT_VECTOR,
    INT32,
    Shape,
    Signature,
    bits,
    checks_signatures,
    components,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.shared.ray_signatures import (
    ACCELERATION_STRUCTURE,
    RAY,
    RAY_QUERY,
    SEGMENT_ENDS,
    SEGMENT_RADII,
    TRANSFORM,
    TRIANGLE,
    VEC3,
)
from spvguard.spirv import opcodes
from spvguard.spirv.instruction import Instruction

_RAY_QUERIES: Final = Topic(
    "ray queries",
    why="The state of a query lives in the driver, which reads and writes it in fixed types.",
    link=extension_link("SPV_KHR_ray_query"),
)

TYPE: Final = _RAY_QUERIES.rule(
    "ray-query-type",
    "The operands and the result of a ray query instruction have the types that its extension "
    "specifies.",
)
OBJECT: Final = _RAY_QUERIES.rule(
    "ray-query-object",
    "A ray query operand is a variable, a function parameter or an access chain.",
)
INTERSECTION: Final = _RAY_QUERIES.rule(
    "ray-query-intersection",
    "The operand that selects the candidate or the committed intersection is a constant.",
    fix="Pass a literal true or false for `committed`.",
)

_DECLARATIONS: Final = opcodes.named("Variable FunctionParameter AccessChain InBoundsAccessChain")
_PROPERTIES: Final[dict[str, Shape]] = {
    "TypeKHR InstanceCustomIndexKHR InstanceIdKHR InstanceShaderBindingTableRecordOffsetKHR "
    "GeometryIndexKHR PrimitiveIndexKHR ClusterIdNV": INT32,
    "TKHR SphereRadiusNV LSSHitValueNV": FLOAT32,
    "FrontFaceKHR": BOOL,
    "BarycentricsKHR": FLOAT_VECTOR & bits(32) & components(2),
    "ObjectRayDirectionKHR ObjectRayOriginKHR SpherePositionNV": VEC3,
    "ObjectToWorldKHR WorldToObjectKHR": TRANSFORM,
    "TriangleVertexPositionsKHR": TRIANGLE,
    "LSSPositionsNV": SEGMENT_ENDS,
    "LSSRadiiNV": SEGMENT_RADII,
}
_OF_AN_INTERSECTION: Final = {
    f"RayQueryGetIntersection{name}": Signature(result, RAY_QUERY, INT32)
    for names, result in _PROPERTIES.items()
    for name in names.split()
} | {"RayQueryIsSphereHitNV RayQueryIsLSSHitNV": Signature(BOOL, RAY_QUERY, INT32)}
_SIGNATURES: Final = _OF_AN_INTERSECTION | {
    "RayQueryInitializeKHR": Signature(None, RAY_QUERY, ACCELERATION_STRUCTURE, INT32, INT32, *RAY),
    "RayQueryTerminateKHR RayQueryConfirmIntersectionKHR": Signature(None, RAY_QUERY),
    "RayQueryGenerateIntersectionKHR": Signature(None, RAY_QUERY, FLOAT32),
    "RayQueryProceedKHR RayQueryGetIntersectionCandidateAABBOpaqueKHR": Signature(BOOL, RAY_QUERY),
    "RayQueryGetRayTMinKHR": Signature(FLOAT32, RAY_QUERY),
    "RayQueryGetRayFlagsKHR": Signature(INT32, RAY_QUERY),
    "RayQueryGetWorldRayDirectionKHR RayQueryGetWorldRayOriginKHR": Signature(VEC3, RAY_QUERY),
}

checks_signatures(__name__, TYPE, TYPE, _SIGNATURES)


@checks(*opcodes.named(" ".join(_SIGNATURES)))
def query_object(cx: Context, inst: Instruction) -> None:
    query = inst.ref(0)
    if query.opcode not in _DECLARATIONS and RAY_QUERY.accepts(query.type, inst):
        found = f"the ray query {query} of {inst.opname} is an {query.opname}"
        message = f"{found}, but must be a variable, a parameter or an access chain"
        cx.report(OBJECT, inst, message, related=defined_here(query))


@checks(*opcodes.named(" ".join(_OF_AN_INTERSECTION)))
def chosen_intersection(cx: Context, inst: Instruction) -> None:
    _, choice = inst.ids(2)
    if not choice.is_constant and INT32.accepts(choice.type, inst):
        found = f"the intersection {choice} of {inst.opname} is an {choice.opname}"
        cx.report(
            INTERSECTION, inst, f"{found}, but must be a constant", related=defined_here(choice)
        )
