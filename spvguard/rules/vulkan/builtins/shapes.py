"""The types of built-ins, by the short names that the table gives them."""

from typing import Final

from spvguard.engine.signatures import BOOL, FLOAT32, INT, INT32, UINT32, Shape
from spvguard.spirv.enums import Op


def _vector(count: int, component: Shape, kind: str) -> Shape:
    return Shape(
        f"a 32-bit {kind} vector with {count} components",
        lambda t, i: t.is_vector and t.count == count and component.accepts(t.element, i),
    )


def _array(element: Shape, plural: str, count: int = 0) -> Shape:
    """`plural` names the elements. A specialized length matches any `count`."""
    return Shape(
        f"an array of {count} {plural}" if count else f"an array of {plural}",
        lambda t, i: (
            t.opcode == Op.TypeArray
            and (not count or t.count in (0, count))
            and element.accepts(t.element, i)
        ),
    )


_VEC2: Final = _vector(2, FLOAT32, "float")
_VEC3: Final = _vector(3, FLOAT32, "float")
_IVEC2: Final = _vector(2, INT32, "integer")
_IVEC3: Final = _vector(3, INT32, "integer")
_INTS: Final = _array(INT32, "32-bit integers")
_FLOATS: Final = _array(FLOAT32, "32-bit floats")

SHAPES: Final = {
    "bool": BOOL,
    "int": INT32,
    "anyint": INT,
    "float": FLOAT32,
    "vec2": _VEC2,
    "vec3": _VEC3,
    # Vulkan says three components, where the SPIR-V extension and the compilers have two.
    "vec2/3": _VEC2 | _VEC3,
    "vec4": _vector(4, FLOAT32, "float"),
    "ivec2": _IVEC2,
    "ivec3": _IVEC3,
    "ivec4": _vector(4, INT32, "integer"),
    "uvec2": _vector(2, UINT32, "unsigned integer"),
    "uvec3": _vector(3, UINT32, "unsigned integer"),
    "mat4x3": Shape(
        f"a matrix of 4 columns, each {_VEC3.text}",
        lambda t, i: t.is_matrix and t.count == 4 and _VEC3.accepts(t.element, i),
    ),
    "int[]": _INTS,
    "int[][]": _array(_INTS, "arrays of 32-bit integers"),
    "ivec2[]": _array(_IVEC2, "32-bit integer vectors with 2 components"),
    "ivec3[]": _array(_IVEC3, "32-bit integer vectors with 3 components"),
    "float[]": _FLOATS,
    "float[2]": _array(FLOAT32, "32-bit floats", 2),
    "float[4]": _array(FLOAT32, "32-bit floats", 4),
    "float[][]": _array(_FLOATS, "arrays of 32-bit floats"),
    "vec3[2]": _array(_VEC3, "vec3<f32>", 2),
    "vec3[3]": _array(_VEC3, "vec3<f32>", 3),
}
