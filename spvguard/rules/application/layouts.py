"""An entry point's descriptors and push constants against the application's pipeline layout."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from spvguard.analysis.interface.descriptors import Resource, resources_of, serving_types
from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.arrays import lengths_of
from spvguard.analysis.types.layout import extent, offset_of
from spvguard.engine.context import Context, Finding
from spvguard.engine.registry import checks_entry_point
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import either
from spvguard.model.application import LayoutBinding, PipelineLayout, PushConstantRange
from spvguard.model.device import Device
from spvguard.rules.application.slots import range_faults, slot_faults
from spvguard.spirv import stages
from spvguard.spirv.enums import StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

_LAYOUTS: Final = Topic(
    "pipeline layouts",
    why="The driver finds a shader's resources through the pipeline layout. Where the two "
    "disagree, the shader reads another descriptor or none, and the device may be lost.",
    link=f"{VULKAN_SPEC}#interfaces-resources-setandbinding",
    fix="Change the shader, or else both the application's layout and its copy in the config.",
    standalone=False,
)


class _NamedRule(Rule):
    """A copy of a rule, with the VUID that it has for another kind of pipeline."""

    __slots__ = ("_name",)

    def __init__(self, rule: Rule, name: str) -> None:
        super().__init__(
            rule.topic, rule.id, rule.explanation, rule.vuid_number, rule.fix, rule.severity
        )
        self._name = name

    @property
    def vuid(self) -> str:
        return self._name


class _ForEachPipeline:
    """One statement that Vulkan repeats for graphics, compute and ray tracing pipelines."""

    def __init__(self, id: str, explanation: str, number: str, member: str = "layout") -> None:
        self._graphics = _LAYOUTS.rule(id, explanation, number)
        self._compute, self._ray_tracing = (
            _NamedRule(self._graphics, f"VUID-{structure}-{member}-{number}")
            for structure in ("VkComputePipelineCreateInfo", "VkRayTracingPipelineCreateInfoKHR")
        )

    def of(self, entry: EntryPoint) -> Rule:
        if entry.model in stages.RAY_TRACING:
            return self._ray_tracing
        return self._compute if entry.model in stages.COMPUTE else self._graphics


_BINDING: Final = _ForEachPipeline(
    "application-binding",
    "The layout has each set and binding that an entry point uses, for that entry point's stage.",
    "07988",
)
_TYPE: Final = _ForEachPipeline(
    "application-descriptor-type",
    "The layout's descriptor type suits the resource that the shader declares at that binding.",
    "07990",
)
_COUNT: Final = _ForEachPipeline(
    "application-descriptor-count",
    "The layout's binding has a descriptor for each element of the shader's array.",
    "07991",
)
_INLINE_ARRAY: Final = _ForEachPipeline(
    "application-descriptor-count",
    "An inline uniform block cannot serve an array of blocks.",
    "10391",
    member="None",
)
_PUSH_STAGE: Final = _ForEachPipeline(
    "application-push-constants",
    "The layout has a push-constant range for each stage that uses push constants.",
    "07987",
)
_PUSH_RANGE: Final = _ForEachPipeline(
    "application-push-constants",
    "The whole push-constant block of a stage lies within the layout's range for that stage.",
    "10069",
)
TOO_MANY: Final = _LAYOUTS.rule(
    "application-stage-resources",
    "The layout gives a stage no more resources than maxPerStageResources.",
    "01688",
    fix="List under `stages` only the stages that use each binding, here and in the application.",
)
_TOO_MANY_BY_MODEL: Final = {
    **dict.fromkeys(stages.COMPUTE, TOO_MANY.tagged("01687")),
    **dict.fromkeys(stages.RAY_TRACING, TOO_MANY.tagged("03428")),
}

_RANGE_HELP: Final = (
    "unused members count too, so declare only those that the stage reads, at explicit offsets; "
    "or widen the range"
)
_INLINE: Final = "inline_uniform_block"
#: The descriptor types that maxPerStageResources does not count.
_UNCOUNTED: Final = ("sampler", _INLINE, "acceleration_structure", "tensor")


@checks_entry_point
def entry_point_fits_the_layout(cx: Context, entry: EntryPoint) -> None:
    if layout := cx.application.layout:
        cx.findings += layout_faults(cx.module, entry, layout)


@checks_entry_point
def layout_fits_the_device(cx: Context, entry: EntryPoint) -> None:
    if (layout := cx.application.layout) and cx.device:
        cx.findings += limit_faults(entry, layout, cx.device)


def layout_faults(module: Module, entry: EntryPoint, layout: PipelineLayout) -> Iterator[Finding]:
    if entry.model not in STAGE_OF:
        return
    fitting = []
    for resource in resources_of(module, entry):
        if fault := _resource_fault(module, entry, layout, resource):
            yield fault
        else:
            fitting.append(resource)
    if layout.is_ordered:
        yield from _order_faults(entry, layout, fitting)
        yield from slot_faults(entry, layout, fitting)
        yield from range_faults(module, entry, layout, fitting)
    for variable in used_globals(module, entry):
        if variable.type.storage == StorageClass.PushConstant:
            yield from _push_constant_faults(module, entry, layout, variable)


def limit_faults(entry: EntryPoint, layout: PipelineLayout, device: Device) -> Iterator[Finding]:
    """Checks maxPerStageResources, except with update-after-bind sets, which it does not count."""
    limit = device.limits.get("maxPerStageResources")
    # A config does not say which of its sets are of that kind.
    may_be_after_bind = not layout.is_captured and any(
        feature.endswith("UpdateAfterBind") for feature in device.features
    )
    if limit is None or may_be_after_bind or entry.model not in STAGE_OF:
        return
    total = sum(
        binding.descriptor_count
        for binding in layout.bindings
        if binding.binding is not None
        and _is_visible(binding, entry)
        and not binding.is_after_bind
        and binding.type not in _UNCOUNTED
    )
    if total > limit:
        yield Finding(
            _TOO_MANY_BY_MODEL.get(entry.model, TOO_MANY),
            entry.inst,
            f"the layout '{layout.name}' gives {entry} {total} resources, "
            f"so maxPerStageResources must be at least {total}",
            help=f"the profile {device.name} has {limit}",
            entry=entry,
            cause="maxPerStageResources",
            amount=total,
        )


def _is_visible(declared: LayoutBinding | PushConstantRange, entry: EntryPoint) -> bool:
    return declared.stages is None or STAGE_OF[entry.model] in declared.stages


def _resource_fault(
    module: Module, entry: EntryPoint, layout: PipelineLayout, resource: Resource
) -> Finding | None:
    variable, name = resource.variable, f"the layout '{layout.name}'"

    def fault(rules: _ForEachPipeline, problem: str, amount: int | None = None) -> Finding:
        message = f"{variable} at {resource.place} is {problem}"
        help = _where_it_fits(entry, layout, resource) if amount is None else ""
        rule, cause = rules.of(entry), resource.place
        return Finding(rule, variable, message, help, entry=entry, cause=cause, amount=amount)

    visible = layout.entries_for(resource.set, resource.binding, STAGE_OF[entry.model])
    if not visible:
        declared = layout.entries_at(resource.set, resource.binding)
        others = dict.fromkeys(stage for binding in declared for stage in binding.stages or ())
        has = "has no such binding"
        if others:
            has = f"gives that binding only to {either(others, 'and')} shaders"
        return fault(_BINDING, f"used by {entry}, but {name} {has}")
    types = serving_types(variable)
    suitable = [binding for binding in visible if not types or binding.type in types]
    if not suitable:
        has = either(dict.fromkeys(binding.type for binding in visible))
        return fault(_TYPE, f"{resource.description}, but {name} has {has} there")
    type = data_type(variable)
    if not type.is_array:
        return None
    length = lengths_of(module, type).total
    counts = [binding.descriptor_count for binding in suitable if binding.type != _INLINE]
    if not counts:
        return fault(_INLINE_ARRAY, f"an array, but {name} has an {_INLINE} there", length)
    if length > max(counts):
        problem = f"an array of {length}, but {name} has count = {max(counts)} there"
        return fault(_COUNT, problem, length)
    return None


def _where_it_fits(entry: EntryPoint, layout: PipelineLayout, resource: Resource) -> str:
    types = serving_types(resource.variable)
    fitting = [
        binding
        for binding in layout.bindings
        if binding.type in types and _is_visible(binding, entry)
    ]
    if not fitting:
        return ""
    has = f"the layout takes {resource.description} of this stage"
    if len(fitting) == 1 and fitting[0].binding is not None:
        return f"{has} at set {fitting[0].set}, binding {fitting[0].binding}"
    return f"{has} in set {either(sorted({binding.set for binding in fitting}))}"


def _order_faults(
    entry: EntryPoint, layout: PipelineLayout, resources: list[Resource]
) -> Iterator[Finding]:
    """Matches each set's bindings, in ascending order, to the first layout entry that fits."""
    reached: dict[int, tuple[int, Resource]] = {}
    for resource in sorted(resources, key=lambda resource: (resource.set, resource.binding)):
        declared = layout.entries_at(resource.set, resource.binding)
        types = serving_types(resource.variable)
        positions = [
            position
            for position, binding in enumerate(declared)
            if binding.binding is None and binding.type in types and _is_visible(binding, entry)
        ]
        least, earlier = reached.get(resource.set, (0, resource))
        if possible := [position for position in positions if position >= least]:
            reached[resource.set] = possible[0], resource
        elif positions and earlier.binding != resource.binding:
            order = ", ".join(binding.type for binding in declared if _is_visible(binding, entry))
            yield Finding(
                _TYPE.of(entry),
                resource.variable,
                f"{resource.variable} at {resource.place} is {resource.description}, which the "
                f"layout '{layout.name}' puts before {earlier.description} such as "
                f"{earlier.variable} at binding {earlier.binding}",
                help=f"number the bindings of this set in the order {order}",
                related=[(earlier.variable, f"{earlier.variable} is declared here")],
                entry=entry,
                cause=resource.place,
            )


def _push_constant_faults(
    module: Module, entry: EntryPoint, layout: PipelineLayout, variable: Instruction
) -> Iterator[Finding]:
    block, stage = data_type(variable), STAGE_OF[entry.model]
    if not block.members:
        return
    start = min(offset_of(block, member) or 0 for member in range(len(block.members)))
    end = extent(module, block)
    ours = f"the push constants in {variable} take bytes {start} to {end}"
    name, cause = f"the layout '{layout.name}'", f"push constants of the {stage} stage"
    given = next(
        (constant for constant in layout.push_constants if _is_visible(constant, entry)), None
    )
    if given is None:
        message = f"{ours}, but {name} has no push-constant range for {stage} shaders"
        yield Finding(_PUSH_STAGE.of(entry), variable, message, entry=entry, cause=cause)
    elif start < given.offset or end > given.offset + given.size:
        theirs = f"{given.offset} to {given.offset + given.size}"
        message = f"{ours}, but {name} gives {stage} shaders only bytes {theirs}"
        rule = _PUSH_RANGE.of(entry)
        yield Finding(rule, variable, message, _RANGE_HELP, entry=entry, cause=cause, amount=end)
