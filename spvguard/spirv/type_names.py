"""Short names of types for messages, such as vec4<f32> or ptr<Uniform, struct Camera>."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, Protocol

from spvguard.spirv import grammar
from spvguard.spirv.enums import FPEncoding, Op
from spvguard.spirv.mentions import plain

_MAX_DEPTH: Final = 4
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


class TypeInfo(Protocol):
    """The parts of `instruction.Type` that its name is built from. `Type` imports this module."""

    id: int
    name: str
    opcode: int
    is_array: bool
    is_bool: bool
    is_float: bool
    is_int: bool
    is_matrix: bool
    is_pointer: bool
    is_scalar: bool
    is_struct: bool
    is_vector: bool
    count: int
    signed: bool
    storage: int
    width: int

    @property
    def opname(self) -> str: ...
    @property
    def refs(self) -> Sequence[object]: ...
    @property
    def component(self) -> TypeInfo: ...
    @property
    def element(self) -> TypeInfo: ...
    @property
    def pointee(self) -> TypeInfo: ...
    def literals(self) -> list[int]: ...
    def type_ref(self, position: int) -> TypeInfo: ...


def type_name(type: TypeInfo, depth: int = 0) -> str:
    if not type.id:
        return "not a value"
    if type.is_scalar or type.opcode == Op.TypeVoid:
        return _scalar_name(type)
    if type.is_struct:
        return f"struct {type.name or f'%{type.id}'}"
    if depth == _MAX_DEPTH:
        return "..."
    if type.is_pointer:
        pointee = type_name(type.pointee, depth + 1) if type.pointee.id else "untyped"
        return f"ptr<{grammar.name_of('StorageClass', type.storage)}, {pointee}>"
    if type.opcode in _UNIQUE:
        return _UNIQUE[type.opcode]
    if not type.element.id:
        return f"{type.opname} %{type.name or type.id}"
    return _container_name(type, type_name(type.element, depth + 1))


def _scalar_name(type: TypeInfo) -> str:
    if type.is_int:
        return f"{'i' if type.signed else 'u'}{type.width}"
    if type.is_float:
        _, *encoding = type.literals()
        return _ENCODED_FLOATS.get(encoding[0] if encoding else -1, f"f{type.width}")
    return "bool" if type.is_bool else "void"


def _container_name(type: TypeInfo, element: str) -> str:
    if type.opcode == Op.TypeVector:
        return f"vec{type.count}<{element}>"
    if type.is_matrix and type.element.is_vector:
        return f"mat{type.count}x{type.element.count}<{type_name(type.component)}>"
    if type.opcode == Op.TypeRuntimeArray:
        return f"array<{element}>"
    if type.is_array or type.is_vector:
        # Naming a type that is given as the length could recurse without end.
        length = "?" if type.type_ref(1).id else type.count or plain(str(type.refs[1]))
        return f"{'array' if type.is_array else 'vector'}<{element}, {length}>"
    if type.opcode == Op.TypeImage:
        dim, _, arrayed, multisampled, *_ = type.literals()
        traits = ("MS" if multisampled else "") + ("Array" if arrayed else "")
        return f"image{grammar.name_of('Dim', dim)}{traits}<{element}>"
    if type.opcode == Op.TypeSampledImage:
        return f"sampled {element}"
    return f"{type.opname.removeprefix('OpType')}<{element}> %{type.name or type.id}"
