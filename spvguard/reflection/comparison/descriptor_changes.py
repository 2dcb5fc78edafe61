"""How the descriptors of an entry point changed."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from spvguard.model.reflection import DescriptorBinding
from spvguard.reflection.comparison.change import ChangeList, quoted
from spvguard.reflection.comparison.matching import Pairing
from spvguard.reflection.comparison.members import block_shape, compare_blocks
from spvguard.reflection.phrases import ACCESS, binding, descriptor_name, descriptor_type


def compare_descriptors(
    changes: ChangeList, old: Sequence[DescriptorBinding], new: Sequence[DescriptorBinding]
) -> None:
    descriptors = Pairing(_combined(old), _combined(new))
    descriptors.by(_named_place)
    descriptors.by_unique(lambda descriptor: descriptor_name(descriptor) or None)
    descriptors.by_unique(
        lambda descriptor: (descriptor.block.name or None) if descriptor.block else None
    )
    descriptors.by(lambda descriptor: (_place(descriptor), _shape(descriptor)))
    if not all(map(descriptor_name, (*old, *new))):
        descriptors.by_unique(_shape)
    descriptors.by(lambda descriptor: (_place(descriptor), descriptor.type))
    descriptors.by(_place)
    for was, now in descriptors.pairs:
        _compare(changes, was, now)
    for added in descriptors.added:
        changes.interface(f"{_introduced(added)} is new at {binding(added)}")
    for removed in descriptors.removed:
        changes.interface(f"{_introduced(removed)} at {binding(removed)} is no longer used")


def _combined(descriptors: Sequence[DescriptorBinding]) -> list[DescriptorBinding]:
    """An image and a sampler at one binding are how HLSL takes a combined image sampler."""
    samplers = {_place(descriptor) for descriptor in descriptors if descriptor.type == "sampler"}
    shared = samplers & {
        _place(descriptor) for descriptor in descriptors if descriptor.type == "sampled_image"
    }
    return [
        replace(descriptor, type="combined_image_sampler")
        if _place(descriptor) in shared
        else descriptor
        for descriptor in descriptors
        if not (descriptor.type == "sampler" and _place(descriptor) in shared)
    ]


def _place(descriptor: DescriptorBinding) -> tuple[int, int]:
    return descriptor.set, descriptor.binding


def _named_place(descriptor: DescriptorBinding) -> tuple[object, ...] | None:
    name = descriptor_name(descriptor)
    return (_place(descriptor), name, descriptor.type) if name else None


def _shape(descriptor: DescriptorBinding) -> tuple[object, ...]:
    layout = block_shape(descriptor.block) if descriptor.block else ()
    return descriptor.type, descriptor.count, descriptor.image, layout


def _introduced(descriptor: DescriptorBinding) -> str:
    name = descriptor_name(descriptor)
    return f"the {descriptor_type(descriptor)}" + (f" {quoted(name)}" if name else "")


def _compare(changes: ChangeList, old: DescriptorBinding, new: DescriptorBinding) -> None:
    name = descriptor_name(new) or descriptor_name(old)
    subject = quoted(name) if name else f"the {descriptor_type(old)} at {binding(new)}"
    if _place(old) != _place(new):
        mover = quoted(name) if name else f"the {descriptor_type(old)}"
        changes.interface(f"{mover} moved {_move(old, new)}")
    if old.type != new.type:
        changes.interface(
            f"{subject} changed from {descriptor_type(old)} to {descriptor_type(new)}"
        )
    if old.count != new.count:
        changes.interface(f"{subject} changed from {_count(old)} to {_count(new)}")
    if old.image and new.image and old.image != new.image:
        changes.interface(f"{subject} changed from {old.image} to {new.image}")
    if old.type == new.type:
        _compare_use(changes, subject, old, new)
    if {old.depth_compare, new.depth_compare} == {False, True}:
        state = "now" if new.depth_compare else "no longer"
        changes.interface(f"{subject} is {state} used for depth comparisons")
    changes.contents(subject, old.contents, new.contents)
    if old.block and new.block:
        compare_blocks(changes, subject, old.block, new.block)
    changes.renamed(descriptor_name(old), descriptor_name(new))


def _compare_use(
    changes: ChangeList, subject: str, old: DescriptorBinding, new: DescriptorBinding
) -> None:
    if old.format != new.format:
        formats = f"from {old.format or 'Unknown'} to {new.format or 'Unknown'}"
        changes.interface(f"the format of {subject} changed {formats}")
    if old.input_attachment_index != new.input_attachment_index:
        indices = f"from {old.input_attachment_index} to {new.input_attachment_index}"
        changes.interface(f"the input attachment index of {subject} changed {indices}")
    if old.access != new.access and new.access in ACCESS:
        # The application's barriers have to cover a new kind of access.
        report = changes.add if old.access == "read_write" else changes.interface
        report(f"{subject} is {ACCESS[new.access]} now")


def _move(old: DescriptorBinding, new: DescriptorBinding) -> str:
    if old.set != new.set:
        return f"from {binding(old)} to {binding(new)}"
    in_set = f" in set {new.set}" if new.set else ""
    return f"from binding {old.binding} to {new.binding}{in_set}"


def _count(descriptor: DescriptorBinding) -> str:
    if descriptor.count == 1:
        return "1 descriptor"
    return f"{descriptor.count:,} descriptors" if descriptor.count else "a runtime array"
