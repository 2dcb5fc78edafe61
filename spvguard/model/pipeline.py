"""A pipeline, as the config or an input declares it."""

from collections.abc import Mapping
from typing import NamedTuple

from spvguard.model.application import Application, PipelineLayout, SpecValues, VertexFormat
from spvguard.model.device import Device


class StageName(NamedTuple):
    """`file#entry:stage`."""

    file: str
    #: Empty for all entry points of the module.
    entry: str = ""
    #: Tells apart entry points that share a name.
    stage: str = ""
    #: None leaves the values to the module's [[specialization]] tables.
    specialization: SpecValues | None = None
    #: The SpecId and the size in bytes of each VkSpecializationMapEntry, if they are known.
    entry_sizes: tuple[tuple[int, int], ...] = ()
    #: The subgroups that this stage is created with, if the pipeline says.
    subgroups: Application | None = None


class LibraryLink(NamedTuple):
    """The layouts of a pipeline that is made of libraries alone, without independent sets."""

    #: None for a null handle.
    layout: PipelineLayout | None
    library_layouts: tuple[PipelineLayout, ...]


class Pipeline(NamedTuple):
    #: Where it is written, for messages.
    origin: str
    stages: tuple[StageName, ...]
    #: None means the profiles that the stages have in common.
    profiles: tuple[Device, ...] | None = None
    #: These are None where the config does not say.
    layout: PipelineLayout | None = None
    topology: str | None = None
    #: By location.
    vertex_inputs: Mapping[int, VertexFormat] | None = None
    #: Whether it is passed over if a module lacks the entry point that a stage names.
    is_optional: bool = False
    #: By location, without those to which nothing can be written.
    color_attachments: Mapping[int, VertexFormat] | None = None
    has_dynamic_write_masks: bool = False
    dual_source_blend: bool | None = None
    #: The file of the shader whose depth this pipeline tests for equality.
    depth_prepass: str | None = None
    #: Whether it only stands for that shader, and so may lack other stages.
    is_depth_prepass: bool = False
    link: LibraryLink | None = None
    #: Whether a draw may set another topology.
    has_dynamic_topology: bool = False
