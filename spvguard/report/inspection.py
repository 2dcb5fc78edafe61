"""The text of `spvguard inspect`.

Git shows it in diffs. So each fact has a line of its own, nothing is padded to line up, and it
leaves out what an optimizer may strip: descriptors and constants that nothing uses.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from spvguard.engine.input_rules import NEWER_SPIRV
from spvguard.model.reflection import (
    BlockLayout,
    BlockMember,
    DescriptorBinding,
    DeviceNeeds,
    InspectedEntryPoint,
    Inspection,
    ModuleRecord,
    SpecializationConstant,
    StageVariable,
)
from spvguard.reflection import phrases
from spvguard.reflection.device_needs import certain_errors, unknown_needs
from spvguard.report.text import safe_lines


def render(records: Sequence[ModuleRecord], with_paths: bool) -> str:
    """A single file is shown without its path, since git passes each version under a new name."""
    parts = []
    for record in records:
        heading = record.label if with_paths else record.variant
        lines = list(_module(record.inspection) if record.inspection else _problem(record))
        lines = _section(heading, lines) if heading else lines
        parts.append(safe_lines(lines))
    return "\n".join(parts)


def _problem(record: ModuleRecord) -> Iterator[str]:
    yield f"not readable: {record.problem}"
    if record.file_hash:
        yield f"content hash: {record.file_hash}"


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return [f"{heading}:", *body] if body else []


def _module(module: Inspection) -> Iterator[str]:
    yield f"SPIR-V {module.spirv_version}"
    if NEWER_SPIRV.id in module.errors:
        yield "newer than this spvguard, so partly unknown (see `spvguard check`)"
    yield from _section("invalid on every device (see `spvguard check`)", certain_errors(module))
    for entry in module.entry_points:
        heading = f"{entry.stage} entry point {entry.name}"
        yield from _section(heading, _entry_point(entry)) or [heading]
    constants = [constant for constant in module.specialization_constants if constant.used]
    yield from _section("specialization constants", map(_constant, constants))
    for block in module.buffer_references:
        yield from _block("buffer reference", block)
    if module.needs:
        yield from _section("needs", [*_needs(module.needs), *unknown_needs(module)])
    else:
        yield from _section("capabilities", module.capabilities)
        yield from _section("extensions", module.spirv_extensions)


def _entry_point(entry: InspectedEntryPoint) -> Iterator[str]:
    if entry.workgroup_size:
        spec_ids = phrases.workgroup_spec_ids(entry.workgroup_spec_ids)
        yield _joined(f"workgroup size: {phrases.workgroup(entry.workgroup_size)}", spec_ids)
    if entry.workgroup_size or entry.shared_memory:
        yield f"shared memory: {entry.shared_memory:,} bytes"
    yield from _section("execution modes", entry.modes)
    for descriptor in entry.descriptors:
        yield from _descriptor(descriptor)
    if entry.push_constants:
        yield from _block("push constants", entry.push_constants)
    if entry.shader_record:
        yield from _block("shader record", entry.shader_record)
    yield from (_variable("input", variable) for variable in entry.inputs)
    yield from (_variable("output", output) for output in entry.outputs)
    yield from (
        _named(f"argument {argument.index}: {argument.type}", argument.name)
        for argument in entry.arguments
    )


def _named(what: str, name: str) -> str:
    return f"{what} {name}" if name else what


def _joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))


def _descriptor(descriptor: DescriptorBinding) -> Iterator[str]:
    yield descriptor_line(descriptor)
    yield from map(_member, descriptor.block.members if descriptor.block else ())


def descriptor_line(descriptor: DescriptorBinding) -> str:
    block, attachment = descriptor.block, descriptor.input_attachment_index
    name = phrases.descriptor_name(descriptor)
    head = _named(f"{phrases.binding(descriptor)}: {phrases.descriptor_type(descriptor)}", name)
    return _joined(
        head + ("" if descriptor.count == 1 else f"[{descriptor.count or ''}]"),
        descriptor.image,
        descriptor.contents,
        "depth comparison" if descriptor.depth_compare else None,
        descriptor.format,
        None if attachment is None else f"input attachment index {attachment}",
        f"block {block.name}" if block and block.name not in ("", name) else None,
        _size(block) if block else None,
        phrases.ACCESS.get(descriptor.access or ""),
    )


def _size(block: BlockLayout) -> str:
    has_runtime_array = any(0 in member.array for member in block.members)
    return f"{block.size:,} bytes" + (" and a runtime array" if has_runtime_array else "")


def block_line(noun: str, block: BlockLayout) -> str:
    return f"{_named(noun, block.name)}: {_size(block)}"


def _block(noun: str, block: BlockLayout) -> Iterator[str]:
    yield block_line(noun, block)
    yield from map(_member, block.members)


def _member(member: BlockMember) -> str:
    strides = " and ".join(map(str, member.array_strides))
    is_matrix = member.matrix_stride is not None
    return "  " * (member.depth + 1) + _joined(
        _named(f"offset {member.offset}: {phrases.typed(member)}", member.name),
        f"array stride {strides}" if strides else None,
        ("RowMajor" if member.row_major else "ColMajor") if is_matrix else None,
        f"matrix stride {member.matrix_stride}" if is_matrix else None,
    )


def _variable(side: str, variable: StageVariable) -> str:
    head = f"{side} {phrases.location(variable)}: {phrases.typed(variable)}"
    return _joined(_named(head, variable.name), *variable.qualifiers)


def _constant(constant: SpecializationConstant) -> str:
    default, value = map(phrases.constant_value, (constant.default, constant.value))
    head = _named(f"SpecId {constant.spec_id}: {constant.type}", constant.name)
    return _joined(f"{head} = {value}", f"default {default}" if default != value else None)


def _needs(needs: DeviceNeeds) -> Iterator[str]:
    yield f"Vulkan {needs.api_version}"
    yield from (f"extension {extension}" for extension in needs.extensions)
    yield from (f"feature {feature}" for feature in needs.features)
    yield from (f"property {name}" for name in needs.properties)
    for limit, amount in needs.amounts.items():
        beyond = limit in needs.beyond_guarantee
        yield _joined(f"{limit} {amount:,}", "more than Vulkan guarantees" if beyond else None)
