"""Descriptors and push constants: what a module alone proves about any pipeline layout for it."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.interface import descriptors
from spvguard.analysis.interface.interfaces import interface_of
from spvguard.analysis.interface.writability import is_read_only
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.arrays import lengths_of
from spvguard.analysis.types.layout import extent, round_up
from spvguard.device.enablers import has_option
from spvguard.device.limits import applies, limit_of
from spvguard.engine.registry import checks_device
from spvguard.model.device import Device
from spvguard.rules.device.interfaces import count_locations
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs
from spvguard.rules.device.requirements import Within
from spvguard.spirv import stages
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.grammar import Version
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

PUSH_CONSTANTS: Final = LIMITS.rule(
    "device-push-constants",
    "A push-constant block ends within maxPushConstantsSize bytes.",
    "00298",
    fix="Move some members into a uniform buffer, or state the device's limit in the profile.",
)
PUSH_DATA: Final = PUSH_CONSTANTS.tagged(
    "12455", "With descriptor heaps, a push-constant block ends within maxPushDataSize bytes."
)
DESCRIPTOR_SETS: Final = LIMITS.rule(
    "device-descriptor-sets", "Descriptor sets are numbered below maxBoundDescriptorSets.", "00286"
)
DESCRIPTORS: Final = LIMITS.rule(
    "device-descriptors",
    "A stage uses no more descriptors of a kind than the device allows, in ordinary sets or in "
    "update-after-bind sets.",
    "03016",
)
FRAGMENT_OUTPUTS: Final = LIMITS.rule(
    "device-fragment-resources",
    "The colour attachments, storage buffers and storage images that a fragment shader writes "
    "number at most maxFragmentCombinedOutputResources.",
    "06428",
)
FRAGMENT_STORES: Final = FEATURES.rule(
    "device-stage-stores",
    "In a graphics stage, storage buffers and images are read-only unless a feature lets that "
    "stage write.",
    "06340",
    fix="Declare the resource readonly if the stage only reads it; otherwise enable the feature.",
)
VERTEX_STORES: Final = FRAGMENT_STORES.tagged("06341")
UNSIZED_UNIFORM: Final = FEATURES.rule(
    "device-unsized-uniform",
    "A uniform block ends in an unsized array only with shaderUniformBufferUnsizedArray.",
    "11806",
)

#: For each kind of descriptor, as the names of the limits spell it: its rule and its plain name.
KINDS: Final = {
    "Samplers": (DESCRIPTORS, "samplers"),
    "UniformBuffers": (DESCRIPTORS.tagged("03017"), "uniform buffers"),
    "StorageBuffers": (DESCRIPTORS.tagged("03018"), "storage buffers"),
    "SampledImages": (DESCRIPTORS.tagged("06939"), "sampled images"),
    "StorageImages": (DESCRIPTORS.tagged("03020"), "storage images"),
    "InputAttachments": (DESCRIPTORS.tagged("03021"), "input attachments"),
    "AccelerationStructures": (DESCRIPTORS.tagged("03571"), "acceleration structures"),
}
_COUNTED_AS: Final = {
    descriptors.SAMPLER: "Samplers",
    descriptors.UNIFORM_BUFFER: "UniformBuffers",
    descriptors.STORAGE_BUFFER: "StorageBuffers",
    descriptors.SAMPLED_IMAGE: "SampledImages",
    descriptors.UNIFORM_TEXEL_BUFFER: "SampledImages",
    descriptors.STORAGE_IMAGE: "StorageImages",
    descriptors.STORAGE_TEXEL_BUFFER: "StorageImages",
    descriptors.INPUT_ATTACHMENT: "InputAttachments",
    descriptors.ACCELERATION_STRUCTURE: "AccelerationStructures",
}
_STORE_FEATURES: Final = {
    **dict.fromkeys(stages.FRAGMENT, (FRAGMENT_STORES, "fragmentStoresAndAtomics")),
    **dict.fromkeys(
        stages.VERTEX | stages.TESSELLATION | stages.GEOMETRY,
        (VERTEX_STORES, "vertexPipelineStoresAndAtomics"),
    ),
}
#: A pipeline that uses heaps has no layout, and maps sets and bindings as it likes.
_HEAPS: Final = "descriptorHeap"
#: Either of these provides update-after-bind sets.
_AFTER_BIND: Final = ("1.2", "VK_EXT_descriptor_indexing")


class _Occupant(NamedTuple):
    """The variable with the most descriptors at one set and binding."""

    variable: Instruction
    descriptors: int


_Bindings = dict[tuple[int, int], _Occupant]


class DescriptorCount(Within, frozen=True, kw_only=True):
    """Update-after-bind sets and inline uniform blocks can hold more than the plain limit."""

    #: A key of `KINDS`.
    kind: str

    def needed_on(self, device: Device) -> float:
        inline = "maxPerStageDescriptorInlineUniformBlocks"
        if self.kind == "UniformBuffers" and applies(device, inline):
            return max(0, self.amount - int(limit_of(device, inline)))
        return self.amount

    def holds(self, device: Device, version: Version) -> bool:
        if super().holds(device, version):
            return True
        if not any(has_option(device, version, option) for option in _AFTER_BIND):
            return False
        after_bind = limit_of(device, f"maxPerStageDescriptorUpdateAfterBind{self.kind}")
        return self.needed_on(device) <= (after_bind or 0)


@checks_device()
def descriptors_and_push_constants(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        _entry_point(needs, entry)
    for variable in module.globals:
        if variable.type.storage == StorageClass.Uniform:
            block = data_type(variable).without_arrays
            if Op.TypeRuntimeArray in block.held_opcodes and block.decoration(Decoration.Block):
                what = f"the unsized array in the uniform block {variable}"
                needs.any_of(UNSIZED_UNIFORM, variable, what, "shaderUniformBufferUnsizedArray")


def _entry_point(needs: Needs, entry: EntryPoint) -> None:
    module = needs.module
    used = used_globals(module, entry)
    by_kind: dict[str, _Bindings] = {}
    writable: _Bindings = {}
    for variable in sorted(used, key=lambda variable: variable.index):
        if variable.type.storage == StorageClass.PushConstant:
            _push_constants(needs, entry, variable)
        in_set = variable.decoration(Decoration.DescriptorSet)
        if in_set and (binding := variable.decoration(Decoration.Binding)):
            place = in_set.value, binding.value
            count = lengths_of(module, data_type(variable)).total
            for kind in _kinds(variable):
                _occupy(by_kind.setdefault(kind, {}), place, count, variable)
                if kind.startswith("Storage") and not is_read_only(variable):
                    _occupy(writable, place, count, variable)
    _layout(needs, entry, by_kind)
    if writable:
        _writable_resources(needs, entry, writable)


def _writable_resources(needs: Needs, entry: EntryPoint, writable: _Bindings) -> None:
    if entry.model in _STORE_FEATURES:
        rule, feature = _STORE_FEATURES[entry.model]
        variable = next(iter(writable.values())).variable
        what = f"using the writable resource {variable} in {entry}"
        needs.any_of(rule, variable, what, feature, entry)
    if entry.model in stages.FRAGMENT:
        module, used = needs.module, used_globals(needs.module, entry)
        outputs = [
            output for output in interface_of(module, entry).outputs if output.variable in used
        ]
        attachments = count_locations(
            [slot.locations for output in outputs for slot in output.slots]
        )
        total = attachments + sum([use.descriptors for use in writable.values()])
        what = f"{entry} can write {total} attachments, storage buffers and storage images"
        limit = Within("maxFragmentCombinedOutputResources", total)
        needs.within(FRAGMENT_OUTPUTS, entry.inst, what, limit, entry)


def _push_constants(needs: Needs, entry: EntryPoint, variable: Instruction) -> None:
    size = round_up(extent(needs.module, data_type(variable)), 4)
    what = f"the push constants in {variable} end at byte {size}"
    limit = Within("maxPushConstantsSize", size, unless=_HEAPS)
    needs.within(PUSH_CONSTANTS, variable, what, limit, entry)
    needs.within(PUSH_DATA, variable, what, Within("maxPushDataSize", size, when=_HEAPS), entry)


def _layout(needs: Needs, entry: EntryPoint, by_kind: dict[str, _Bindings]) -> None:
    sets = {
        number: occupant.variable
        for bindings in by_kind.values()
        for (number, _), occupant in bindings.items()
    }
    if sets:
        highest = max(sets)
        what = f"{sets[highest]} is in descriptor set {highest}"
        limit = Within("maxBoundDescriptorSets", highest + 1, unless=_HEAPS)
        needs.within(DESCRIPTOR_SETS, sets[highest], what, limit, entry)
    for kind, bindings in by_kind.items():
        rule, noun = KINDS[kind]
        total = sum([use.descriptors for use in bindings.values()])
        largest = max(reversed(bindings.values()), key=lambda use: use.descriptors).variable
        what = f"{entry} uses {total} {noun}"
        limit = DescriptorCount(f"maxPerStageDescriptor{kind}", total, kind=kind, unless=_HEAPS)
        needs.within(rule, largest, what, limit, entry)


def _occupy(bindings: _Bindings, place: tuple[int, int], count: int, variable: Instruction) -> None:
    if place not in bindings or bindings[place].descriptors < count:
        bindings[place] = _Occupant(variable, count)


def _kinds(variable: Instruction) -> tuple[str, ...]:
    kind = descriptors.kind_of(variable)
    is_combined = data_type(variable).without_arrays.opcode == Op.TypeSampledImage
    if is_combined and kind == descriptors.SAMPLED_IMAGE:
        return "Samplers", "SampledImages"
    return (_COUNTED_AS[kind],) if kind in _COUNTED_AS else ()
