"""The widths and encodings of integer and float types, and the capabilities that they need."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import capability_name, either
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import grammar, numbers
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction, Type

_NUMBERS: Final = Topic(
    "number types",
    why="Hardware supports only a few numeric types, and all but the 32-bit ones are optional.",
    link=f"{SPIRV_SPEC}#_type_declaration_instructions",
)

FORMAT: Final = _NUMBERS.rule(
    "type-number-format",
    "An integer type must have 8, 16, 32 or 64 bits and a signedness of 0 or 1; in kernels the "
    "signedness must be 0. A float type must have 16, 32 or 64 bits, or the width of its encoding.",
)
CAPABILITY: Final = _NUMBERS.rule(
    "type-number-capability",
    "A numeric type that is not 32 bits wide needs a capability for its width.",
    fix="Enable the extension for that width in the shader's source, such as "
    "GL_EXT_shader_explicit_arithmetic_types; in assembly, declare the capability.",
)
LITERAL_PADDING: Final = _NUMBERS.rule(
    "type-literal-padding",
    "A literal that is narrower than a word must be sign-extended if it is a signed integer, and "
    "zero-extended otherwise.",
)

_STORAGE_8: Final = (
    Capability.StorageBuffer8BitAccess,
    Capability.StoragePushConstant8,
    Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
)
_STORAGE_16: Final = (
    Capability.StorageBuffer16BitAccess,
    Capability.StoragePushConstant16,
    Capability.StorageInputOutput16,
    Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
)
#: By opcode and width: the capabilities, and the extensions that can replace them.
_ENABLERS: Final[dict[tuple[int, int], tuple[tuple[int, ...], tuple[str, ...]]]] = {
    (Op.TypeInt, 4): ((Capability.Int4TypeINTEL,), ()),
    (Op.TypeInt, 8): ((Capability.Int8, *_STORAGE_8), ()),
    (Op.TypeInt, 16): ((Capability.Int16, *_STORAGE_16), ("SPV_AMD_gpu_shader_int16",)),
    (Op.TypeInt, 64): ((Capability.Int64,), ()),
    (Op.TypeFloat, 16): (
        (Capability.Float16, Capability.Float16Buffer, *_STORAGE_16),
        ("SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"),
    ),
    (Op.TypeFloat, 64): ((Capability.Float64,), ()),
}


@checks(Op.TypeInt)
def integer(cx: Context, inst: Type) -> None:
    """As in spirv-val, only the signedness of 32-bit integers can make a module invalid."""
    width, signedness = inst.width, inst.literal(1)
    if width == 32 and signedness == 0:
        return
    any_width = cx.module.has(Capability.ArbitraryPrecisionIntegersALTERA)
    if width not in (4, 8, 16, 32, 64) and not (any_width and width):
        cx.reject(FORMAT, inst, f"an integer cannot have {width} bits")
    elif width == 32 and signedness > 1:
        cx.reject(FORMAT, inst, f"the signedness is {signedness}, but must be 0 or 1")
    elif width == 32 and signedness and cx.module.has(Capability.Kernel):
        cx.report(
            FORMAT, inst, "the integer type is signed, but in a kernel its signedness must be 0"
        )
    elif not (any_width and width == 4):
        _check_enabled(cx, inst)


@checks(Op.TypeFloat)
def floating(cx: Context, inst: Type) -> None:
    if inst.width == 32 and len(inst.operands) == 1:
        return
    width, *encoding = inst.literals()
    if numbers.float_format(inst.operands) is None:
        name = grammar.name_of("FPEncoding", encoding[0]) if encoding else "IEEE 754"
        cx.reject(FORMAT, inst, f"a float in the {name} encoding cannot have {width} bits")
    elif not encoding:
        _check_enabled(cx, inst)


def _check_enabled(cx: Context, inst: Type) -> None:
    if inst.width == 32 or (inst.opcode, inst.width) not in _ENABLERS:
        return
    capabilities, extensions = _ENABLERS[inst.opcode, inst.width]
    if not cx.module.has(*capabilities) and cx.module.extensions.isdisjoint(extensions):
        kind = "an integer" if inst.is_int else "a float"
        needed, help = either(map(capability_name, capabilities)), declare(capabilities[0])
        message = f"{kind} of {inst.width} bits needs the capability {needed}"
        cx.reject(CAPABILITY, inst, message, help=help)


@checks(Op.Constant, Op.SpecConstant)
def constant_literal(cx: Context, inst: Instruction) -> None:
    if inst.type.width % 32:
        _check_padding(cx, inst, inst.type, inst.literal(0))


@checks(Op.Switch)
def case_literals(cx: Context, inst: Instruction) -> None:
    type = inst.refs[0].type
    if type.width % 32:
        for literal in inst.literals():
            _check_padding(cx, inst, type, literal)


def _check_padding(cx: Context, inst: Instruction, type: Type, bits: int) -> None:
    padded_width = type.width + -type.width % 32
    expected = numbers.wrap(numbers.wrap(bits, type.width, type.signed), padded_width, signed=False)
    if bits != expected:
        message = f"the literal is {bits:#x}, but as {type} it must be padded to {expected:#x}"
        cx.report(LITERAL_PADDING, inst, message)
