import subprocess

import pytest

from tests.samples import BAD, GOOD, compile_glsl

COUNTING = """\
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Cell { uint64_t mask; };
layout(binding = 0) buffer Grid { int total; Cell cells[]; } INSTANCE;
int count(int row, vec2 unused) { return int(bitCount(CELLS[row].mask)); }
void main() { TOTAL = count(1, vec2(0)); }
"""
UNSIZED = """\
#version 460
#extension GL_EXT_ray_tracing : require
layout(shaderRecordEXT) buffer Record { float radii[]; };
void main() { reportIntersectionEXT(radii[0], 0); }
"""


@pytest.mark.parametrize("prefix", ["grid.", ""])
def test_a_loaded_value_is_described_by_its_expression(project, cli, prefix):
    source = COUNTING.replace("INSTANCE", prefix[:-1]).replace("CELLS", f"{prefix}cells")
    project({"c.comp": source.replace("TOTAL", f"{prefix}total")})
    compile_glsl("c.comp", "c.spv")
    out = cli("check").out
    assert f" ({prefix}cells[row].mask) is u64, but " in out
    assert "= in: function %count, entry point 'main'" in out


def test_a_block_without_an_instance_name_is_described_by_its_type(project, cli):
    project({"s.rint": UNSIZED})
    compile_glsl("s.rint", "s.spv", "--target-env", "vulkan1.2")
    assert " (Record) ends in a runtime array" in cli("check").out


def test_debug_information_names_what_has_lost_its_name(project, cli):
    source = COUNTING.replace("INSTANCE", "grid").replace("CELLS", "grid.cells")
    project({"c.comp": source.replace("TOTAL", "grid.total")})
    compile_glsl("c.comp", "c.spv", "-gV")
    text = subprocess.check_output(["spirv-dis", "--raw-id", "c.spv"], text=True)
    project({"c.spv": "\n".join(line for line in text.splitlines() if " OpName " not in line)})
    assert " (grid.cells[row].mask) is u64, but " in cli("check").out


def test_a_resource_is_described_by_its_binding(project, cli):
    decorations = "OpDecorate %7 DescriptorSet 2\nOpDecorate %7 Binding 5\n%void ="
    variable = "%to = OpTypePointer Uniform %uint\n%7 = OpVariable %to Uniform\n%main ="
    project({"m.spvasm": GOOD.replace("%void =", decorations).replace("%main =", variable)})
    assert "variable %7 (set 2, binding 5) is u32" in cli("check").out


def test_a_note_quotes_its_place_also_from_the_cache(project, cli):
    project({"m.spv": GOOD.replace("OpExec", 'OpEntryPoint GLCompute %main "main"\nOpExec')})
    for _ in range(2):
        assert "declared here (#3)\n    #3 | OpEntryPoint GLCompute " in cli("check").out


def test_a_fault_that_no_source_causes_names_the_compiler(project, cli):
    project({"m.spv": BAD, "m.spvasm": BAD})
    with open("m.spv", "r+b") as module:
        module.seek(8)
        module.write((14 << 16).to_bytes(4, "little"))
    assert "= help: This is most likely a fault of DXC. " in cli("check", "m.spv").out
    assert "help" not in cli("check", "m.spvasm").out


def test_undecodable_assembly_is_quoted(project, cli):
    project({"m.spvasm": GOOD.replace("%one =", "%uint = OpTypeBool\n%one =")})
    out = cli("check").out
    assert "has the same result id as instruction 7" in out
    assert "     8 | %uint = OpTypeBool" in out
