"""Hazards that depend on the subgroup size, the workgroup's size, or an extension."""

import pytest

from spvguard.model.application import Application
from spvguard.model.device import Device
from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.rules.hazards.compiling import compile_all

HEADER = """#version 460
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#define ID gl_LocalInvocationID.x
layout(binding = 0) buffer Data { float data[]; };
"""
FIXED = "layout(local_size_x = 64) in;"
POINTERS = f"""{FIXED}
layout(buffer_reference) buffer Cell {{ float value; }};
layout(push_constant) uniform Job {{ uint64_t base; uint count; }};
void main() {{ %s }}"""
MATRIX = f"""{FIXED} shared float tile[256];
void main() {{
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(1.0);
    if (ID < 32) coopMatStore(sum, tile, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    %s
    data[ID] = tile[ID];
}}"""
CASES = {
    "twin-width": (
        """layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint WIDTH = 32;
        shared float tile[WIDTH / 2];
        void main() { tile[ID] = 1.0; barrier(); data[ID] = tile[0]; }""",
        ["index-out-of-bounds"],
    ),
    "unknown-width": (
        """layout(local_size_x_id = 0) in; shared float tile[gl_WorkGroupSize.x];
        void main() { tile[ID] = data[ID]; data[ID] = tile[0]; }""",
        ["shared-memory-race"],
    ),
    "limit-on-an-unknown-width": (
        """layout(local_size_x_id = 0) in; shared float tile[32];
        void main() { if (ID < 64) tile[ID] = 1.0; barrier(); data[ID] = tile[0]; }""",
        ["index-out-of-bounds"],
    ),
    "inside-the-border": (
        """layout(local_size_x = 16, local_size_y = 16) in; shared float tile[16][16];
        void main() {
            uvec2 at = gl_LocalInvocationID.xy;
            tile[at.y][at.x] = data[0];
            if (min(at.x, at.y) > 1 && max(at.x, at.y) < 14) data[ID] = tile[at.y - 1][at.x];
        }""",
        ["shared-memory-race"],
    ),
    "one-barrier-for-many-reads": (
        f"""{FIXED} shared float tile[66];
        void main() {{ tile[ID] = data[ID]; data[ID] = tile[ID + 1] + tile[ID + 2] + tile[0]; }}""",
        ["shared-memory-race"],
    ),
    "matrix-stored": (MATRIX % "", ["shared-memory-race"]),
    "matrix-awaited": (MATRIX % "barrier();", []),
    "short-step": (
        POINTERS % "Cell(base + ID * 4).value = 1.0;",
        ["memory-operand-alignment-step"],
    ),
    "short-step-in-loop": (
        POINTERS
        % "uint64_t at = base; for (int i = 0; i < count; i++, at += 8) Cell(at).value = i;",
        ["memory-operand-alignment-step"],
    ),
    "whole-step": (POINTERS % "Cell(base + ID * 16 + count * 4).value = 1.0;", []),
    "every-fourth": (POINTERS % "if (ID % 4 == 0) Cell(base + ID * 4).value = 1.0;", []),
    "rounded-down": (POINTERS % "Cell((base + ID * 4) & ~15ul).value = 1.0;", []),
}
PARTS = f"""{FIXED} shared float parts[2];
void main() {{ if (subgroupElect()) parts[gl_SubgroupID] = 1; barrier(); data[ID] = parts[0]; }}"""


@pytest.fixture(scope="module", params=["-O0", "-O"])
def modules(request, tmp_path_factory):
    texts = {f"{name}.comp": HEADER + text for name, (text, _) in CASES.items()}
    texts["parts.comp"] = HEADER + PARTS
    return compile_all(tmp_path_factory.mktemp("shaders"), texts, request.param)


def warnings_in(module, settings):
    return [found for found in validate(module, settings) if found.severity == "warning"]


@pytest.mark.parametrize("name", CASES)
def test_findings(name, modules):
    found = warnings_in(modules[f"{name}.comp"], Settings())
    assert [warning.rule for warning in found] == CASES[name][1]


def test_the_message_names_the_sizes_that_break_and_the_help_those_that_work(modules):
    [found] = warnings_in(modules["parts.comp"], Settings())
    assert found.rule == "subgroup-size-assumed"
    assert "the sizes 4, 8 and 16 all break this" in found.message
    assert "requiredSubgroupSize of 32, 64 or 128" in found.help


@pytest.mark.parametrize(("size", "rules"), [(32, []), (16, ["index-out-of-bounds"])])
def test_a_required_size_is_the_only_one(size, rules, modules):
    settings = Settings(application=Application(subgroup_size=size))
    assert [found.rule for found in warnings_in(modules["parts.comp"], settings)] == rules


@pytest.mark.parametrize(
    ("limits", "rules"),
    [
        ({"subgroupSize": 64, "minSubgroupSize": 32, "maxSubgroupSize": 64}, []),
        ({"subgroupSize": 32}, []),
        (
            {"subgroupSize": 32, "minSubgroupSize": 8, "maxSubgroupSize": 32},
            ["subgroup-size-assumed"],
        ),
        (
            {"subgroupSize": 32, "minSubgroupSize": 64, "maxSubgroupSize": 32},
            ["subgroup-size-assumed"],
        ),
        ({"subgroupSize": 4, "maxSubgroupSize": 4}, ["subgroup-size-assumed"]),
        ({"subgroupSize": 8, "minSubgroupSize": 8, "maxSubgroupSize": 8}, ["index-out-of-bounds"]),
    ],
)
def test_a_profile_gives_the_range_of_sizes(limits, rules, modules):
    settings = Settings(profiles=(Device("gpu", (1, 3), frozenset(), frozenset(), limits),))
    assert [found.rule for found in warnings_in(modules["parts.comp"], settings)] == rules


def test_a_constant_that_is_named_like_the_width_stands_in_for_it(tmp_path):
    text = """layout(local_size_x_id = 0) in; layout(constant_id = 1) const uint LOCAL_SIZE = 64;
    shared float tile[LOCAL_SIZE];
    void main() {
        const uint stride = LOCAL_SIZE;
        tile[ID] = data[ID];
        if (ID == 0) data[0] = tile[stride / 2];
    }"""
    module = compile_all(tmp_path, {"named.comp": HEADER + text}, "-O0")["named.comp"]
    assert [found.rule for found in warnings_in(module, Settings())] == ["shared-memory-race"]


def test_messages_tell_the_order_of_a_race_and_what_turns_it_on(tmp_path):
    text = f"""{FIXED} layout(constant_id = 0) const bool IS_TILED = false; shared float tile[64];
    void main() {{
        if (!IS_TILED) return;
        tile[ID] = data[ID];
        float other = tile[63 - ID];
        tile[ID] = other;
    }}"""
    module = compile_all(tmp_path, {"order.comp": HEADER + text}, "-O0")["order.comp"]
    messages = [found.message for found in warnings_in(module, Settings())]
    assert all(message.startswith("with %IS_TILED = true, ") for message in messages)
    verbs = [message.split(", with no barrier")[0].split()[-1] for message in messages]
    assert sorted(verbs) == ["overwrites", "writes"]
