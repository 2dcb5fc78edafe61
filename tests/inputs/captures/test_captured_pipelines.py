"""What the rules learn from the pipelines of an archive."""

import struct

import pytest
from vulkan_object import get_vulkan_object

from spvguard.model.vulkan_enums import FORMATS, TOPOLOGIES
from tests.inputs.captures.shaders import (
    FRAGMENT,
    LINE_GEOMETRY,
    THREE_OUTPUTS,
    VERTEX,
    buffer_user,
    shared_memory,
)
from tests.inputs.captures.writer import NULL, stage
from tests.runs.pipelines.shaders import fragment
from tests.samples import BAD, GOOD

RGBA8, RGBA8_UINT = 37, 41
UNIFORMS = [(1, 6, 1, 32)]
BFLOAT = "%bf16 = OpTypeFloat 16 BFloat16KHR\n%flag = OpSpecConstant %bf16 1"
TOO_LONG = {0: struct.pack("<I", 1 << 20)}


def rendering(*formats):
    return [{"sType": 1000044002, "colorAttachmentFormats": formats}]


def dynamic(*states):
    return {"dynamicState": {"dynamicState": states}}


def blend(**state):
    return {"colorBlendState": {"attachments": [{"colorWriteMask": 15, **state}]}}


def test_formats_have_the_numbers_of_the_registry():
    known = {field.value: field.name for field in get_vulkan_object().enums["VkFormat"].fields}
    assert [f.name for n, f in FORMATS.items() if known[n] != f"VK_FORMAT_{f.name}"] == []


NO_INPUTS = {"vertexInputState": {}}
POINTS = {"inputAssemblyState": {"topology": 0}}
DYNAMIC_TOPOLOGY = dynamic(1000267002)
INTEGERS = {"pNext": rendering(RGBA8_UINT)}
TWO_TARGETS = {"pNext": rendering(RGBA8, RGBA8)}
DUAL = {"pNext": rendering(RGBA8), **blend(blendEnable=1, dstColorBlendFactor=16)}
RESOLVE = [{"sType": 1000628002, "customResolve": 1, "colorAttachmentFormats": [RGBA8]}]
REMAPPED = [{"sType": 1000232001, "colorAttachmentLocations": [0xFFFFFFFF, 0]}]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({}, []),
        (NO_INPUTS, ["07904"]),
        (NO_INPUTS | dynamic(1000352000), []),
        ({"vertexInputState": {"attributes": [{"location": 0, "format": RGBA8_UINT}]}}, ["08733"]),
        ({"vertexInputState": {"attributes": [{"location": 0, "format": 1000999000}]}}, []),
        (POINTS, ["08773"]),
        (POINTS | DYNAMIC_TOPOLOGY, ["08773"]),
        (INTEGERS, ["pipeline-attachment"]),
        (INTEGERS | blend(colorWriteMask=0), []),
        (INTEGERS | {"rasterizationState": {"rasterizerDiscardEnable": 1}}, []),
        ({"pNext": rendering(RGBA8_UINT, RGBA8) + REMAPPED}, []),
        ({"pNext": rendering(RGBA8_UINT) + RESOLVE}, []),
        (TWO_TARGETS, ["pipeline-attachment-unwritten"]),
        (TWO_TARGETS | dynamic(1000455012), []),
        (DUAL, ["00608", "pipeline-dual-source"]),
        (DUAL | dynamic(1000455011), []),
    ],
)
def test_static_state_applies_and_dynamic_state_is_unknown(archive, names, state, expected):
    stages = stage("fragment", archive.module(FRAGMENT)), stage("vertex", archive.module(VERTEX))
    archive.graphics(*stages, **state)
    assert sorted(names(archive)) == expected


@pytest.mark.parametrize(
    ("topology", "state", "config", "expected"),
    [
        ("line_list_with_adjacency", {}, 'profiles = ["p"]', ["00738"]),
        ("line_list_with_adjacency", DYNAMIC_TOPOLOGY, 'profiles = ["p"]', []),
        ("triangle_list", DYNAMIC_TOPOLOGY, 'profiles = ["p"]', ["00738"]),
        ("patch_list", DYNAMIC_TOPOLOGY, 'profiles = ["p"]', ["08889"]),
        ("patch_list", DYNAMIC_TOPOLOGY, 'profiles = ["unrestricted"]', []),
        ("patch_list", DYNAMIC_TOPOLOGY, 'profiles = ["unrestricted", "p"]', ["08889"]),
        ("patch_list", DYNAMIC_TOPOLOGY, "", []),
    ],
)
def test_a_dynamic_topology_keeps_its_class(
    archive, project, check, topology, state, config, expected
):
    config += """
[profile.p]
features = ["geometryShader"]
[profile.unrestricted]
extends = ["p"]
limits = { dynamicPrimitiveTopologyUnrestricted = true }
"""
    archive.graphics(
        stage("vertex", archive.module(VERTEX)),
        stage("geometry", archive.module(LINE_GEOMETRY)),
        inputAssemblyState={"topology": TOPOLOGIES.index(topology)},
        **state,
    )
    project({"spvguard.toml": config, "game.foz": bytes(archive)})
    assert [found["vuid"][-5:] for found in check("game.foz").files["game.foz"]] == expected


