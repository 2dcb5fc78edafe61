"""OpUndef values of descriptor types."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.model.diagnostic import WARNING
from spvguard.rules.vulkan.variables import DESCRIPTOR_HANDLES
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_HANDLES: Final = Topic(
    "undefined handles",
    why="A driver traces each handle back to a descriptor, and an undefined one has none.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

UNDEFINED_HANDLE: Final = _HANDLES.rule(
    "handle-undefined",
    "OpUndef makes no image, sampler, acceleration structure or tensor in Vulkan.",
    vuid="12464",
    fix="Assign the texture or sampler on every path that uses it.",
    severity=WARNING,
)


@checks(Op.Undef)
def undefined_handle(cx: Context, inst: Instruction) -> None:
    if inst.type.opcode in DESCRIPTOR_HANDLES:
        message = f"{inst} is an undefined {inst.type}, but a handle must come from a descriptor"
        cx.report(UNDEFINED_HANDLE, inst, message)
