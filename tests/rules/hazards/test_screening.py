"""A shader with nothing at risk is checked without the value graph."""

import subprocess
import sys

import pytest

from spvguard.analysis.dataflow.index_bounds import doubtful_indices
from spvguard.spirv.decoder import decode
from tests.rules.hazards.compiling import compiled
from tests.samples import ROOT

COMPUTE = """#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float table[8]; uint count; };
void main() { %s }
"""
PLAIN = {
    "a.vert": "layout(location = 0) in vec4 p; void main() { gl_Position = p; }",
    "a.frag": """layout(binding = 0) uniform sampler2D t; layout(location = 0) out vec4 colour;
        void main() { colour = sqrt(texture(t, gl_FragCoord.xy)); }""",
    "a.comp": """layout(local_size_x = 8) in; layout(binding = 0) buffer B { uint a[8]; };
        void main() { for (int i = 0; i < 8; i++) a[i] >>= 1; }""",
}
PROGRAM = """
import sys, spvguard
spvguard.validate(sys.stdin.buffer.read())
print(*sys.modules)
"""


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_shader_does_not_import_the_graph(name, tmp_path):
    module = compiled(tmp_path, name, "#version 450\n" + PLAIN[name])
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, input=module, cwd=ROOT, capture_output=True, check=True)
    imported = done.stdout.decode().split()
    assert "spvguard.rules.hazards.screening" in imported
    assert "spvguard.analysis.dataflow.nodes" not in imported


@pytest.mark.parametrize(
    ("body", "is_doubtful"),
    [
        ("table[count] = 0;", False),
        ("table[gl_LocalInvocationID.x] = 0;", False),
        ("table[gl_LocalInvocationID.x + 1] = 0;", True),
        ("uint i = count > 0 ? count : 9; table[i] = 0;", True),
        ("for (uint i = 0; i < count; i++) table[i] = 0;", False),
        ("for (int i = 1; i <= 8; i++) table[i - 1] = 0;", False),
        ("for (int i = 0; i <= 8; i++) table[i] = 0;", True),
        ("for (int i = -1; i < 8; i++) table[i] = 0;", True),
        ("for (int i = 0; i < 8; i++) { i++; table[i] = 0; }", True),
        ("for (int i = 0; i < 8; i++, table[i] = 0) {}", True),
        ("int i = 0; while (i < 8) { i++; table[i] = 0; }", True),
        ("int i = 0; for (; i < 8; i++) {} table[i] = 0;", True),
    ],
)
def test_only_an_index_that_may_be_outside_needs_the_graph(body, is_doubtful, tmp_path):
    module = decode(compiled(tmp_path, "a.comp", COMPUTE % body))
    assert bool(doubtful_indices(module)) == is_doubtful
