"""Puts a captured pipeline together from its own state and that of its libraries."""

from __future__ import annotations

from typing import Final

from spvguard.inputs.captures import container, graphics_state
from spvguard.inputs.captures.archive import CaptureArchive
from spvguard.inputs.captures.captured_layouts import has_independent_sets, layout_of, union
from spvguard.inputs.captures.container import ArchiveEntry, DamageError
from spvguard.inputs.captures.records import NULL, PipelineInfo, SpecializationInfo, StageInfo
from spvguard.inputs.captures.shader_code import ShaderCode
from spvguard.inputs.kind import NamedModule, StageUse, Unit
from spvguard.model.application import Application
from spvguard.model.pipeline import LibraryLink, Pipeline, StageName
from spvguard.model.vulkan_enums import STAGES

# VkStructureType.
_SUBGROUP_SIZE: Final = 1000225001
_LIBRARIES: Final = 1000290000
_LIBRARY_PARTS: Final = 1000320002
_FLAGS_2: Final = 1000470005
# The flags of a pipeline, and those of a stage.
_IS_LIBRARY: Final = 0x800
_DESCRIPTOR_HEAP: Final = 0x10_0000_0000
_VARYING_SUBGROUPS: Final = 0x1
_FULL_SUBGROUPS: Final = 0x2
# VkGraphicsPipelineLibraryFlagBitsEXT.
_VERTEX_INPUT: Final = 0x1
_PRE_RASTERIZATION: Final = 0x2
_FRAGMENT_SHADER: Final = 0x4
_FRAGMENT_OUTPUT: Final = 0x8
_ALL_PARTS: Final = 0xF


def pipeline_unit(archive: CaptureArchive, entry: ArchiveEntry) -> Unit:
    """Empty if the pipeline cannot be checked. The archive then has a fault that says why."""
    info = archive.read(entry)
    if not isinstance(info, PipelineInfo):
        return Unit()
    try:
        return _unit(archive, entry, info)
    except DamageError as problem:
        archive.damaged(entry, problem)
        return Unit()


def _unit(archive: CaptureArchive, entry: ArchiveEntry, info: PipelineInfo) -> Unit:
    origin = container.label(entry.tag, entry.hash)
    libraries, is_whole = _libraries(archive, entry, info)
    is_graphics = entry.tag == container.GRAPHICS
    owners = [(own, _parts(own) if is_graphics else _ALL_PARTS) for own in (info, *libraries)]
    pipeline = _with_layout(Pipeline(origin, ()), archive, owners)
    stages: dict[StageName, NamedModule] = {}
    for stage in (stage for owner, parts in owners for stage in _stages(owner, parts)):
        if stage.module == NULL:
            archive.lacks(f"{origin} names a stage by an identifier instead of a module")
        code = archive.find(container.MODULE, stage.module, ShaderCode)
        if code is None:
            is_whole = False
            continue
        name = _stage_name(stage, code)
        layout = pipeline.layout.name if pipeline.layout else ""
        archive.add_use(stage.module, StageUse(origin, name.specialization, layout))
        stages[name] = NamedModule(code.content, code.name)
    if not (is_whole and stages):
        return Unit()
    if is_graphics:
        pipeline = _with_state(pipeline, archive, owners)
    pipeline = pipeline._replace(stages=tuple(sorted(stages, key=lambda name: name[:3])))
    return Unit(pipelines=[pipeline], linked=list(stages.values()))


def _libraries(
    archive: CaptureArchive, entry: ArchiveEntry, info: PipelineInfo
) -> tuple[list[PipelineInfo], bool]:
    """Those of its libraries too, and whether all could be read."""
    found, seen, is_whole = [info], {entry.hash, NULL}, True
    for linking in found:
        listed = linking.library_info or linking.chained(_LIBRARIES)
        for hash in listed.libraries if listed else ():
            if hash not in seen:
                seen.add(hash)
                if library := archive.find(entry.tag, hash, PipelineInfo):
                    found.append(library)
                else:
                    is_whole = False
    return found[1:], is_whole


def _flags(info: PipelineInfo) -> int:
    return (info.chained(_FLAGS_2) or info).flags


def _parts(info: PipelineInfo) -> int:
    """The parts of a graphics pipeline that it states itself. Vulkan ignores its other state."""
    if stated := info.chained(_LIBRARY_PARTS):
        return stated.flags
    linked = info.chained(_LIBRARIES)
    return 0 if _flags(info) & _IS_LIBRARY or (linked and linked.libraries) else _ALL_PARTS


def _stages(info: PipelineInfo, parts: int) -> list[StageInfo]:
    def part_of(stage: StageInfo) -> int:
        return _FRAGMENT_SHADER if STAGES.get(stage.stage) == "fragment" else _PRE_RASTERIZATION

    return [info.stage] if info.stage else [own for own in info.stages if part_of(own) & parts]


def _stage_name(stage: StageInfo, code: ShaderCode) -> StageName:
    given = stage.specialization_info or SpecializationInfo()
    required = stage.chained(_SUBGROUP_SIZE)
    subgroups = Application(
        subgroup_size=required.required_subgroup_size if required else None,
        varying_subgroups=bool(stage.flags & _VARYING_SUBGROUPS),
        full_subgroups=bool(stage.flags & _FULL_SUBGROUPS),
    )
    sizes = tuple((entry.constant_id, entry.size) for entry in given.map_entries)
    kind = STAGES.get(stage.stage, "")
    return StageName(code.name, stage.name, kind, code.values(given), sizes, subgroups)


def _with_layout(
    pipeline: Pipeline, archive: CaptureArchive, owners: list[tuple[PipelineInfo, int]]
) -> Pipeline:
    (info, own_parts), *libraries = owners
    if _flags(info) & _DESCRIPTOR_HEAP:
        return pipeline
    own = layout_of(archive, info.layout)
    hashes = dict.fromkeys(
        library.layout for library, parts in libraries if _stages(library, parts)
    )
    theirs = [layout for hash in hashes if (layout := layout_of(archive, hash))]
    if not theirs or len(theirs) < len(hashes) or (own is None and info.layout != NULL):
        return pipeline._replace(layout=own)
    if any(has_independent_sets(archive, hash) for hash in hashes):
        return pipeline._replace(layout=union([own, *theirs] if own else theirs))
    # The shaders were compiled against the layouts of their libraries.
    if not own_parts and not _flags(info) & _IS_LIBRARY:
        return pipeline._replace(layout=union(theirs), link=LibraryLink(own, tuple(theirs)))
    return pipeline._replace(layout=own or union(theirs))


def _with_state(
    pipeline: Pipeline, archive: CaptureArchive, owners: list[tuple[PipelineInfo, int]]
) -> Pipeline:
    def owner(part: int) -> PipelineInfo | None:
        return next((info for info, parts in owners if parts & part), None)

    shaders = owner(_PRE_RASTERIZATION)
    has_mesh = shaders and any(STAGES.get(stage.stage) == "mesh" for stage in shaders.stages)
    if not has_mesh and (vertex_input := owner(_VERTEX_INPUT)):
        pipeline = graphics_state.with_vertex_input(pipeline, vertex_input)
    discards = shaders and graphics_state.discards_primitives(shaders)
    if not discards and (output := owner(_FRAGMENT_OUTPUT)):
        pipeline = graphics_state.with_fragment_output(pipeline, output, archive)
    return pipeline
