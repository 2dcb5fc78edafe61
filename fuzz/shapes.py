"""Worst-case modules, as assembly text. The length of each is linear in `size`.

A type shape declares %t0 to %t{size}, and a position uses the last of them `size` times over.
Many are invalid; what matters is that validation time is linear in their length.
"""

from collections.abc import Callable
from functools import partial
from typing import Final, NamedTuple

_CAPABILITIES: Final = (
    "Shader Int64 TransformFeedback GeometryStreams Tessellation ClipDistance VariablePointers "
    "PhysicalStorageBufferAddresses"
)
_MODES: Final = {
    "GLCompute": ["LocalSize 1 1 1"],
    "Vertex": ["Xfb"],
    "Fragment": ["OriginUpperLeft"],
    "TessellationControl": ["OutputVertices 3"],
}
_COMMON: Final = """\
%void = OpTypeVoid
%fn = OpTypeFunction %void
%u32 = OpTypeInt 32 0
%u64 = OpTypeInt 64 0
%f32 = OpTypeFloat 32
%vec = OpTypeVector %f32 4
%mat = OpTypeMatrix %vec 4
%zero = OpConstant %u32 0
%one = OpConstant %u32 1
%huge = OpConstant %u64 0x100000000
%chosen = OpSpecConstant %u32 0xffffffff
"""
_MAIN_END: Final = "OpReturn OpFunctionEnd"


class Parts(NamedTuple):
    annotations: str = ""
    declarations: str = ""
    body: str = ""
    interface: str = ""
    stage: str = "GLCompute"
    #: What follows the first OpEntryPoint.
    entry_points: str = ""


def _repeat(size: int, template: str, **fields: object) -> str:
    """The template for each {n} from 1 to `size`; {p} is the previous number."""
    return "".join(template.format(n=n, p=n - 1, **fields) + "\n" for n in range(1, size + 1))


def _module(parts: Parts, types: Parts = Parts()) -> str:  # noqa: B008
    return "\n".join(
        [
            *[f"OpCapability {name}" for name in _CAPABILITIES.split()],
            'OpExtension "SPV_KHR_physical_storage_buffer"',
            'OpExtension "SPV_KHR_variable_pointers"',
            "OpMemoryModel PhysicalStorageBuffer64 GLSL450",
            f'OpEntryPoint {parts.stage} %main "main" {parts.interface}',
            parts.entry_points,
            *[f"OpExecutionMode %main {mode}" for mode in _MODES[parts.stage]],
            types.annotations + parts.annotations,
            _COMMON + types.declarations + parts.declarations,
            "%main = OpFunction %void None %fn %entry = OpLabel",
            parts.body,
            _MAIN_END,
        ]
    )


def _arrays(element: str, length: str, size: int) -> Parts:
    return Parts(
        "OpDecorate %t0 ArrayStride 64\n" + _repeat(size, "OpDecorate %t{n} ArrayStride 64"),
        f"%t0 = OpTypeArray {element} %one\n"
        + _repeat(size, "%t{n} = OpTypeArray %t{p} {length}", length=length),
    )


def _diamonds(size: int) -> Parts:
    """Each struct holds the one before it twice, and the arrays hide the depth of the structs."""
    return Parts(
        _repeat(size, "OpMemberDecorate %t{n} 0 Offset 0 OpMemberDecorate %t{n} 1 Offset {n}")
        + _repeat(size, "OpDecorate %a{n} ArrayStride 4"),
        "%t0 = OpTypeVector %f32 2\n"
        + _repeat(size, "%a{n} = OpTypeArray %t{p} %one %t{n} = OpTypeStruct %a{n} %a{n}"),
    )


def _wide_struct(size: int) -> Parts:
    return Parts(
        "".join(f"OpMemberDecorate %t{size} {n} Offset {16 * n}\n" for n in range(size)),
        f"%t{size} = OpTypeStruct {'%vec ' * size}\n",
    )


def _pointers(size: int) -> Parts:
    """The pointers form a cycle."""
    return Parts(
        "OpMemberDecorate %t0 0 Offset 0\n",
        f"OpTypeForwardPointer %t{size} PhysicalStorageBuffer %t0 = OpTypeStruct %t{size}\n"
        + _repeat(size, "%t{n} = OpTypePointer PhysicalStorageBuffer %t{p}"),
    )


TYPES: Final[dict[str, Callable[[int], Parts]]] = {
    "deep-arrays": partial(_arrays, "%vec", "%one"),
    "deep-matrices": partial(_arrays, "%mat", "%one"),
    "huge-arrays": partial(_arrays, "%f32", "%huge"),
    "specialized-arrays": partial(_arrays, "%u32", "%chosen"),
    "diamonds": _diamonds,
    "wide-struct": _wide_struct,
    "pointer-ring": _pointers,
}


