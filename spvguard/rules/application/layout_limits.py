"""The limits that a captured layout takes, even where its shaders use only a part of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from spvguard.engine.rule import Rule
from spvguard.model.application import LayoutBinding, PipelineLayout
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


def layout_limits(
    layout: PipelineLayout | None, stages: Sequence[str]
) -> Iterator[tuple[int, Rule, str, Within]]:
    """Each limit with the position of the stage to blame, its rule, and what takes that much.

    Sets and ranges count even if no stage of the pipeline sees them. The first stage gets those.
    """
    if not (layout and layout.is_captured and stages):
        return

    def seeing(visible_to: tuple[str, ...] | None) -> list[int]:
        return [at for at, stage in enumerate(stages) if visible_to is None or stage in visible_to]

    name = f"the layout '{layout.name}'"
    for given in layout.push_constants:
        end = given.offset + given.size
        what = f"{name} has a push-constant range that ends at byte {end}"
        for position in seeing(given.stages) or [0]:
            yield position, PUSH_CONSTANTS, what, Within("maxPushConstantsSize", end)
    if count := layout.set_count:
        in_last = [binding for binding in layout.bindings if binding.set == count - 1]
        what = f"{name} has a descriptor set {count - 1}"
        for position in sorted({at for own in in_last for at in seeing(own.stages)}) or [0]:
            yield position, DESCRIPTOR_SETS, what, Within("maxBoundDescriptorSets", count)
    for position, stage in enumerate(stages):
        visible = [own for own in layout.bindings if own.stages is None or stage in own.stages]
        ordinary = _descriptor_counts(own for own in visible if not own.is_after_bind)
        for kind, total in _descriptor_counts(visible).items():
            (rule, noun), key = KINDS[kind], f"maxPerStageDescriptor{kind}"
            gives = f"{name} gives {stage} shaders"
            if count := ordinary[kind]:
                what = f"{gives} {count} {noun} in sets without update after bind"
                yield position, rule, what, Within(key, count)
            if total > count:
                limit = DescriptorCount(key, total, kind=kind)
                yield position, rule, f"{gives} {total} {noun}", limit


def _descriptor_counts(bindings: Iterable[LayoutBinding]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for binding in bindings:
        for kind in _COUNTED_AS.get(binding.type, ()):
            totals[kind] += binding.descriptor_count
    return totals
