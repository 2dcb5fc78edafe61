"""Shaders in the versions that the tests compare."""

import tempfile
from functools import cache
from pathlib import Path

from tests.samples import compile_glsl, write

SPRITE = """\
#version 450
layout(binding = 0) uniform Camera { mat4 view; vec3 eye; } camera;
layout(binding = 1) uniform sampler2D sprite;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() { colour = texture(sprite, uv) * camera.eye.x; }
"""
MOVED = SPRITE.replace("binding = 1", "binding = 3")
BRIGHTER = SPRITE.replace("camera.eye.x", "camera.eye.x * 2.0")
BLUR = """\
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float values[]; };
shared float row[512];
void main() { row[gl_LocalInvocationIndex] = values[0]; barrier(); values[1] = row[2]; }
"""
HALF_BLUR = (
    BLUR.replace("450", "450\n#extension GL_EXT_shader_explicit_arithmetic_types : enable")
    .replace("= row[2]", "= float(float16_t(row[2]) * float16_t(row[3]))")
    .replace("512", "2048")
)
TILE = """\
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint TILE = 16;
layout(binding = 0) buffer Data { float values[]; };
shared float tile[TILE * TILE];
void main() { tile[gl_LocalInvocationIndex] = values[0]; barrier(); values[1] = tile[2]; }
"""


@cache
def compiled(source, *flags):
    """The stage is told by what the source declares, unless the flags name one."""
    stage = () if "-S" in flags else ("-S", "comp" if "local_size" in source else "frag")
    with tempfile.TemporaryDirectory() as folder:
        write(folder, {"source": source})
        compile_glsl(Path(folder, "source"), Path(folder, "out"), *stage, *flags)
        return Path(folder, "out").read_bytes()