def _variables(storage: str, stage: str, decorations: str, type: str, uses: int) -> Parts:
    annotations = "".join(
        f"OpDecorate %v{{n}} {decoration} " for decoration in decorations.split(",") if decoration
    )
    return Parts(
        _repeat(uses, annotations),
        f"%pointer = OpTypePointer {storage} {type}\n"
        + _repeat(uses, "%v{n} = OpVariable %pointer {storage}", storage=storage),
        _repeat(uses, "%load{n} = OpLoad {type} %v{n}", type=type),
        _repeat(uses, "%v{n}"),
        stage,
    )


def _blocks(storage: str, stage: str, decorations: str, type: str, uses: int) -> Parts:
    """Each variable has a block of its own around the type."""
    members = ("Offset 0", "ColMajor", "MatrixStride 16")
    annotations = "".join(
        f"OpDecorate %v{{n}} {decoration} " for decoration in decorations.split(",") if decoration
    )
    annotations += "".join(f"OpMemberDecorate %b{{n}} 0 {member} " for member in members)
    declarations = (
        "%b{n} = OpTypeStruct {type} %p{n} = OpTypePointer {storage} %b{n} "
        "%v{n} = OpVariable %p{n} {storage}"
    )
    return Parts(
        _repeat(uses, annotations + "OpDecorate %b{n} Block"),
        _repeat(uses, declarations, type=type, storage=storage),
        _repeat(uses, "%load{n} = OpLoad %b{n} %v{n} OpStore %v{n} %load{n}"),
        _repeat(uses, "%v{n}"),
        stage,
    )


def _constants(type: str, uses: int) -> Parts:
    return Parts(
        declarations=f"%null = OpConstantNull {type}\n"
        + _repeat(
            uses,
            "%s{n} = OpSpecConstantOp {type} CompositeInsert %one %null {n} "
            "%c{n} = OpSpecConstantOp %u32 CompositeExtract %s{n} {n} "
            "%sized{n} = OpTypeArray %f32 %c{n}",
            type=type,
        )
    )


def _copies(type: str, uses: int) -> Parts:
    return Parts(
        declarations=f"%left = OpTypeStruct {type} %right = OpTypeStruct {type}\n"
        "%pointer = OpTypePointer Function %left",
        body=_repeat(uses, "%v{n} = OpVariable %pointer Function")
        + _repeat(
            uses,
            "%load{n} = OpLoad %left %v{n} %copy{n} = OpCopyLogical %right %load{n} "
            "OpStore %v{n} %copy{n} OpCopyMemory %v1 %v{n}",
        ),
    )


_BOUND: Final = "DescriptorSet 0,Binding {n}"
_CAPTURED: Final = "Location {n},XfbBuffer 0,XfbStride 16"
POSITIONS: Final[dict[str, Callable[[str, int], Parts]]] = {
    "uniform-blocks": partial(_blocks, "Uniform", "GLCompute", _BOUND),
    "storage-blocks": partial(_blocks, "StorageBuffer", "GLCompute", _BOUND),
    "push-constants": partial(_blocks, "PushConstant", "GLCompute", ""),
    "descriptors": partial(_variables, "Uniform", "GLCompute", _BOUND),
    "handles": partial(_variables, "UniformConstant", "Fragment", _BOUND),
    "inputs": partial(_variables, "Input", "Fragment", "Location {n},Component 0"),
    "outputs": partial(_variables, "Output", "Fragment", "Location {n}"),
    "patches": partial(_blocks, "Output", "TessellationControl", "Location {n}"),
    "built-ins": partial(_variables, "Output", "Vertex", "BuiltIn ClipDistance"),
    "captured": partial(_variables, "Output", "Vertex", _CAPTURED + ",Offset 0"),
    "captured-blocks": partial(_blocks, "Output", "Vertex", _CAPTURED),
    "shared-memory": partial(_variables, "Workgroup", "GLCompute", ""),
    "constants": _constants,
    "copies": _copies,
}


def type_in_position(type: str, position: str, size: int, uses: int) -> str:
    return _module(POSITIONS[position](f"%t{size}", uses), TYPES[type](size))


_VARIABLE: Final = "%pointer = OpTypePointer Private %u32 %x0 = OpVariable %pointer Private\n"
_STORE: Final = " %load{n} = OpLoad %u32 %x{n} OpStore %x{n} %load{n}"


def _pointer_chain(step: str, size: int) -> Parts:
    return Parts("", _VARIABLE, _repeat(size, f"%x{{n}} = {step} %pointer %x{{p}}{_STORE}"), "%x0")


def _calls(size: int) -> Parts:
    """Each function hands a pointer to the next one twice."""
    template = (
        "%a{n} = OpFunctionCall %void %callee{n} %x{p} "
        "%b{n} = OpFunctionCall %void %callee{n} %x{p} "
        f"{_MAIN_END} %callee{{n}} = OpFunction %void None %takes "
        f"%x{{n}} = OpFunctionParameter %pointer %start{{n}} = OpLabel{_STORE}"
    )
    return Parts("", _VARIABLE + "%takes = OpTypeFunction %void %pointer", _repeat(size, template))


