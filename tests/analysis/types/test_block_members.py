from spvguard.analysis.types.block_fields import fields_of
from spvguard.reflection.blocks import layout_of
from spvguard.spirv.decoder import decode
from spvguard.spirv.enums import StorageClass
from tests.rules.hazards.compiling import compiled

#: The wrapper is what Slang makes of `float4x4 projection`.
SHADER = """#version 450
struct _MatrixStorage_float4x4 { vec4 data[4]; };
struct Light { vec4 at; float power; };
layout(binding = 0) uniform Scene { _MatrixStorage_float4x4 projection; Light lights[2]; };
void main() { gl_Position = projection.data[0]; }
"""


def test_pipelines_and_inspections_use_the_names_in_the_source(tmp_path):
    module = decode(compiled(tmp_path, "a.vert", SHADER))
    [block] = [inst for inst in module.globals if inst.type.storage == StorageClass.Uniform]
    fields = fields_of(module, module.entry_points[0], block)
    assert [(field.name, field.offset, field.strides, field.is_used) for field in fields] == [
        ("projection", 0, (16,), True),
        ("lights.at", 64, (32,), False),
        ("lights.power", 80, (32,), False),
    ]
    members = layout_of(module, block.type.pointee).members
    assert [(member.name, member.offset, member.depth) for member in members] == [
        ("projection", 0, 0),
        ("lights", 64, 0),
        ("lights[].at", 64, 1),
        ("lights[].power", 80, 1),
    ]
