"""NonSemantic.ClspvReflection, which tells a runtime how to call OpenCL kernels on Vulkan."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.rule import Topic
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.sets import NON_SEMANTIC_SPECS, REFLECTION, import_version
from spvguard.rules.shared.named_operands import (
    expect_named,
)
from spvguard.rules.shared.operand_shapes import (
    FIXED_UINT32,
    FUNCTION,
    STRING,
    extended,
)
from spvguard.spirv.enums import ExecutionModel
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import EntryPoint, Module

_REFLECTION: Final = Topic(
    "clspv reflection",
    why="The runtime binds a kernel's arguments by these instructions alone.",
    link=f"{NON_SEMANTIC_SPECS}/NonSemantic.ClspvReflection.html",
)

OPERAND: Final = _REFLECTION.rule(
    "reflection-operand",
    "Reflection gives numbers as 32-bit unsigned constants, text as OpString, and kernels and "
    "argument information as instructions of the same import.",
)
VERSION: Final = _REFLECTION.rule(
    "reflection-version",
    "A reflection instruction and its operands exist in the imported version of the set.",
)
KERNEL: Final = _REFLECTION.rule(
    "reflection-kernel",
    "A reflected kernel is a GLCompute entry point, and has that entry point's name.",
)

_NEW_IN_VERSION: Final = {
    1: "Kernel ArgumentInfo ArgumentStorageBuffer ArgumentUniform ArgumentPodStorageBuffer "
    "ArgumentPodUniform ArgumentPodPushConstant ArgumentSampledImage ArgumentStorageImage "
    "ArgumentSampler ArgumentWorkgroup SpecConstantWorkgroupSize SpecConstantGlobalOffset "
    "SpecConstantWorkDim PushConstantGlobalOffset PushConstantEnqueuedLocalSize "
    "PushConstantGlobalSize PushConstantRegionOffset PushConstantNumWorkgroups "
    "PushConstantRegionGroupOffset ConstantDataStorageBuffer ConstantDataUniform LiteralSampler "
    "PropertyRequiredWorkgroupSize",
    2: "SpecConstantSubgroupMaxSize",
    3: "ArgumentPointerPushConstant ArgumentPointerUniform ProgramScopeVariablesStorageBuffer "
    "ProgramScopeVariablePointerRelocation ImageArgumentInfoChannelOrderPushConstant "
    "ImageArgumentInfoChannelDataTypePushConstant ImageArgumentInfoChannelOrderUniform "
    "ImageArgumentInfoChannelDataTypeUniform",
    4: "ArgumentStorageTexelBuffer ArgumentUniformTexelBuffer",
    5: "ConstantDataPointerPushConstant ProgramScopeVariablePointerPushConstant PrintfInfo "
    "PrintfBufferStorageBuffer PrintfBufferPointerPushConstant",
}
_SINCE: Final = {name: n for n, names in _NEW_IN_VERSION.items() for name in names.split()}
_KERNEL_PROPERTIES_SINCE: Final = 5

_NUMBERS: Final = (
    "NumArguments", "Flags", "Address Qualifier", "Access Qualifier", "Type Qualifier", "Ordinal",
    "DescriptorSet", "Binding", "Offset", "Size", "SpecId", "ElemSize", "X", "Y", "Z", "Dim",
    "Mask", "ObjectOffset", "PointerOffset", "PointerSize", "PrintfID", "ArgumentSizes",
    "BufferSize",
)  # fmt: skip
_SHAPES: Final = {
    **dict.fromkeys(_NUMBERS, FIXED_UINT32),
    **dict.fromkeys(["Name", "Type Name", "Attributes", "Data", "FormatString"], STRING),
    **dict.fromkeys(["Kernel", "Decl"], extended([REFLECTION], "Kernel")),
    "ArgInfo": extended([REFLECTION], "ArgumentInfo", "an ArgumentInfo"),
}

_KERNEL_SHAPES: Final = _SHAPES | {"Kernel": FUNCTION}


@checks_extended(REFLECTION, *_SINCE)
def reflection(cx: Context, inst: ExtInst) -> None:
    name = inst.spec.name
    is_kernel = name == "Kernel"
    needed = _KERNEL_PROPERTIES_SINCE if is_kernel and len(inst.operands) > 2 else _SINCE[name]
    imported = import_version(inst.set.string(0)) or needed
    if imported < needed:
        message = f"this {name} needs version {needed} of its set, but {imported} is imported"
        cx.report(VERSION, inst, message, related=[(inst.set, "the set is imported here")])
    elif expect_named(cx, OPERAND, inst, _KERNEL_SHAPES if is_kernel else _SHAPES):
        if is_kernel:
            _check_kernel(cx, inst)
        else:
            _check_same_import(cx, inst)


def _check_same_import(cx: Context, inst: ExtInst) -> None:
    for operand in inst.operands[: len(inst.spec.operands)]:
        if isinstance(operand, ExtInst) and operand.set is not inst.set:
            message = f"{inst.spec.name} uses {operand}, which comes from another import of the set"
            cx.report(OPERAND, inst, message, related=defined_here(operand))


def _check_kernel(cx: Context, inst: ExtInst) -> None:
    function, name_string = inst.ids(2)
    name = name_string.string(0)
    entries = cx.module.fact(_entry_points_by_function).get(function, [])
    others = [entry for entry in entries if entry.model != ExecutionModel.GLCompute]
    if not entries:
        cx.report(KERNEL, inst, f"the kernel {function} is not an entry point")
    elif others:
        cx.report(KERNEL, inst, f"the kernel {function} is the {others[0]}, but must be GLCompute")
    elif all(entry.name != name for entry in entries):
        cx.report(KERNEL, inst, f"the kernel name {name!r} does not match the {entries[0]}")


def _entry_points_by_function(module: Module) -> dict[Instruction, list[EntryPoint]]:
    entries: dict[Instruction, list[EntryPoint]] = {}
    for entry in module.entry_points:
        entries.setdefault(entry.function.inst, []).append(entry)
    return entries
