"""What a module is to the application, as plain data.

The attributes are the keys of `spvguard inspect --format json`, which users store. So a new one
needs a default, and the spelling of a type or a mode may not change.
"""

from __future__ import annotations

from typing import Annotated, Final

from msgspec import Meta, Struct

#: The most structs that may enclose a member.
DEEPEST_MEMBER: Final = 64

#: A float that JSON cannot hold is "inf", "-inf" or "nan".
ConstantValue = bool | int | float | str


class _Data(Struct, frozen=True):
    """A name is "" where the module has none. Sizes, offsets and strides are in bytes."""


class BlockMember(_Data, frozen=True, kw_only=True):
    """A scalar, vector, matrix or pointer, or an array of anything.

    A struct is replaced by its members. An array of structs is followed by them.
    """

    #: Such as `eye`, `camera.eye` or `lights[].colour`.
    name: str
    #: From the start of the block; inside an array, that of its first element.
    offset: int
    size: int
    #: Without the array levels.
    type: str
    #: The length of each level, outermost first; 0 for a runtime array.
    array: tuple[int, ...] = ()
    array_strides: tuple[int, ...] = ()
    matrix_stride: int | None = None
    row_major: bool = False
    #: How many arrays of structs it is inside.
    depth: Annotated[int, Meta(ge=0, le=DEEPEST_MEMBER)] = 0
    #: What a pointer points to. None for other types, and in an inspection saved without it.
    contents: str | None = None


class BlockLayout(_Data, frozen=True, kw_only=True):
    #: The name of the struct type.
    name: str
    #: Up to the end of its data; a runtime array adds nothing.
    size: int
    members: tuple[BlockMember, ...]


class DescriptorBinding(_Data, frozen=True, kw_only=True):
    name: str
    set: int
    binding: int
    #: As a layout in the config spells it, such as `combined_image_sampler`.
    type: str
    #: 0 for a runtime array.
    count: int = 1
    #: For a storage buffer or image: "read", "write" or "read_write".
    access: str | None = None
    #: Such as `image2DArray<f32>`.
    image: str | None = None
    format: str | None = None
    input_attachment_index: int | None = None
    block: BlockLayout | None = None
    #: For a sampler or a sampled image: whether the module does depth comparisons with it.
    depth_compare: bool | None = None
    #: The element type and the shape of a tensor.
    contents: str | None = None


class StageVariable(_Data, frozen=True, kw_only=True):
    """An input or an output. A struct is replaced by its members."""

    name: str
    location: int
    component: int = 0
    #: The second source of dual-source blending has 1.
    index: int = 0
    type: str
    #: Without the level that stands for vertices or primitives.
    array: tuple[int, ...] = ()
    #: Decorations such as Flat, Patch or "XfbBuffer 0".
    qualifiers: tuple[str, ...] = ()
    #: The members of an array of structs, or what a pointer points to.
    contents: str | None = None


class KernelArgument(_Data, frozen=True, kw_only=True):
    name: str
    index: int
    type: str
    #: The members of a struct, or what a pointer points to.
    contents: str | None = None


class SpecializationConstant(_Data, frozen=True, kw_only=True):
    name: str
    spec_id: int
    type: str
    default: ConstantValue
    #: What the specialization gives it, or else its default.
    value: ConstantValue
    used: bool = True


class InspectedEntryPoint(_Data, frozen=True, kw_only=True):
    name: str
    #: The execution model.
    stage: str
    workgroup_size: tuple[int, int, int] | None = None
    #: For each axis, the SpecId that sets it.
    workgroup_spec_ids: tuple[int | None, int | None, int | None] = (None, None, None)
    shared_memory: int = 0
    #: The other execution modes, such as "OutputVertices 3".
    modes: tuple[str, ...] = ()
    #: The descriptors that it uses statically, by set and binding.
    descriptors: tuple[DescriptorBinding, ...] = ()
    push_constants: BlockLayout | None = None
    shader_record: BlockLayout | None = None
    inputs: tuple[StageVariable, ...] = ()
    outputs: tuple[StageVariable, ...] = ()
    #: Only an OpenCL kernel has any.
    arguments: tuple[KernelArgument, ...] = ()


class DeviceNeeds(_Data, frozen=True, kw_only=True):
    #: The oldest Vulkan that can take the module.
    api_version: Annotated[str, Meta(pattern=r"^[0-9]{1,3}\.[0-9]{1,3}$")]
    extensions: tuple[str, ...]
    features: tuple[str, ...]
    #: Such as "subgroupSupportedOperations with VK_SUBGROUP_FEATURE_BALLOT_BIT".
    properties: tuple[str, ...]
    #: How much it takes of each limit, whether or not every device has that much.
    amounts: dict[str, int | float]
    #: The keys of the amounts that are beyond what `api_version` guarantees.
    beyond_guarantee: tuple[str, ...] = ()


class Inspection(_Data, frozen=True, kw_only=True):
    spirv_version: str
    #: Whether an HLSL or Slang compiler wrote it. SPIR-V's columns are their rows.
    transposed_matrices: bool = False
    entry_points: tuple[InspectedEntryPoint, ...]
    specialization_constants: tuple[SpecializationConstant, ...] = ()
    #: The structs that it reaches through buffer device addresses.
    buffer_references: tuple[BlockLayout, ...] = ()
    #: Declared, but used by no entry point, so that a pipeline layout can leave them out.
    unused_descriptors: tuple[DescriptorBinding, ...] = ()
    #: None for a module that is not for Vulkan.
    needs: DeviceNeeds | None = None
    capabilities: tuple[str, ...] = ()
    spirv_extensions: tuple[str, ...] = ()
    #: The VUIDs or rule ids that it breaks on every device, and `newer-spirv` if part is unknown.
    errors: tuple[str, ...] = ()
    #: A hash of its instructions, less names and debug information.
    code_hash: str


class ModuleRecord(_Data, frozen=True, kw_only=True):
    """One module of a file, with one set of values for its specialization constants."""

    path: str
    #: A variant's defines or an embedded array's name.
    module: str | None = None
    #: Such as "vs:vertex", for a source whose entry points are compiled one by one.
    entry_point: str | None = None
    #: The label or the values of a [[specialization]]; None at the defaults.
    specialization: str | None = None
    #: A hash of all its bytes. None for a source, whose binary can depend on its folder.
    file_hash: str | None = None
    inspection: Inspection | None = None
    #: Why there is no inspection.
    problem: str | None = None

    @property
    def variant(self) -> str:
        """What tells it from the other records of its file."""
        return ", ".join(filter(None, [self.module, self._details]))

    @property
    def label(self) -> str:
        name = f"{self.path}#{self.module}" if self.module else self.path
        return f"{name} ({self._details})" if self._details else name

    @property
    def _details(self) -> str:
        values = f"with {self.specialization}" if self.specialization else None
        return ", ".join(filter(None, [self.entry_point, values]))