@pytest.mark.parametrize("section", ["renderPasses", "renderPasses2"])
@pytest.mark.parametrize(("subpass", "expected"), [(0, []), (1, ["pipeline-attachment"])])
def test_attachments_come_from_the_subpass(archive, names, section, subpass, expected):
    render_pass = {
        "attachments": [{"format": RGBA8_UINT}, {"format": RGBA8}],
        "subpasses": [{"colorAttachments": [{"attachment": number}]} for number in (1, 0)],
    }
    stages = stage("vertex", archive.module(VERTEX)), stage("fragment", archive.module(FRAGMENT))
    archive.graphics(*stages, renderPass=archive.add(section, render_pass), subpass=subpass)
    assert names(archive) == expected


def test_libraries_are_linked_and_give_only_their_own_parts(archive, names):
    inputs = archive.library(1, **NO_INPUTS)
    shaders = archive.library(2, stage("vertex", archive.module(VERTEX)), **POINTS)
    shading = archive.library(4, stage("fragment", archive.module(fragment(3))))
    assert names(archive) == []
    archive.link(
        archive.library(0, pNext=[{"sType": 1000290000, "libraries": [inputs]}]), shaders, shading
    )
    assert sorted(names(archive)) == ["07904", "08743"]


@pytest.mark.parametrize(("flags", "expected"), [(0, ["07827"]), (2, [])])
def test_a_link_without_a_layout(archive, names, flags, expected):
    vertex = stage("vertex", archive.module(VERTEX))
    archive.link(archive.library(2, vertex, layout=archive.layout(flags=flags)), layout=NULL)
    assert names(archive) == expected


def test_ray_tracing_stages_meet_the_layout(archive, names):
    text = buffer_user().replace("GLCompute", "RayGenerationKHR").replace("OpExecutionMode", ";")
    text = "OpCapability RayTracingKHR\n" + text.replace(
        "OpMemoryModel", 'OpExtension "SPV_KHR_ray_tracing" OpMemoryModel'
    )
    stages = [stage("raygen", archive.module(text))]
    archive.add("raytracingPipelines", {"stages": stages, "layout": archive.layout(UNIFORMS)})
    assert "07988" in names(archive)


@pytest.mark.parametrize(
    ("row", "expected"),
    [((1, 6, 1, 0x7FFFFFFF), []), ((1, 7, 1, 32), ["07990"]), ((1, 6, 0, 32), ["07988"])],
)
def test_the_layout_applies(archive, names, row, expected):
    archive.compute(stage("compute", archive.module(buffer_user())), archive.layout([row]))
    assert names(archive) == expected


def test_a_descriptor_heap_has_no_layout(archive, names):
    heap = [{"sType": 1000470005, "flags": 1 << 36}]
    archive.compute(stage("compute", archive.module(buffer_user())), NULL, pNext=heap)
    assert names(archive) == []


def test_values_take_the_types_of_their_constants(archive, findings):
    values = TOO_LONG | {1: struct.pack("<f", 0.5), 2: b"\2\0\0\0", 3: b"\xff" * 4, 9: b"?"}
    module = archive.module(shared_memory())
    pipeline = archive.compute(stage("compute", module, values))
    [found] = findings(archive)
    assert found["specialization"] == {"0": 1 << 20, "1": 0.5, "2": True, "3": -1}
    assert found["module"] == f"reduce.comp@{module}"
    assert found["related"][-1]["message"] == f"in compute pipeline {pipeline}"


def test_defaults_that_no_pipeline_uses_do_not_count(archive, names):
    module = archive.module(shared_memory(default=1 << 20))
    assert names(archive) == ["06530"]
    archive.compute(stage("compute", module, {0: b"\4\0\0\0", 1: b"\0\0\x80\x7f"}))
    assert names(archive) == []


