"""The limits that a captured layout takes, even where its shaders use only a part of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Final

from spvguard.engine.rule import Rule
from spvguard.model.application import PipelineLayout
from spvguard.rules.device.requirements import Within
from spvguard.rules.device.resources import DESCRIPTOR_SETS, KINDS, PUSH_CONSTANTS, DescriptorCount

#: By descriptor type, the keys of KINDS that it counts as.
_COUNTED_AS: Final = {
    "sampler": ("Samplers",),
    "combined_image_sampler": ("Samplers", "SampledImages"),
    "sampled_image": ("SampledImages",),
    "uniform_texel_buffer": ("SampledImages",),
    "storage_image": ("StorageImages",),
    "storage_texel_buffer": ("StorageImages",),
    "uniform_buffer": ("UniformBuffers",),
    "uniform_buffer_dynamic": ("UniformBuffers",),
    "storage_buffer": ("StorageBuffers",),
    "storage_buffer_dynamic": ("StorageBuffers",),
    "input_attachment": ("InputAttachments",),
}


def layout_limits(layout: PipelineLayout | None, stage: str) -> Iterator[tuple[Rule, str, Within]]:
    """Each limit with its rule, and with what takes that much of it."""
    if not (layout and layout.is_captured):
        return
    name = f"the layout '{layout.name}'"
    for given in layout.push_constants:
        if given.stages is None or stage in given.stages:
            end = given.offset + given.size
            what = f"{name} has a push-constant range that ends at byte {end}"
            yield PUSH_CONSTANTS, what, Within("maxPushConstantsSize", end)
    visible = [own for own in layout.bindings if own.stages is None or stage in own.stages]
    if visible:
        highest = max(binding.set for binding in visible)
        what = f"{name} has a descriptor set {highest}"
        yield DESCRIPTOR_SETS, what, Within("maxBoundDescriptorSets", highest + 1)
    totals: Counter[str] = Counter()
    for binding in visible:
        totals.update(dict.fromkeys(_COUNTED_AS.get(binding.type, ()), binding.descriptor_count))
    for kind, total in totals.items():
        rule, noun = KINDS[kind]
        what = f"{name} gives {stage} shaders {total} {noun}"
        yield rule, what, DescriptorCount(f"maxPerStageDescriptor{kind}", total, kind=kind)
