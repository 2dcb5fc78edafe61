"""What the operands of OpenCL.DebugInfo.100 and NonSemantic.Shader.DebugInfo refer to."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.signatures import (
    INT,
    Shape,
    operand_shape,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.sets import OPENCL_DEBUG, SHADER_DEBUG, import_version
from spvguard.rules.extensions.sets.debug_topic import CONSTANT_UINT32, DEBUG_INFO, debug
from spvguard.rules.shared.named_operands import (
    expect_named,
)
from spvguard.rules.shared.operand_shapes import (
    FIXED_UINT32,
    FUNCTION,
    NOT_ZERO,
    STRING,
    defined_by,
)
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction

OPERAND: Final = DEBUG_INFO.rule(
    "debug-info-operand",
    "Each operand of a debug instruction is of the kind that the instruction expects: a string, "
    "a constant in range, a debug type, a scope or another debug instruction.",
)
VERSION: Final = DEBUG_INFO.rule(
    "debug-info-version", "A debug instruction exists in the imported version of its set."
)
DEFINITION: Final = DEBUG_INFO.rule(
    "debug-info-definition",
    "DebugFunctionDefinition is in the entry block of the function that it names.",
)

_FIRST_ENUMERATOR: Final = 8
_UNSIGNED_ENCODING: Final = 6
_CLASS_OR_STRUCT_TAGS: Final = (0, 1)


def _number(inst: Instruction, position: int) -> int | None:
    """An integer operand: a literal in the OpenCL set, a constant in the shader set."""
    operand = inst.operands[position]
    number = operand.value if isinstance(operand, Instruction) else operand
    return number if isinstance(number, int) else None


def _is_unsigned_variable(variable: Instruction, inst: Instruction) -> bool:
    if not _VARIABLE.fits(variable, inst):
        return False
    _, type = variable.ids(2)
    if not _BASIC.fits(type, inst):
        return False
    size, encoding = _number(type, 1), _number(type, 2)
    return encoding == _UNSIGNED_ENCODING and size in (32, 64)


def _is_length(operand: Instruction, _: Instruction) -> bool:
    is_number = operand.is_constant and operand.opcode != Op.ConstantNull
    return is_number and operand.type.is_int and operand.type.width in (32, 64)


_NONE: Final = debug("DebugInfoNone")
_BASIC: Final = debug("DebugTypeBasic")
_COMPOSITE: Final = debug("DebugTypeComposite")
_TYPE: Final = debug(
    "DebugTypeBasic DebugTypePointer DebugTypeQualifier DebugTypeArray DebugTypeVector "
    "DebugTypedef DebugTypeFunction DebugTypeEnum DebugTypeComposite DebugTypeMember "
    "DebugTypeInheritance DebugTypePtrToMember DebugTypeTemplate DebugTypeMatrix "
    "DebugTypeVectorIdEXT DebugTypeCooperativeMatrixKHR DebugInfoNone",
    "a debug type",
)
_TEMPLATE_PARAMETER: Final = debug(
    "DebugTypeTemplateParameter DebugTypeTemplateTemplateParameter", "a template parameter"
)
_GENERIC_TYPE: Final = _TYPE | _TEMPLATE_PARAMETER
_SCOPE: Final = debug(
    "DebugCompilationUnit DebugFunction DebugLexicalBlock DebugTypeComposite", "a lexical scope"
)
_VARIABLE: Final = debug("DebugLocalVariable DebugGlobalVariable")
_INLINED_AT: Final = debug("DebugInlinedAt")
_CONSTANT: Final = defined_by("an OpConstant", Op.Constant)
_FIXED_INT: Final = operand_shape(
    "an integer OpConstant", lambda x, _: x.opcode == Op.Constant and x.type.is_int
)
_ONE_TO_FOUR: Final = operand_shape(
    "a 32-bit unsigned OpConstant from 1 to 4",
    lambda x, i: FIXED_UINT32.fits(x, i) and x.value in (1, 2, 3, 4),
)
_CLASS: Final = operand_shape(
    "the DebugTypeComposite of a class or struct",
    lambda x, i: _COMPOSITE.fits(x, i) and _number(x, 1) in _CLASS_OR_STRUCT_TAGS,
)
_COUNTING_VARIABLE: Final = operand_shape(
    "the debug variable of a 32 or 64-bit unsigned integer", _is_unsigned_variable
)
_FUNCTION_SHAPES: Final = {
    "Type": debug("DebugTypeFunction"),
    "Function": FUNCTION | _NONE,
    "Declaration": debug("DebugFunctionDeclaration"),
}
_BINDING_SHAPES: Final = {
    "Local Variable": debug("DebugLocalVariable"),
    "Expression": debug("DebugExpression"),
    "Indexes": INT,
}

#: By the names of operands in the grammar. An operand that is a literal is not checked.
_USUAL_SHAPES: Final = {
    **dict.fromkeys(["Name", "Linkage Name", "File", "Text"], STRING),
    **dict.fromkeys(["Version", "DWARF Version", "Language", "Flags"], FIXED_UINT32),
    **dict.fromkeys(["Line", "Line Start", "Line End", "Scope Line"], FIXED_UINT32),
    **dict.fromkeys(["Column", "Column Start", "Column End", "Arg Number"], FIXED_UINT32),
    **dict.fromkeys(["Encoding", "FPEncoding", "Storage Class", "Type Qualifier"], FIXED_UINT32),
    "Source": debug("DebugSource"),
    "Parent": _SCOPE,
    "Scope": _SCOPE,
    "Size": _CONSTANT,
    "Offset": _CONSTANT,
    "Base Type": _TYPE,
    "Type": _GENERIC_TYPE,
    "Component Type": _BASIC,
}
#: Instructions that are not listed are not checked, because compilers fill them in differently.
_OWN_SHAPES: Final[dict[str, dict[str, Shape]]] = {
    "DebugCompilationUnit": {},
    "DebugSource": {},
    "DebugSourceContinued": {},
    "DebugLine": {},
    "DebugTypeBasic": {},
    "DebugTypePointer": {},
    "DebugTypeQualifier": {},
    "DebugTypeArray": {
        "Component Counts": operand_shape("a 32 or 64-bit integer constant", _is_length)
        | _COUNTING_VARIABLE
    },
    "DebugTypeVector": {"Base Type": _BASIC, "Component Count": _ONE_TO_FOUR},
    "DebugTypeVectorIdEXT": {"Component Count": CONSTANT_UINT32},
    "DebugTypeMatrix": {"Vector Type": debug("DebugTypeVector"), "Vector Count": _ONE_TO_FOUR},
    "DebugTypeCooperativeMatrixKHR": dict.fromkeys(
        ["Scope", "Rows", "Columns", "Use"], CONSTANT_UINT32
    ),
    "DebugTypedef": {"Base Type": _BASIC},
    "DebugTypeFunction": {
        "Return Type": _GENERIC_TYPE | defined_by("void", Op.TypeVoid),
        "Parameter Types": _GENERIC_TYPE,
    },
    "DebugTypeEnum": {
        "Underlying Type": _TYPE,
        "Size": _FIXED_INT & NOT_ZERO,
    },
    "DebugTypeComposite": {
        "Size": _CONSTANT | _NONE,
        "Members": debug("DebugTypeMember DebugFunction DebugTypeInheritance"),
    },
    "DebugTypeMember": {"Parent": _COMPOSITE, "Value": _CONSTANT},
    "DebugTypeInheritance": {"Child": _CLASS, "Parent": _CLASS},
    "DebugTypeTemplate": {
        "Target": debug("DebugTypeComposite DebugFunction"),
        "Parameters": _TEMPLATE_PARAMETER,
    },
    "DebugTypeTemplateParameter": {"Actual Type": _TYPE, "Value": _CONSTANT | _NONE},
    "DebugFunction": _FUNCTION_SHAPES,
    "DebugFunctionDeclaration": _FUNCTION_SHAPES,
    "DebugFunctionDefinition": {"Function": debug("DebugFunction"), "Definition": FUNCTION},
    "DebugLexicalBlock": {},
    "DebugScope": {"Inlined At": _INLINED_AT},
    "DebugInlinedAt": {"Inlined": _INLINED_AT},
    "DebugLocalVariable": {},
    "DebugGlobalVariable": {
        "Type": _TYPE,
        "Flags": operand_shape("anything", lambda _operand, _inst: True),
        "Variable": defined_by("a variable or constant", *opcodes.VARIABLES, *opcodes.CONSTANTS)
        | _NONE,
        "Static Member Declaration": debug("DebugTypeMember"),
    },
    "DebugDeclare": {
        **_BINDING_SHAPES,
        "Variable": defined_by("a variable or parameter", *opcodes.VARIABLES, Op.FunctionParameter),
    },
    "DebugValue": {**_BINDING_SHAPES, "Indexes": _FIXED_INT | _VARIABLE},
    "DebugOperation": {"OpCode": FIXED_UINT32, "Operands ...": FIXED_UINT32},
    "DebugExpression": {"Operands ...": debug("DebugOperation")},
    "DebugEntryPoint": {
        "Entry Point": debug("DebugFunction"),
        "Compilation Unit": debug("DebugCompilationUnit"),
        "Compiler Signature": STRING,
        "Command-line Arguments": STRING,
    },
    "DebugBuildIdentifier": {"Identifier": STRING},
    "DebugStoragePath": {"Path": STRING},
}
_SHAPES: Final = {name: _USUAL_SHAPES | own for name, own in _OWN_SHAPES.items()}


@checks_extended(OPENCL_DEBUG, *_SHAPES)
@checks_extended(SHADER_DEBUG, *_SHAPES)
def operands(cx: Context, inst: ExtInst) -> None:
    expect_named(cx, OPERAND, inst, _SHAPES[inst.spec.name])


@checks_extended(OPENCL_DEBUG, "DebugTypeEnum")
@checks_extended(SHADER_DEBUG, "DebugTypeEnum")
def enumerators(cx: Context, inst: ExtInst) -> None:
    for position in range(_FIRST_ENUMERATOR, len(inst.operands) - 1, 2):
        value, name = inst.ref(position), inst.ref(position + 1)
        if value.opcode != Op.Constant or name.opcode != Op.String:
            message = f"an enumerator must be an OpConstant and an OpString, not {value} and {name}"
            cx.report(OPERAND, inst, message)
            return


@checks_extended(OPENCL_DEBUG, "DebugTypeVector")
def literal_component_count(cx: Context, inst: ExtInst) -> None:
    count = inst.literal(1)
    if not 1 <= count <= 4:
        cx.report(OPERAND, inst, f"DebugTypeVector has {count} components, but must have 1 to 4")


@checks_extended(OPENCL_DEBUG, "DebugTypeArray")
def fixed_lengths(cx: Context, inst: ExtInst) -> None:
    """Only the shader set can describe an array that is unsized or sized by specialization."""
    for length in inst.refs[1:]:
        if _is_length(length, inst) and (length.opcode != Op.Constant or length.value == 0):
            message = f"the length {length} of {inst.opname} must be an OpConstant other than 0"
            cx.report(OPERAND, inst, message, related=defined_here(length))


@checks_extended(SHADER_DEBUG, "DebugTypeVectorIdEXT", "DebugTypeCooperativeMatrixKHR")
def newer_types(cx: Context, inst: ExtInst) -> None:
    if import_version(inst.set.string(0)) == 100:
        message = f"{inst.spec.name} needs version 101 of its set, but 100 is imported"
        cx.report(VERSION, inst, message, related=[(inst.set, "the set is imported here")])


@checks_extended(SHADER_DEBUG, "DebugFunctionDefinition")
def function_definition(cx: Context, inst: ExtInst) -> None:
    _, named = inst.ids(2)
    function = inst.function
    if function is None or named.opcode != Op.Function:
        return
    if named is not function.inst:
        message = f"DebugFunctionDefinition names {named}, but is in {function}"
        cx.report(DEFINITION, inst, message, related=defined_here(named))
    elif inst.block is not None and inst.block.number:
        message = f"DebugFunctionDefinition is in block {inst.block}, not in the entry block"
        cx.report(DEFINITION, inst, message)
