"""Everything that a module uses must be enabled by a capability, an extension or its version."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_module
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.engine.wording import capability_name, either
from spvguard.rules.shared.remedies import compile_for, declare
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import BuiltIn, Capability, Decoration, GroupOperation, MemoryModel, Op
from spvguard.spirv.environment import dotted
from spvguard.spirv.grammar import GrammarEntry, Kind
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import EnumerantUse, Module

_CAPABILITIES: Final = Topic(
    "capabilities",
    why="A driver decides from the declarations alone whether it can run a module, and may "
    "miscompile what was not declared.",
    link=f"{SPIRV_SPEC}#Capabilities",
    fix="Enable the matching extension in the shader's source or compile for a newer target; in "
    "assembly, add the declaration.",
)

MISSING: Final = _CAPABILITIES.rule(
    "capability-missing",
    "An instruction or operand that needs a capability can be used only if the module declares one "
    "that enables it.",
)
SHADER_MISSING: Final = MISSING.tagged(
    "08738", "A shader for Vulkan must declare the Shader capability."
)
EXTENSION_MISSING: Final = _CAPABILITIES.rule(
    "extension-missing",
    "An instruction or operand from an extension needs an OpExtension for it, or a SPIR-V version "
    "that includes the extension.",
)
TOO_OLD: Final = _CAPABILITIES.rule(
    "version-too-old",
    "The module's SPIR-V version must be new enough for every instruction, operand and extension "
    "that it uses.",
    fix="Compile for a newer target environment.",
)
TOO_NEW: Final = _CAPABILITIES.rule(
    "version-too-new",
    "A module cannot use an instruction or operand that its SPIR-V version has removed.",
    fix="Compile the source for the newer version, instead of raising the version of a binary.",
)
RESERVED: Final = _CAPABILITIES.rule(
    "capability-reserved-opcode",
    "The projective sparse sampling opcodes are reserved and cannot be used.",
)
VULKAN_MEMORY_MODEL: Final = _CAPABILITIES.rule(
    "capability-memory-model",
    "A module that declares the VulkanMemoryModel capability must use the Vulkan memory model. "
    "Shaders with cooperative matrices need both.",
    fix="In GLSL, add #pragma use_vulkan_memory_model or enable GL_KHR_memory_scope_semantics.",
)

_RESERVED: Final = opcodes.named(
    "ImageSparseSampleProjImplicitLod ImageSparseSampleProjExplicitLod "
    "ImageSparseSampleProjDrefImplicitLod ImageSparseSampleProjDrefExplicitLod"
)
_AMD_BALLOT: Final = "SPV_AMD_shader_ballot"
_AMD_GROUP_OPERATIONS: Final = (
    GroupOperation.Reduce,
    GroupOperation.InclusiveScan,
    GroupOperation.ExclusiveScan,
)
#: Compilers declare all of gl_PerVertex, whether or not the shader uses these members.
_FREE_BUILT_INS: Final = (BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)
_ROUNDING_CAPABILITIES: Final = (
    Capability.StorageBuffer16BitAccess,
    Capability.UniformAndStorageBuffer16BitAccess,
    Capability.StoragePushConstant16,
    Capability.StorageInputOutput16,
    Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
)
_FIRST_VERSIONS: Final = {
    "SPV_KHR_vulkan_memory_model": (1, 3),
    "SPV_QCOM_cooperative_matrix_conversion": (1, 3),
    "SPV_EXT_mesh_shader": (1, 4),
    "SPV_EXT_shader_invocation_reorder": (1, 4),
    "SPV_KHR_opacity_micromap": (1, 4),
    "SPV_KHR_workgroup_memory_explicit_layout": (1, 4),
    "SPV_NV_cluster_acceleration_structure": (1, 4),
    "SPV_NV_linear_swept_spheres": (1, 4),
    "SPV_NV_shader_invocation_reorder": (1, 4),
    "SPV_QCOM_image_processing": (1, 4),
    "SPV_QCOM_image_processing2": (1, 4),
}


class _Unmet(NamedTuple):
    """A requirement that the module does not meet. All uses that share one get a single finding."""

    rule: Rule
    #: The end of the message, after the name of what is used.
    problem: str
    help: str = ""
    #: The capability, extension or version that is missing.
    cause: str = ""


@checks_module
def requirements(cx: Context, module: Module) -> None:
    uses: dict[_Unmet, list[tuple[Instruction, str]]] = {}
    met = _known_to_be_met(
        module.version, frozenset(module.capabilities), frozenset(module.extensions)
    )
    for instructions in module.groups:
        first = instructions[0]
        entry = grammar.INSTRUCTIONS[first.opcode] if isinstance(first, ExtInst) else first.spec
        if entry.is_restricted and entry not in met:
            if unmet := _unmet_by_opcode(cx, entry):
                uses.setdefault(unmet, []).extend([(i, entry.name) for i in instructions])
            else:
                met.add(entry)
    for inst in module.by_opcode.get(Op.ExtInst, ()):
        if inst.spec.capabilities and (unmet := _unmet_capability(cx, inst.spec.capabilities)):
            uses.setdefault(unmet, []).append((inst, inst.opname))
    for inst, kind, entry in module.restricted_operands + _rounding_modes(cx):
        if entry not in met:
            if unmet := _unmet_by_operand(cx, kind, entry):
                uses.setdefault(unmet, []).append((inst, f"{kind.name} {entry.name}"))
            else:
                met.add(entry)
    for (rule, problem, help, cause), found in uses.items():
        usable = sorted(
            [use for use in found if use[0] not in module.broken], key=lambda use: use[0].index
        )
        if usable:
            (first, what), *others = usable
            notes = [
                (
                    inst,
                    "it is also used here" if name == what else f"{name} has the same requirement",
                )
                for inst, name in others[:3]
            ]
            cx.report(rule, first, f"{what} {problem}", help, notes, cause=cause)


@lru_cache(maxsize=64)
def _known_to_be_met(*_declared: object) -> set[GrammarEntry]:
    """A cache of the opcodes and enumerants that these declarations are known to enable."""
    return set()


def _rounding_modes(cx: Context) -> list[EnumerantUse]:
    """FPRoundingMode needs no capability according to the grammar, but it does in Vulkan."""
    applied = cx.module.annotations.get(Decoration.FPRoundingMode)
    if not (applied and cx.vulkan):
        return []
    kind = grammar.kind("Decoration")
    return [(annotation.inst, kind, kind.enumerants[annotation.kind]) for annotation in applied]


def _unmet_by_opcode(cx: Context, entry: GrammarEntry) -> _Unmet | None:
    if entry.number in _RESERVED:
        return _Unmet(RESERVED, "is reserved and cannot be used")
    if _AMD_BALLOT in entry.extensions and _AMD_BALLOT in cx.module.extensions:
        return None
    unmet = _removal(cx.module, entry) or _unmet_capability(cx, entry.capabilities)
    # A missing extension is reported at the OpCapability. OpTerminateInvocation needs only Shader,
    # so it is checked here.
    if unmet or (entry.capabilities and entry.number != Op.TerminateInvocation):
        return unmet
    return _unmet_version(cx.module, entry)


def _unmet_by_operand(cx: Context, kind: Kind, entry: GrammarEntry) -> _Unmet | None:
    module, value = cx.module, entry.number
    capabilities: Sequence[int] = entry.capabilities
    if kind.name == "Capability" or (kind.name == "BuiltIn" and value in _FREE_BUILT_INS):
        # For a capability, the grammar lists those that it implies, not those that it needs.
        capabilities = ()
    elif kind.name == "Decoration" and value == Decoration.FPRoundingMode:
        capabilities = _ROUNDING_CAPABILITIES
    elif kind.name == "GroupOperation" and value in _AMD_GROUP_OPERATIONS:
        capabilities = () if _AMD_BALLOT in module.extensions else capabilities
    unmet = _removal(module, entry) or _unmet_capability(cx, capabilities)
    return unmet or _unmet_version(module, entry)


def _unmet_capability(cx: Context, capabilities: Sequence[int]) -> _Unmet | None:
    if not capabilities or cx.module.has(*capabilities):
        return None
    rule = SHADER_MISSING if Capability.Shader in capabilities else MISSING
    names = either(map(capability_name, capabilities))
    first = capabilities[0]
    return _Unmet(rule, f"needs the capability {names}", declare(first), capability_name(first))


def _removal(module: Module, entry: GrammarEntry) -> _Unmet | None:
    if entry.last_version is None or module.version <= entry.last_version:
        return None
    last, actual = dotted(entry.last_version), dotted(module.version)
    help = (
        f"recompile the source for SPIR-V {actual}; "
        f"if this is assembly that was written for {last}, pass --spirv-version {last}"
    )
    problem = f"exists only up to SPIR-V {last}, but the module is {actual}"
    return _Unmet(TOO_NEW, problem, help, f"module newer than SPIR-V {last}")


def _unmet_version(module: Module, entry: GrammarEntry) -> _Unmet | None:
    first = entry.first_version
    if (first and module.version >= first) or not module.extensions.isdisjoint(entry.extensions):
        return None
    if entry.extensions:
        needs = f"needs the extension {either(entry.extensions)}"
        needs += f", or SPIR-V {dotted(first)}" if first else ""
        help = f'declare OpExtension "{entry.extensions[0]}"'
        help += f", or {compile_for(module, first)}" if first else ""
        return _Unmet(EXTENSION_MISSING, needs, help, entry.extensions[0])
    return _too_old(module, first) if first else None


def _too_old(module: Module, first: grammar.Version) -> _Unmet:
    needed = f"SPIR-V {dotted(first)}"
    problem = f"needs {needed}, but the module is {dotted(module.version)}"
    return _Unmet(TOO_OLD, problem, compile_for(module, first), f"module older than {needed}")


@checks(Op.Extension, Op.ConditionalExtensionINTEL)
def extension_version(cx: Context, inst: Instruction) -> None:
    name = inst.string(-1)
    first = _FIRST_VERSIONS.get(name)
    if first and cx.module.version < first:
        rule, problem, help, cause = _too_old(cx.module, first)
        cx.report(rule, inst, f"{name} {problem}", help, cause=cause)


@checks(Op.ExtInstImport)
def non_semantic_import(cx: Context, inst: Instruction) -> None:
    extension = "SPV_KHR_non_semantic_info"
    is_enabled = cx.module.version >= (1, 6) or extension in cx.module.extensions
    if inst.string(0).startswith("NonSemantic.") and not is_enabled:
        message = f"a non-semantic set needs the extension {extension}, or SPIR-V 1.6"
        cx.report(
            EXTENSION_MISSING, inst, message, f'declare OpExtension "{extension}"', cause=extension
        )


@checks(Op.MemoryModel)
def memory_model(cx: Context, inst: Instruction) -> None:
    if cx.module.has(Capability.VulkanMemoryModel) and inst.literal(1) != MemoryModel.Vulkan:
        model = grammar.name_of("MemoryModel", inst.literal(1))
        message = (
            f"the memory model is {model}, but the VulkanMemoryModel capability needs the Vulkan "
            "model"
        )
        cx.report(VULKAN_MEMORY_MODEL, inst, message)


@checks(Op.Capability)
def cooperative_matrix_model(cx: Context, inst: Instruction) -> None:
    if inst.literal(0) != Capability.CooperativeMatrixKHR:
        return
    if cx.module.has(Capability.Shader) and not cx.module.has(Capability.VulkanMemoryModel):
        message = "a shader with CooperativeMatrixKHR needs the capability VulkanMemoryModel"
        cx.report(VULKAN_MEMORY_MODEL, inst, message)
