"""The decorations of buffers, descriptors and push constants."""

from typing import Final

from spvguard.analysis.interface.heaps import heap_of
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import (
    checks_decoration,
    checks_entry_point,
    checks_module,
    checks_storage,
    checks_structure,
)
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import any_of, applied_here, defined_here, either, storage_name
from spvguard.spirv.enums import Capability, Decoration, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction
from spvguard.spirv.module import EntryPoint, Module

_RESOURCES: Final = Topic(
    "resources",
    why="A driver matches a shader's resources to the pipeline layout by their decorations.",
    link=f"{VULKAN_SPEC}#interfaces-resources",
)

BLOCK: Final = _RESOURCES.rule(
    "resource-block", "A PushConstant or StorageBuffer variable holds a Block struct.", "06675"
)
UNIFORM_BLOCK: Final = BLOCK.tagged(
    "06676", "A Uniform variable holds a Block or BufferBlock struct."
)
UNBOUND: Final = _RESOURCES.rule(
    "resource-unbound",
    "A buffer, image, sampler or other descriptor has a DescriptorSet and a Binding, unless the "
    "variable is a descriptor heap.",
    "06677",
    fix="Give it a set and a binding: layout(set = S, binding = B) in GLSL, [[vk::binding(B, S)]] "
    "in HLSL.",
)
NOT_BINDABLE: Final = _RESOURCES.rule(
    "resource-not-bindable", "Only descriptors have a DescriptorSet or a Binding.", "06491"
)
PUSH_CONSTANTS: Final = _RESOURCES.rule(
    "resource-push-constants",
    "An entry point lists at most one push constant block.",
    "06673",
    fix="Merge the push constants into one block.",
)
PUSH_CONSTANTS_USED: Final = PUSH_CONSTANTS.tagged(
    "06674", "An entry point uses at most one push constant block."
)
GLSL_LAYOUT: Final = _RESOURCES.rule(
    "resource-glsl-layout",
    "Vulkan has neither the shared nor the packed layout of OpenGL.",
    "04669",
    fix="Declare the block as std140, std430 or scalar.",
)

_DESCRIPTORS: Final = (
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
    StorageClass.UniformConstant,
)
_BINDABLE: Final = (*_DESCRIPTORS, StorageClass.TileAttachmentQCOM)


@checks_storage(*_DESCRIPTORS, StorageClass.PushConstant)
def resource(cx: Context, variable: Instruction) -> None:
    storage = variable.literal(0)
    if storage != StorageClass.UniformConstant:
        _check_block(cx, variable, storage)
    if storage != StorageClass.PushConstant:
        needed = Decoration.DescriptorSet, Decoration.Binding
        missing = [kind for kind in needed if not variable.decoration(kind)]
        if missing and not heap_of(variable):
            what = f"the {storage_name(storage)} variable {variable}"
            cx.report(UNBOUND, variable, f"{what} has no {any_of('Decoration', missing)}")


def _check_block(cx: Context, variable: Instruction, storage: int) -> None:
    struct = data_type(variable).without_arrays
    if not struct.is_struct or struct.decoration(Decoration.Block):
        return
    rule, wanted = BLOCK, "Block"
    if storage == StorageClass.Uniform:
        if struct.decoration(Decoration.BufferBlock):
            return
        rule, wanted = UNIFORM_BLOCK, "Block or BufferBlock"
    what = f"the {storage_name(storage)} variable {variable}"
    message = f"{what} holds {struct}, which has no {wanted} decoration"
    cx.report(rule, variable, message, related=defined_here(struct))


@checks_decoration(Decoration.DescriptorSet, Decoration.Binding)
def bindable(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    if target.type.id and target.type.storage not in _BINDABLE:
        wanted = any_of("StorageClass", _DESCRIPTORS)
        message = f"{annotation} is for {wanted} variables, but {target} is {target.type}"
        cx.report(NOT_BINDABLE, annotation.inst, message, related=defined_here(target))


@checks_structure
def bindable_without_pointer(cx: Context, module: Module) -> None:
    """A variable without a pointer type is rejected later, and its decorations are then skipped."""
    for variable in module.globals:
        if not variable.type.is_pointer and (binding := variable.decoration(Decoration.Binding)):
            bindable(cx, binding)


@checks_module
def glsl_layout(cx: Context, module: Module) -> None:
    for kind in (Decoration.GLSLShared, Decoration.GLSLPacked):
        for annotation in module.annotations.get(kind, ()):
            target = annotation.target
            message = f"{target} has {annotation}, an OpenGL layout that Vulkan does not support"
            cx.report(GLSL_LAYOUT, annotation.target, message, related=applied_here(annotation))


def _push_constants(module: Module) -> list[Instruction]:
    return [
        variable for variable in module.globals if variable.literal(0) == StorageClass.PushConstant
    ]


@checks_entry_point
def push_constants(cx: Context, entry: EntryPoint) -> None:
    module = cx.module
    blocks = module.fact(_push_constants)
    if len(blocks) < 2 or module.has(Capability.PushConstantBanksNV):
        return
    for rule, verb, among in (
        (PUSH_CONSTANTS, "lists", set(entry.interface)),
        (PUSH_CONSTANTS_USED, "uses", set(used_globals(module, entry))),
    ):
        found = [block for block in blocks if block in among]
        if len(found) > 1:
            message = f"{entry} {verb} more than one push constant block: {either(found, 'and')}"
            cx.report(rule, entry.inst, message, related=defined_here(*found), entry=entry)
            return