def test_constants_of_two_types_share_a_spec_id(archive, names):
    module = archive.module(shared_memory().replace("SpecId 3", "SpecId 0"))
    archive.compute(stage("compute", module, TOO_LONG))
    assert names(archive) == ["06530"]


def test_an_entry_of_the_wrong_size(archive, names):
    archive.compute(stage("compute", archive.module(shared_memory()), {2: b"\1"}))
    assert names(archive) == ["00776"]


def test_subgroups_are_those_of_the_stage(archive, names):
    required = [{"sType": 1000225001, "requiredSubgroupSize": 32}]
    archive.compute(stage("compute", archive.module(GOOD), flags=2, pNext=required))
    assert "02757" in names(archive)


def test_a_fault_is_reported_once_for_all_pipelines(archive, findings):
    bad, unbound, large = map(archive.module, [BAD, buffer_user(), shared_memory()])
    pipelines = []
    for number in range(1, 4):
        layout = archive.layout(push=[(32, 4 * number)])
        archive.compute(stage("compute", bad), layout)
        archive.compute(stage("compute", large, TOO_LONG | {3: bytes([number, 0, 0, 0])}), layout)
        pipelines.append(archive.compute(stage("compute", unbound), layout))
    found = findings(archive)
    assert sorted(fault["module"][-16:] for fault in found) == sorted([bad, unbound, large])
    [note] = next(fault["related"] for fault in found if fault["module"] == unbound)
    assert note["message"] == f"in compute pipeline {min(pipelines)} and 2 more"


@pytest.mark.parametrize(("name", "expected"), [("Scene", ["layout-block"] * 2), ("Other", [])])
def test_blocks_under_one_layout(archive, names, name, expected):
    for text in (buffer_user(), buffer_user(8, name)):
        archive.compute(stage("compute", archive.module(text)), archive.layout(UNIFORMS))
    assert names(archive) == expected


@pytest.mark.parametrize("bits", [0x7F800000, 0xFF800000, 0x7FC00000])
def test_a_value_that_is_not_finite_keeps_its_bits(archive, findings, bits):
    values = TOO_LONG | {1: struct.pack("<I", bits)}
    archive.compute(stage("compute", archive.module(shared_memory()), values))
    [found] = findings(archive)
    assert found["specialization"] == {"0": 1 << 20, "1": hex(bits)}


def test_each_constant_of_a_spec_id_reads_the_bits_as_its_own_type(archive, names):
    module = archive.module(shared_memory().replace("SpecId 1", "SpecId 0"))
    archive.compute(stage("compute", module, TOO_LONG))
    assert names(archive) == ["06530"]


def test_a_small_float_takes_its_value(archive, project, cli):
    text = shared_memory().replace("%flag = OpSpecConstantFalse %bool", BFLOAT)
    text = "OpCapability BFloat16TypeKHR\n" + text.replace(
        "OpMemoryModel", 'OpExtension "SPV_KHR_bfloat16" OpMemoryModel'
    )
    archive.compute(stage("compute", archive.module(text), {2: b"\xa0\x40"}))
    project({"game.foz": bytes(archive)})
    assert '"value": 5.0' in cli("inspect", "game.foz", "--format", "json").out


def test_a_limit_is_reported_for_the_pipeline_that_exceeds_it_most(archive, findings):
    module = archive.module(shared_memory())
    pipelines = [
        archive.compute(stage("compute", module, {0: struct.pack("<I", length << 20)}))
        for length in (1, 3, 2)
    ]
    [found] = findings(archive)
    assert found["amount"] == 12 << 20
    assert found["related"][-1]["message"].endswith(pipelines[1])


def test_an_entry_point_that_the_module_lacks(archive, findings):
    module = archive.module(GOOD)
    for size in (4, 8):
        archive.compute(stage("compute", module, name="cull"), archive.layout(push=[(32, size)]))
    [found] = findings(archive)
    assert (found["vuid"][-5:], found["module"][-16:]) == ("00707", module)
    assert "no entry point 'cull'" in found["message"]


def test_a_cut_module_is_only_a_warning_for_the_pipelines_before_it(archive, names):
    archive.module(GOOD)
    module = archive.module(shared_memory())
    archive.compute(stage("compute", module))
    archive.entries[module] = archive.entries.pop(module)
    assert names(bytes(archive)[:-10]) == ["capture-truncated"]


def test_a_certain_dual_source_fault_has_no_warning_beside_it(archive, findings):
    archive.graphics(stage("fragment", archive.module(THREE_OUTPUTS)), **DUAL)
    found = [fault for fault in findings(archive) if "dual-source-outputs" in fault["rule"]]
    assert [fault["severity"] for fault in found] == ["error"]
