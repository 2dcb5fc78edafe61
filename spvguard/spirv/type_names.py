"""Short names of types for messages, such as vec4<f32> or ptr<Uniform, struct Camera>."""

from typing import Final

from spvguard.spirv import grammar
from spvguard.spirv.enums import FPEncoding, Op
from spvguard.spirv.instruction import NO_TYPE, Type

_DEEPEST: Final = 4
_ENCODED_FLOATS: Final[dict[int, str]] = {
    FPEncoding.BFloat16KHR: "bf16",
    FPEncoding.Float8E4M3EXT: "f8e4m3",
    FPEncoding.Float8E5M2EXT: "f8e5m2",
    FPEncoding.Float8UnsignedE8M0EXT: "f8e8m0",
    FPEncoding.Float6E2M3EXT: "f6e2m3",
    FPEncoding.Float6E3M2EXT: "f6e3m2",
    FPEncoding.Float4E2M1EXT: "f4e2m1",
    FPEncoding.MXInt8EXT: "mxint8",
}
#: A module declares each of these once, so its id adds nothing.
_UNIQUE: Final[dict[int, str]] = {
    Op.TypeSampler: "sampler",
    Op.TypeAccelerationStructureKHR: "accelerationStructure",
    Op.TypeRayQueryKHR: "rayQuery",
}


def type_name(type: Type, depth: int = 0) -> str:
    if type is NO_TYPE:
        return "not a value"
    if type.is_scalar or type.opcode == Op.TypeVoid:
        return _scalar_name(type)
    if type.is_struct:
        return f"struct {type.name or f'%{type.id}'}"
    if depth == _DEEPEST:
        return "..."
    if type.is_pointer:
        pointee = "untyped" if type.pointee is NO_TYPE else type_name(type.pointee, depth + 1)
        return f"ptr<{grammar.name_of('StorageClass', type.storage)}, {pointee}>"
    if type.opcode in _UNIQUE:
        return _UNIQUE[type.opcode]
    if type.element is NO_TYPE:
        return f"{type.opname} %{type.name or type.id}"
    return _container_name(type, type_name(type.element, depth + 1))


def _scalar_name(type: Type) -> str:
    if type.is_int:
        return f"{'i' if type.signed else 'u'}{type.width}"
    if type.is_float:
        encoding = type.operands[1] if len(type.operands) > 1 else -1
        return _ENCODED_FLOATS.get(encoding, f"f{type.width}")
    return "bool" if type.is_bool else "void"


def _container_name(type: Type, element: str) -> str:
    if type.opcode == Op.TypeVector:
        return f"vec{type.count}<{element}>"
    if type.is_matrix and type.element.is_vector:
        return f"mat{type.count}x{type.element.count}<{type_name(type.component)}>"
    if type.opcode == Op.TypeRuntimeArray:
        return f"array<{element}>"
    if type.is_array or type.is_vector:
        length = type.count or type.operands[1]
        length = "?" if isinstance(length, Type) else length
        return f"{'array' if type.is_array else 'vector'}<{element}, {length}>"
    if type.opcode == Op.TypeImage:
        _, dim, _, arrayed, multisampled, *_ = type.operands
        traits = ("MS" if multisampled else "") + ("Array" if arrayed else "")
        return f"image{grammar.name_of('Dim', dim)}{traits}<{element}>"
    if type.opcode == Op.TypeSampledImage:
        return f"sampled {element}"
    return f"{type.opname.removeprefix('OpType')}<{element}> %{type.name or type.id}"
