"""The first construct that needs a capability or an extension, in the shader author's terms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from spvguard.analysis.unlisted_uses import FINDERS, Use, built_in_access
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import BuiltIn, Capability, Op
from spvguard.spirv.grammar import GrammarEntry, Kind
from spvguard.spirv.instruction import ExtInst, Instruction, Type
from spvguard.spirv.module import Module


def _capabilities(names: str) -> frozenset[int]:
    return frozenset([getattr(Capability, name) for name in names.split()])


#: Those whose every use the grammar lists or `FINDERS` finds. Others are never called unused.
_ALL_USES_KNOWN: Final = _capabilities(
    "Geometry Tessellation ImageGatherExtended ClipDistance CullDistance SampleRateShading "
    "SparseResidency MinLod InterpolationFunction TransformFeedback GeometryStreams MultiViewport "
    "GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle "
    "GroupNonUniformShuffleRelative GroupNonUniformClustered GroupNonUniformQuad DrawParameters "
    "MultiView DeviceGroup RayQueryKHR RayTracingKHR RayTracingNV MeshShadingEXT MeshShadingNV "
    "FragmentShadingRateKHR FragmentBarycentricKHR DemoteToHelperInvocation ShaderClockKHR "
    "QuadControlKHR GroupNonUniformPartitionedEXT "
    "StencilExportEXT SubgroupBallotKHR SubgroupVoteKHR CooperativeMatrixKHR "
    "Int8 Int16 Int64 Float16 Float64 Int64Atomics TessellationPointSize GeometryPointSize "
    "ImageCubeArray SampledCubeArray StorageImageMultisample ImageMSArray "
    "StorageImageReadWithoutFormat StorageImageWriteWithoutFormat"
)
#: Compilers declare these in every gl_PerVertex, so only an access is a use.
_FREE_BUILT_INS: Final = (BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)
_NOUNS: Final = {
    "ExecutionModel": "stage",
    "ExecutionMode": "execution mode",
    "StorageClass": "storage class",
    "AddressingModel": "addressing model",
    "MemoryModel": "memory model",
    "ImageFormat": "image format",
}
_NON_SEMANTIC_EXTENSIONS: Final = (
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
)


class _Listed(NamedTuple):
    """An instruction or an enumerant for which the grammar lists capabilities or extensions."""

    inst: Instruction
    #: None for the instruction itself.
    kind: Kind | None
    entry: GrammarEntry


def first_use(module: Module, capability: int) -> Use | None:
    finder = FINDERS.get(capability)
    if use := (finder and finder(module)) or certain_use(module, capability):
        return use
    listed = [
        listing for listing in module.fact(_listed) if capability in listing.entry.capabilities
    ]
    return _first(module, [listing for listing in listed if not _serves_another(module, listing)])


def _serves_another(module: Module, listed: _Listed) -> bool:
    """Whether this is a type that another capability in use already allows.

    DXC declares RayQueryKHR for the acceleration structure of a shader that only traces rays.
    """
    allowing = module.capabilities.intersection(listed.entry.capabilities)
    return isinstance(listed.inst, Type) and any(certain_use(module, other) for other in allowing)


def certain_use(module: Module, capability: int) -> Use | None:
    """The first use in the grammar that no other capability of the module would allow."""
    exclusive = [
        listing
        for listing in module.fact(_listed)
        if module.capabilities.intersection(listing.entry.capabilities) == {capability}
    ]
    return _first(module, exclusive)


def is_unused(module: Module, capability: int) -> bool:
    """Whether the declaration could certainly be removed."""
    if capability not in _ALL_USES_KNOWN or first_use(module, capability):
        return False
    # What is broken was not searched.
    if any(inst in module.broken for inst in module.instructions):
        return False
    entries = grammar.kind("Capability").enumerants
    others = {inst.literal(0) for inst in module.all(Op.Capability)} - {capability}
    remaining = others.union(*[entries[other].capabilities for other in others])
    implied = entries[capability].capabilities
    return not any(first_use(module, other) for other in implied if other not in remaining)


def first_use_of_extension(module: Module, name: str) -> Use | None:
    if name in _NON_SEMANTIC_EXTENSIONS:
        return _non_semantic_use(module, name)
    for inst in module.all(Op.Capability):
        entry = inst.kinds[0].enumerants[inst.literal(0)]
        if name in entry.extensions and (use := first_use(module, entry.number)):
            return use
    return _first(
        module, [listing for listing in module.fact(_listed) if name in listing.entry.extensions]
    )


def _non_semantic_use(module: Module, extension: str) -> Use | None:
    is_general = extension == _NON_SEMANTIC_EXTENSIONS[0]
    wanted = opcodes.EXTENDED if is_general else [Op.ExtInstWithForwardRefsKHR]
    found = [inst for inst in module.all(*wanted) if inst.is_non_semantic]
    for inst in found:
        if inst.spec.name == "DebugPrintf":
            return Use(inst, "debugPrintf")
    for inst in found[:1]:
        if isinstance(inst, ExtInst) and "DebugInfo" in inst.family:
            return Use(inst, "the debug information", is_debug_info=True)
        return Use(inst, inst.opname)
    return None


def _listed(module: Module) -> list[_Listed]:
    """The first of each instruction and enumerant, but every BuiltIn, since some are not used."""
    found: dict[object, _Listed] = {}
    for inst in module.instructions:
        if inst.spec.is_restricted and inst not in module.broken and inst.spec not in found:
            found[inst.spec] = _Listed(inst, None, inst.spec)
    for inst, kind, entry in module.restricted_operands:
        if kind.name != "Capability" and inst not in module.broken:
            key = (entry, inst) if kind.name == "BuiltIn" else entry
            found.setdefault(key, _Listed(inst, kind, entry))
    return list(found.values())


def _first(module: Module, candidates: Iterable[_Listed]) -> Use | None:
    """Prefers the stage as the explanation, then code, then a declaration."""
    uses = [use for listing in candidates if (use := _described(module, listing))]
    return min(uses, key=_rank, default=None)


def _rank(use: Use) -> tuple[bool, bool, int]:
    return use.inst.opcode != Op.EntryPoint, use.inst.function is None, use.inst.index


def _described(module: Module, listed: _Listed) -> Use | None:
    inst, kind, entry = listed
    if kind is None:
        return Use(inst, f"the type {inst}" if isinstance(inst, Type) else inst.opname)
    if kind.name == "BuiltIn":
        access = built_in_access(module, entry.number, inst)
        if access or entry.number in _FREE_BUILT_INS:
            return access
        return Use(inst, f"declaring the built-in {entry.name}")
    if kind.name == "Decoration":
        return Use(inst, f"the {entry.name} decoration on {inst.ref(0)}")
    if kind.name in _NOUNS:
        return Use(inst, f"the {entry.name} {_NOUNS[kind.name]}")
    return Use(inst, f"{inst.opname} with {entry.name}")