def _entry_points(size: int) -> Parts:
    """Many entry points, each with its own function, that share their variables."""
    function = (
        f"{_MAIN_END} %e{{n}} = OpFunction %void None %fn %start{{n}} = OpLabel "
        "%load{n} = OpLoad %vec %color OpStore %position %load{n}"
    )
    return Parts(
        "OpDecorate %position BuiltIn Position OpDecorate %color Location 0",
        "%in = OpTypePointer Input %vec %color = OpVariable %in Input\n"
        "%out = OpTypePointer Output %vec %position = OpVariable %out Output",
        _repeat(size, function),
        entry_points=_repeat(size, 'OpEntryPoint Vertex %e{n} "e{n}" %position %color')
        + _repeat(size, "OpExecutionMode %e{n} Xfb"),
    )


def _groups(size: int) -> Parts:
    """Each decoration group is applied to the next."""
    return Parts(
        "OpDecorate %g0 RelaxedPrecision %g0 = OpDecorationGroup\n"
        + _repeat(size, "%g{n} = OpDecorationGroup OpGroupDecorate %g{p} %g{n} %g{n} %x0"),
        _VARIABLE,
    )


def _large_group(size: int) -> Parts:
    """Many decorations, for many targets."""
    return Parts(
        "OpDecorate %group RelaxedPrecision\n" * size
        + f"%group = OpDecorationGroup OpGroupDecorate %group {_repeat(size, '%x{n}')}",
        _VARIABLE + _repeat(size, "%x{n} = OpVariable %pointer Private"),
    )


def _decorations(size: int) -> Parts:
    parts = _pointer_chain("OpCopyObject", size)
    return parts._replace(annotations=_repeat(size, 'OpDecorateString %x0 UserSemantic "s{n}"'))


def _squares(size: int) -> Parts:
    return Parts(
        declarations="%c0 = OpSpecConstant %u64 3\n"
        + _repeat(size, "%c{n} = OpSpecConstantOp %u64 IMul %c{p} %c{p}")
        + f"%sized = OpTypeArray %f32 %c{size}"
    )


def _insertions(size: int) -> Parts:
    return Parts(
        declarations="%array = OpTypeArray %u32 %huge %c0 = OpConstantNull %array\n"
        + _repeat(size, "%c{n} = OpSpecConstantOp %array CompositeInsert %one %c{p} {n}")
        + f"%length = OpSpecConstantOp %u32 CompositeExtract %c{size} 1\n"
        "%sized = OpTypeArray %f32 %length"
    )


def _widths(size: int) -> Parts:
    """Each struct holds one more kind of number than the one before it."""
    step = "%int{n} = OpTypeInt {n} 1 %t{n} = OpTypeStruct %t{p} %int{n}"
    return Parts(declarations="%t0 = OpTypeStruct %u32\n" + _repeat(size, step))


def _long_numbers(size: int) -> Parts:
    words = min(size, 60_000)
    return Parts(
        declarations=f"%long = OpTypeInt {32 * words} 0 %endless = OpTypeInt 0xffffffff 0\n"
        f"%plain = OpConstant %long {'!0xffffffff ' * words}\n"
        f"%special = OpSpecConstant %long {'!0xffffffff ' * words}\n"
        "%null = OpConstantNull %endless %sized = OpTypeArray %f32 %special",
        body="OpSelectionMerge %end None OpSwitch %null %end %end = OpLabel",
    )


def _long_name(size: int) -> Parts:
    """A very long name that appears in every message."""
    return Parts(
        f'OpName %x0 "{"n" * min(10 * size, 250_000)}"\n',
        _VARIABLE,
        _repeat(size, "%sum{n} = OpIAdd %u32 %x0 %x0"),
    )


def _twins(size: int) -> Parts:
    """Copies between two types that are equal all the way down."""
    return Parts(
        declarations="%l0 = OpTypeStruct %u32 %r0 = OpTypeStruct %u32\n"
        + _repeat(size, "%l{n} = OpTypeArray %l{p} %one %r{n} = OpTypeArray %r{p} %one")
        + f"%value = OpConstantNull %l{size}",
        body=_repeat(size, "%copy{n} = OpCopyLogical %r{last} %value", last=size),
    )


def _errors_with_lines(size: int) -> Parts:
    """Every finding has to be traced to its place in the source."""
    return Parts(
        '%file = OpString "a.comp"\n',
        _repeat(size, "%t{n} = OpTypeVector %u32 9 %again{n} = OpTypeInt 32 0"),
        "OpLine %file 1 1\n" + _repeat(size, "%sum{n} = OpFAdd %u32 %one %one"),
    )


CHAINS: Final[dict[str, Callable[[int], Parts]]] = {
    "access-chains": partial(_pointer_chain, "OpAccessChain"),
    "pointer-copies": partial(_pointer_chain, "OpCopyObject"),
    "calls": _calls,
    "entry-points": _entry_points,
    "groups": _groups,
    "large-group": _large_group,
    "decorations": _decorations,
    "squares": _squares,
    "insertions": _insertions,
    "twins": _twins,
    "widths": _widths,
    "long-numbers": _long_numbers,
    "long-name": _long_name,
    "errors-with-lines": _errors_with_lines,
}


def chain(name: str, size: int) -> str:
    return _module(CHAINS[name](size))
