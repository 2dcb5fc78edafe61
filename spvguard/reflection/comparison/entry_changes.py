"""How one entry point changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from math import prod
from typing import Final

from spvguard.model.reflection import (
    BlockLayout,
    InspectedEntryPoint,
    KernelArgument,
    StageVariable,
)
from spvguard.reflection import phrases
from spvguard.reflection.comparison.change import INTERFACE, NEEDS, ChangeList, listed, quoted
from spvguard.reflection.comparison.descriptor_changes import compare_descriptors
from spvguard.reflection.comparison.matching import Pairing
from spvguard.reflection.comparison.members import compare_blocks
from spvguard.reflection.phrases import location, typed

_INTERPOLATION: Final = frozenset(["Flat", "NoPerspective", "Centroid", "Sample"])
#: The primitives that a geometry shader takes, which the pipeline's topology has to match.
_INPUT_PRIMITIVES: Final = frozenset(
    ["InputPoints", "InputLines", "InputLinesAdjacency", "Triangles", "InputTrianglesAdjacency"]
)


def compare_entry_points(
    changes: ChangeList, old: InspectedEntryPoint, new: InspectedEntryPoint
) -> None:
    _workgroups(changes, old, new)
    if old.shared_memory != new.shared_memory:
        grew = new.shared_memory > old.shared_memory
        sizes = f"from {old.shared_memory:,} to {new.shared_memory:,} bytes"
        changes.amount(f"shared memory {'grew' if grew else 'shrank'} {sizes}", grew)
    compare_descriptors(changes, old.descriptors, new.descriptors)
    _block(changes, "push constants", old.push_constants, new.push_constants)
    _block(changes, "shader record", old.shader_record, new.shader_record)
    _variables(changes, "input", old.inputs, new.inputs)
    _variables(changes, "output", old.outputs, new.outputs)
    _arguments(changes, old.arguments, new.arguments)
    _modes(changes, old, new)


def _workgroups(changes: ChangeList, old: InspectedEntryPoint, new: InspectedEntryPoint) -> None:
    was, now = old.workgroup_size, new.workgroup_size
    if was != now:
        sizes = f"from {phrases.workgroup(was)} to {phrases.workgroup(now)}"
        kinds = [INTERFACE, NEEDS] if _is_larger(now, was) else [INTERFACE]
        changes.add(f"the workgroup size changed {sizes}", *kinds)
    if old.workgroup_spec_ids != new.workgroup_spec_ids:
        sources = phrases.workgroup_spec_ids(new.workgroup_spec_ids)
        now_is = f"takes {sources} now" if sources else "can no longer be specialized"
        report = changes.add if set(old.workgroup_spec_ids) == {None} else changes.interface
        report(f"the workgroup size {now_is}")


def _is_larger(now: tuple[int, ...] | None, was: tuple[int, ...] | None) -> bool:
    """Whether a workgroup has more invocations than before, in all or along one axis."""
    if now is None or was is None:
        return now is not None
    return prod(now) > prod(was) or any(new > old for new, old in zip(now, was, strict=True))


def _block(
    changes: ChangeList, noun: str, old: BlockLayout | None, new: BlockLayout | None
) -> None:
    if old and new:
        compare_blocks(changes, f"the {noun}", old, new)
    elif new:
        changes.interface(f"uses {new.size:,} bytes of {noun} now")
    elif old:
        changes.interface(f"no longer uses the {noun}")


def _variables(
    changes: ChangeList, noun: str, old: Sequence[StageVariable], new: Sequence[StageVariable]
) -> None:
    variables = Pairing(old, new)
    variables.by_unique(lambda variable: variable.name or None)
    variables.by(lambda variable: (location(variable), typed(variable)))
    if not all(variable.name for variable in (*old, *new)):
        variables.by_unique(typed)
    variables.by(location)

    def label(name: str, variable: StageVariable) -> str:
        return f"the {noun} {quoted(name)}" if name else f"the {typed(variable)} {noun}"

    for was, now in variables.pairs:
        subject = label(now.name or was.name, was)
        if location(was) != location(now):
            target = location(now).removeprefix("location ")
            changes.interface(f"{subject} moved from {location(was)} to {target}")
        subject += f" at {location(now)}"
        if typed(was) != typed(now):
            changes.interface(f"{subject} changed from {typed(was)} to {typed(now)}")
        changes.contents(subject, was.contents, now.contents)
        if gained := [qualifier for qualifier in now.qualifiers if qualifier not in was.qualifiers]:
            _qualifier_report(changes, gained)(f"{subject} is {listed(gained)} now")
        if lost := [qualifier for qualifier in was.qualifiers if qualifier not in now.qualifiers]:
            _qualifier_report(changes, lost)(f"{subject} is no longer {listed(lost)}")
        changes.renamed(was.name, now.name)
    for added in variables.added:
        type = f" ({typed(added)})" if added.name else ""
        changes.interface(f"{label(added.name, added)}{type} is new at {location(added)}")
    for removed in variables.removed:
        changes.interface(f"{label(removed.name, removed)} is gone from {location(removed)}")


def _qualifier_report(changes: ChangeList, qualifiers: list[str]) -> Callable[[str], None]:
    """How a value is interpolated concerns the shader alone."""
    return changes.add if _INTERPOLATION.issuperset(qualifiers) else changes.interface


def _arguments(
    changes: ChangeList, old: Sequence[KernelArgument], new: Sequence[KernelArgument]
) -> None:
    old_positions = {argument.name: argument.index for argument in old if argument.name}
    for was, now in zip_longest(old, new):
        if now is None:
            changes.interface(f"argument {was.index} is gone")
        elif old_positions.get(now.name, now.index) != now.index:
            positions = f"from position {old_positions[now.name]} to {now.index}"
            changes.interface(f"the argument {quoted(now.name)} moved {positions}")
        elif was is None:
            changes.interface(f"argument {now.index} ({now.type}) is new")
        elif was.type != now.type:
            changes.interface(f"argument {now.index} changed from {was.type} to {now.type}")
        else:
            changes.contents(f"argument {now.index}", was.contents, now.contents)
            changes.renamed(was.name, now.name)


def _modes(changes: ChangeList, old: InspectedEntryPoint, new: InspectedEntryPoint) -> None:
    gained = [mode for mode in new.modes if mode not in old.modes]
    lost = [mode for mode in old.modes if mode not in new.modes]
    takes_other_primitives = new.stage == "Geometry" and not _INPUT_PRIMITIVES.isdisjoint(gained)
    report = changes.interface if takes_other_primitives else changes.add
    if gained and lost:
        report(f"the execution modes changed from {listed(lost)} to {listed(gained)}")
    elif gained:
        report(f"runs with {listed(gained)} now")
    elif lost:
        report(f"no longer runs with {listed(lost)}")
