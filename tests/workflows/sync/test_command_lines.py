"""One command line becomes one compilation, or is listed as left out."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def sources(shaders):
    shaders("a.frag", "b.vert", "a.glsl", "a.hlsl", "a.slang", "b.slang", "inc/n.h")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("glslc a.frag", "a.frag glslc vulkan1.0"),
        ("command -v glslc && command glslc a.frag -o '{a}'", "a.frag glslc vulkan1.0"),
        ("GLSLC_EXE=$1; $GLSLC_EXE -I ~/sdk a.frag", "a.frag glslc vulkan1.0"),
        ("dxc -spirv -T ps_6_0 '' a.hlsl", "a.hlsl dxc vulkan1.0 -T ps_6_0"),
        ("glslc -I. a.frag", "a.frag glslc vulkan1.0 -I."),
        ("glslc -c a.frag -g -MD -MF a.d", "a.frag glslc vulkan1.0 to:a.frag.spv"),
        ("glslc -O -DA -DB=2 -I inc a.frag -oa.spv", "a.frag glslc vulkan1.0 -O -Iinc A= B=2 to:a.spv"),
        ("glslc --target-env=vulkan1.2 -mfmt=c a.frag -o a.h", "a.frag glslc vulkan1.2"),
        ("glslc --target-spv=spv1.4 a.frag", "a.frag glslc --target-env=vulkan1.0 --target-spv=spv1.4"),
        ("glslc -fshader-stage=vert a.glsl", "a.glsl glslc vulkan1.0 vertex:main"),
        ("glslc -fshader-stage=fragment a.frag '-DF(x)=x'", "a.frag glslc vulkan1.0 '-DF(x)=x'"),
        ("glslangValidator -V a.frag --vn code -o a.h --depfile d", "a.frag glslang vulkan1.0"),
        ("glslang --target-env vulkan1.3 -V -DA -UA -S comp a.frag", "a.frag glslang vulkan1.3 compute:main"),
        ("glslang -G a.frag", "a.frag glslang -G"),
        ("glslang -V -e f --sep main a.frag", "a.frag glslang vulkan1.0 --sep main -e f"),
        ("glslang -V -D -S frag -e ps a.hlsl", "a.hlsl glslang vulkan1.0 fragment:ps -D"),
        ("dxc -spirv /T ps_6_0 /E ps /DA /Zi a.hlsl /Fo a.spv", "a.hlsl dxc vulkan1.0 fragment:ps -T ps_6_0 A=1 to:a.spv"),
        ("dxc -spirv -T lib_6_3 -E main -fspv-target-env=vulkan1.1spirv1.4 a.hlsl -Fh a.h", "a.hlsl dxc -fspv-target-env=vulkan1.1spirv1.4 -T lib_6_3"),
        ("slangc a.slang -o a.spv", "a.slang slangc -profile spirv_1_5 to:a.spv"),
        ("slangc a.slang -target spirv -profile glsl_450 -entry f -stage closesthit", "a.slang slangc closest_hit:f -profile glsl_450"),
        ("env A=1 cmake -E env B=2 ccache /opt/sdk/bin/glslc a.frag", "a.frag glslc vulkan1.0"),
        ("glslc -I/opt/elsewhere -I$SDK/include a.frag -o /opt/a.spv", "a.frag glslc vulkan1.0"),
        ("$GLSLC_PATH a.frag -o $OUT/a.spv", "a.frag glslc vulkan1.0"),
        ("glslc a.frag -o /tmp/m.spv && cp /tmp/m.spv inc", "a.frag glslc vulkan1.0 to:inc/m.spv"),
    ],
)  # fmt: skip
def test_a_command(project, synced, command, expected):
    project({"make.sh": command})
    assert synced("make.sh") == [expected]


def test_slang_writes_a_module_for_each_output(project, synced):
    entries = "-entry vs -stage vertex -o v.spv -entry ps -stage pixel -o p.spv"
    project({"make.sh": f"slangc a.slang -target spirv {entries}"})
    assert synced("make.sh") == [
        "a.slang slangc fragment:ps -profile spirv_1_5 to:p.spv",
        "a.slang slangc vertex:vs -profile spirv_1_5 to:v.spv",
    ]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("cat a.frag | glslc -fshader-stage=frag -", "standard input"),
        ("glslc gone.frag", "gone.frag does not exist"),
        ("glslc -flimit-file l a.frag", "does not pass '-flimit-file' to glslc"),
        ("glslc @options", "what the response file options holds"),
        ("glslc $FLAGS a.frag", "the value of ${FLAGS}"),
        ("glslc -DN=$(nproc) a.frag", "the value of N=${nproc}"),
        ("glslc -DROOT=$PWD/x a.frag", "a path of this machine"),
        ("glslc -I$SDK inc/outer.frag", "includes sdk.h, which is not in the repository"),
        ("slangc a.slang b.slang -target spirv", "several files"),
        ("slangc a.slang -target spirv -target dxil", "several targets"),
        ("python3 build.py --compiler=/usr/bin/glslc", "another program"),
        ("python tools/compile_shaders.py", "another program"),
        ("sh odd.sh", "odd.sh: line 1 is not understood"),
        ("for f in $(list); do glslc $f; done", "the value of ${list}"),
    ],
)
def test_a_step_that_is_not_understood_is_listed(project, cli, declared, command, reason):
    project({"make.sh": f"glslc b.vert\n{command}\n", "inc/outer.frag": '#include "sdk.h"'})
    project({"odd.sh": "fi"})
    done = cli("sync", "make.sh")
    assert done.code == 0 and "Left out 1 step:\n  make.sh:2: " in done.out and reason in done.out
    assert declared() == ["b.vert glslc vulkan1.0"]


@pytest.mark.parametrize(
    "command",
    [
        "glslc --version",
        "glslc -E a.frag",
        "glslang a.frag",
        "dxc -T ps_6_0 a.hlsl -Fo $OUT/a.cso",
        "slangc a.slang -target metal",
        "echo glslc a.frag",
    ],
)
def test_without_a_module_nothing_is_written(project, cli, command):
    project({"make.sh": command})
    done = cli("sync", "make.sh")
    assert done.code == 2 and "no step compiles a shader to SPIR-V" in done.err
    assert not Path("spvguard-sources.toml").exists()


def test_what_git_ignores_belongs_to_the_machine(project, shaders, git, cli, declared):
    shaders("made/c.frag")
    project({".gitignore": "made/\n", "make.sh": "glslc a.frag -o made/a.spv; glslc made/c.frag"})
    assert "git ignores its source made/c.frag" in cli("sync", "make.sh").out
    assert declared() == ["a.frag glslc vulkan1.0"]
