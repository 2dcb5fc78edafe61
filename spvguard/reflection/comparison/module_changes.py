"""How one module changed."""

from __future__ import annotations

from collections.abc import Sequence

from spvguard.model.reflection import (
    BlockLayout,
    InspectedEntryPoint,
    Inspection,
    SpecializationConstant,
)
from spvguard.reflection.comparison.change import ChangeList, ModuleChange, quoted
from spvguard.reflection.comparison.entry_changes import compare_entry_points
from spvguard.reflection.comparison.matching import Pairing
from spvguard.reflection.comparison.members import block_shape, compare_blocks
from spvguard.reflection.comparison.need_changes import compare_amounts, compare_needs
from spvguard.reflection.phrases import constant_value


def compare_modules(old: Inspection, new: Inspection) -> list[ModuleChange]:
    """Empty if at most the code changed."""
    changes = ChangeList(old.transposed_matrices != new.transposed_matrices)
    compare_needs(changes, old, new)
    entries = _entry_points(changes, old, new)
    _constants(changes, old.specialization_constants, new.specialization_constants)
    _buffer_references(changes, old.buffer_references, new.buffer_references)
    if old.needs and new.needs:
        compare_amounts(changes, old.needs, new.needs, all_paired=not entries.added)
    if old.spirv_version != new.spirv_version:
        versions = f"from {old.spirv_version} to {new.spirv_version}"
        # For Vulkan, `compare_needs` has already reported a need for a newer API version.
        grew = new.needs is None and new.spirv_version > old.spirv_version
        changes.amount(f"the SPIR-V version changed {versions}", grew)
    return changes.finished()


def _entry_points(
    changes: ChangeList, old: Inspection, new: Inspection
) -> Pairing[InspectedEntryPoint]:
    entries = Pairing(old.entry_points, new.entry_points)
    entries.by(lambda entry: (entry.stage, entry.name))
    entries.by_unique(lambda entry: entry.stage)
    for added in entries.added:
        changes.interface(f"the {added.stage} entry point {quoted(added.name)} is new")
    for removed in entries.removed:
        changes.interface(f"the {removed.stage} entry point {quoted(removed.name)} is gone")
    for was, now in entries.pairs:
        if was.name != now.name:
            names = f"{quoted(was.name)} is called {quoted(now.name)}"
            changes.interface(f"the {now.stage} entry point {names} now")
        if len(new.entry_points) > 1:
            changes.entry_point = f"{now.stage} {quoted(now.name)}"
        compare_entry_points(changes, was, now)
        changes.entry_point = None
    return entries


def _constants(
    changes: ChangeList,
    old: Sequence[SpecializationConstant],
    new: Sequence[SpecializationConstant],
) -> None:
    constants = Pairing(
        [constant for constant in old if constant.used],
        [constant for constant in new if constant.used],
    )
    constants.by_unique(lambda constant: constant.name or None)
    constants.by(lambda constant: constant.spec_id)

    def label(constant: SpecializationConstant) -> str:
        number = f"SpecId {constant.spec_id}"
        return f"{quoted(constant.name)} ({number})" if constant.name else number

    for was, now in constants.pairs:
        if was.spec_id != now.spec_id:
            changes.interface(
                f"{quoted(now.name)} moved from SpecId {was.spec_id} to {now.spec_id}"
            )
        if was.type != now.type:
            changes.interface(f"{label(now)} changed from {was.type} to {now.type}")
        if was.default != now.default:
            values = f"from {constant_value(was.default)} to {constant_value(now.default)}"
            changes.add(f"the default of {label(now)} changed {values}")
        changes.renamed(was.name, now.name)
    for added in constants.added:
        default = constant_value(added.default)
        changes.add(
            f"the specialization constant {label(added)} is new, with the default {default}"
        )
    for removed in constants.removed:
        changes.interface(f"the specialization constant {label(removed)} is no longer used")


def _buffer_references(
    changes: ChangeList, old: Sequence[BlockLayout], new: Sequence[BlockLayout]
) -> None:
    structs = Pairing(old, new)
    structs.by(lambda block: block)
    structs.by(lambda block: block.name or None)
    structs.by(block_shape)
    structs.by_unique(lambda block: True)  # If just one is left on each side.
    for was, now in structs.pairs:
        compare_blocks(changes, "a buffer reference", was, now)
    for verb, blocks, others in (("is new", structs.added, old), ("is gone", structs.removed, new)):
        # Without names, structs of the same shape are listed once.
        unnamed = {block_shape(other) for other in others if not other.name}
        for block in blocks:
            if block_shape(block) not in unnamed:
                name = quoted(block.name) if block.name else f"of {block.size:,} bytes"
                changes.interface(f"the buffer reference {name} {verb}")
