"""Words for the parts of an inspection, which its text and the comparison share."""

from __future__ import annotations

from typing import Final

from spvguard.model.diagnostic import Diagnostic
from spvguard.model.reflection import (
    BlockMember,
    ConstantValue,
    DescriptorBinding,
    StageVariable,
)

ACCESS: Final = {"read": "read-only", "write": "write-only", "read_write": "read-write"}


def typed(thing: BlockMember | StageVariable) -> str:
    """Such as `vec4<f32>[6]`."""
    return thing.type + "".join(f"[{length or ''}]" for length in thing.array)


def descriptor_name(descriptor: DescriptorBinding) -> str:
    """A block without an instance name goes by the name of its type."""
    return descriptor.name or (descriptor.block.name if descriptor.block else "")


def descriptor_type(descriptor: DescriptorBinding) -> str:
    return descriptor.type.replace("_", " ")


def binding(descriptor: DescriptorBinding) -> str:
    return f"set {descriptor.set}, binding {descriptor.binding}"


def location(variable: StageVariable) -> str:
    component = f", component {variable.component}" if variable.component else ""
    index = f", index {variable.index}" if variable.index else ""
    return f"location {variable.location}{component}{index}"


def workgroup(size: tuple[int, int, int] | None) -> str:
    return " x ".join(map(str, size)) if size else "undeclared"


def workgroup_spec_ids(spec_ids: tuple[int | None, ...]) -> str:
    axes = zip("xyz", spec_ids, strict=True)
    return ", ".join(
        f"{axis} from SpecId {spec_id}" for axis, spec_id in axes if spec_id is not None
    )


def constant_value(value: ConstantValue) -> str:
    return str(value).lower()


def problem_text(cause: Diagnostic) -> str:
    """Why a module has no inspection. It does not name the module's own file."""
    if cause.source and not cause.line:
        return f"{cause.source.path}:{cause.source.line}: {cause.message}"
    return f"line {cause.line}: {cause.message}" if cause.line else cause.message
