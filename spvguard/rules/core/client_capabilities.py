"""The capabilities and addressing models that each client API supports."""

from typing import Final

from spvguard.analysis.pointers import LOGICAL_MODELS
from spvguard.engine.context import Context, DeviceHelp, Help
from spvguard.engine.registry import checks, checks_capability
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import either
from spvguard.rules.shared.remedies import version_cause
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, ExecutionModel, Op
from spvguard.spirv.environment import Environment, dotted
from spvguard.spirv.grammar import Version
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_CLIENT: Final = Topic(
    "client capabilities",
    why="Each API implements a subset of SPIR-V, and its drivers reject or miscompile the rest.",
    link=f"{VULKAN_SPEC}#spirvenv-capabilities",
    fix="Compile for the API and the version that the module is checked for.",
)

NOT_IN_CLIENT: Final = _CLIENT.rule(
    "capability-not-in-environment",
    "Every declared capability must be supported by the target's API version, or by an extension "
    "that the module declares.",
    "08739",
)
ADDRESSING_MODEL: Final = _CLIENT.rule(
    "capability-addressing-model",
    "In Vulkan, the addressing model must be Logical or PhysicalStorageBuffer64.",
    "04635",
)
TILE_SHADING_STAGE: Final = _CLIENT.rule(
    "capability-tile-shading-stage",
    "A module with TileShadingQCOM can have only compute and fragment entry points.",
    "10686",
    fix="Enable GL_QCOM_tile_shading only in compute and fragment shaders.",
)


def _first_versions(additions: dict[Version, str]) -> dict[int, Version]:
    return {
        getattr(Capability, name): version
        for version, names in additions.items()
        for name in names.split()
    }


_VULKAN: Final = _first_versions(
    {
        (1, 0): "Matrix Shader Geometry Tessellation Float16 Float64 Int8 Int16 Int64 Int64Atomics "
        "TessellationPointSize GeometryPointSize ImageGatherExtended StorageImageMultisample "
        "UniformBufferArrayDynamicIndexing SampledImageArrayDynamicIndexing "
        "StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing ClipDistance "
        "CullDistance ImageCubeArray SampleRateShading InputAttachment SparseResidency MinLod "
        "Sampled1D Image1D SampledCubeArray SampledBuffer ImageBuffer ImageMSArray "
        "StorageImageExtendedFormats ImageQuery DerivativeControl InterpolationFunction "
        "TransformFeedback GeometryStreams StorageImageReadWithoutFormat "
        "StorageImageWriteWithoutFormat MultiViewport",
        (1, 1): "GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic "
        "GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative "
        "GroupNonUniformClustered GroupNonUniformQuad DrawParameters StorageBuffer16BitAccess "
        "UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16 "
        "DeviceGroup MultiView VariablePointersStorageBuffer VariablePointers",
        (1, 2): "DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE "
        "RoundingModeRTZ ShaderLayer ShaderViewportIndex StorageBuffer8BitAccess "
        "UniformAndStorageBuffer8BitAccess StoragePushConstant8 ShaderNonUniform "
        "RuntimeDescriptorArray InputAttachmentArrayDynamicIndexing "
        "UniformTexelBufferArrayDynamicIndexing StorageTexelBufferArrayDynamicIndexing "
        "UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing "
        "StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing "
        "InputAttachmentArrayNonUniformIndexing UniformTexelBufferArrayNonUniformIndexing "
        "StorageTexelBufferArrayNonUniformIndexing VulkanMemoryModel "
        "VulkanMemoryModelDeviceScope PhysicalStorageBufferAddresses",
        (1, 3): "DemoteToHelperInvocation DotProductInputAll DotProductInput4x8Bit "
        "DotProductInput4x8BitPacked DotProduct",
    }
)
_OPENCL: Final = _first_versions(
    {
        (1, 2): "Addresses Linkage Kernel Vector16 Float16 Float16Buffer Float64 Int8 Int16 Int64 "
        "ImageBasic",
        (2, 0): "Pipes Groups DeviceEnqueue GenericPointer",
        (2, 2): "SubgroupDispatch PipeStorage",
    }
)
_OPENCL_WITH_IMAGES: Final = _OPENCL | _first_versions(
    {(1, 2): "LiteralSampler Sampled1D Image1D SampledBuffer ImageBuffer", (2, 0): "ImageReadWrite"}
)


def _capabilities_of(cx: Context, env: Environment) -> dict[int, Version] | None:
    """The API version that introduced each capability; None if the target allows them all."""
    if cx.opencl:
        return _OPENCL_WITH_IMAGES if cx.module.has(Capability.ImageBasic) else _OPENCL
    # The target vulkan1.1spv1.4 means 1.1 plus extensions, so it may have any capability.
    return _VULKAN if cx.vulkan and env.name != "vulkan1.1spv1.4" else None


@checks(Op.Capability, Op.ConditionalCapabilityINTEL)
def capability_in_client(cx: Context, inst: Instruction) -> None:
    env, entry = cx.env, inst.kinds[-1].enumerants[inst.literal(-1)]
    known = _capabilities_of(cx, env)
    if known is None or not cx.module.extensions.isdisjoint(entry.extensions):
        return
    first = None if env.embedded and entry.number == Capability.Int64 else known.get(entry.number)
    if first and env.version >= first:
        return
    if entry.extensions and cx.module.version < (entry.first_version or (2, 0)):
        return  # reported as a missing extension
    remedies = [f'set target-env = "{env.family}{dotted(first)}"'] if first else []
    remedies += [f'declare OpExtension "{name}"' for name in entry.extensions[:1]]
    if entry.number == Capability.Linkage:
        remedies.append("link the library into a shader, or check it with --target-env spv1.6")
    message = f"{env} does not support the capability {entry.name}"
    help: Help = either(remedies) if remedies else ""
    cause = f"Vulkan {dotted(first)}" if first and cx.vulkan else entry.name
    if cx.vulkan and first and env.spirv < (entry.first_version or (0, 0)) <= cx.module.version:
        # If it targeted an older SPIR-V version, the module would declare the extension.
        help, cause = DeviceHelp(either(remedies), is_side_effect=True), version_cause(cx.module)
    cx.report(NOT_IN_CLIENT, inst, message, help, cause=cause)


@checks(Op.MemoryModel)
def addressing_model(cx: Context, inst: Instruction) -> None:
    model = inst.literal(0)
    if cx.vulkan and model not in LOGICAL_MODELS:
        name = grammar.name_of("AddressingModel", model)
        message = f"the addressing model is {name}, but must be Logical or PhysicalStorageBuffer64"
        cx.report(ADDRESSING_MODEL, inst, message)


@checks_capability(Capability.TileShadingQCOM)
def tile_shading_stage(cx: Context, module: Module) -> None:
    if not cx.vulkan:
        return
    for inst in module.all(Op.EntryPoint):
        if inst.literal(0) not in (ExecutionModel.GLCompute, ExecutionModel.Fragment):
            stage = grammar.name_of("ExecutionModel", inst.literal(0))
            message = (
                "TileShadingQCOM is for GLCompute and Fragment shaders only, but this is a "
                f"{stage} shader"
            )
            cx.report(TILE_SHADING_STAGE, inst, message)
