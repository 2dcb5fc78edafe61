"""What glslang and glslc write, in each of their modes, raises no false alarm."""

import subprocess
from pathlib import Path

import pytest

import spvguard

SHADERS = sorted(p for p in (Path(__file__).parent / "shaders").iterdir() if p.suffix != ".glsl")
#: The others need SPIR-V 1.3 or 1.4.
FIT_FOR_VULKAN_1_0 = (
    "cascades",
    "faces",
    "material",
    "mobile",
    "patches",
    "skinned",
    "sprites",
    "terrain",
)

#: The compiler, its target and its flags.
MODES = [
    ("glslang", "vulkan1.3", ""),
    ("glslang", "vulkan1.2", "-g"),
    ("glslang", "vulkan1.3", "-gVS"),
    ("glslang", "vulkan1.2", "-gV -Os"),
    ("glslang", "vulkan1.4", "-g0 -Os"),
    ("glslang", "vulkan1.0", "-gV"),
    ("glslc", "vulkan1.2", "-O0"),
    ("glslc", "vulkan1.3", "-O0 -g"),
    ("glslc", "vulkan1.3", "-O"),
    ("glslc", "vulkan1.2", "-O -g"),
    ("glslc", "vulkan1.0", "-Os"),
]
BUILDS = [
    pytest.param(shader, *mode, id=" ".join([shader.name, *mode]).strip())
    for shader in SHADERS
    for mode in MODES
    if mode[1] != "vulkan1.0" or shader.name.startswith(FIT_FOR_VULKAN_1_0)
]


def command(shader, compiler, target):
    is_hlsl = shader.suffix == ".hlsl"
    if compiler == "glslang":
        return [compiler, "--target-env", target, *(["-D", "-e", "main"] if is_hlsl else [])]
    stage = [f"-fshader-stage={shader.suffixes[0][1:]}"] if is_hlsl else []
    return [compiler, f"--target-env={target}", *stage]


@pytest.mark.parametrize(("shader", "compiler", "target", "flags"), BUILDS)
def test_compiled_shaders_get_the_verdict_of_spirv_val(tmp_path, shader, compiler, target, flags):
    output = tmp_path / "shader.spv"
    compile = [*command(shader, compiler, target), *flags.split(), shader, "-o", output]
    built = subprocess.run(compile, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    reference = subprocess.run(
        ["spirv-val", "--target-env", target, output], capture_output=True, text=True
    )
    found = spvguard.validate(output.read_bytes(), target_env=target)
    if reference.returncode == 0:
        assert [f"{diagnostic.name}: {diagnostic.message}" for diagnostic in found] == []
    else:
        # Compilers have faults too; then that one fault is all that we find.
        (vuid,) = {diagnostic.vuid for diagnostic in found if diagnostic.severity == "error"}
        assert len({diagnostic.rule for diagnostic in found}) == 1
        assert vuid is None or vuid in reference.stderr
