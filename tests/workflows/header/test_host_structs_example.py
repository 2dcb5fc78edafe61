"""Each build system generates the header of the example before it compiles the host's code."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import ROOT

BUILDS = {
    "ninja": ("cmake -B build -G Ninja", "cmake --build build"),
    "make": ("cmake -B build", "cmake --build build"),
    "meson": ("meson setup build", "ninja -C build"),
    "scons": ("", f"{sys.executable} -m SCons"),
}


def run(command):
    return subprocess.run(
        command.split(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@pytest.mark.parametrize("system", BUILDS)
def test_a_member_in_the_shader_alone_fails_the_build(project, system):
    shutil.copytree(ROOT / "examples/host-structs", ".", dirs_exist_ok=True)
    for command in filter(None, BUILDS[system]):
        done = run(command)
        assert done.returncode == 0, done.stdout
    include, depfile = Path("draw.glsl"), Path("build/shader_structs.h.d")
    if system == "make":
        # The header keeps its mtime here, which must not leave the command out of date.
        include.write_text(f"{include.read_text()}// A comment.\n")
        assert "Building" not in run(BUILDS[system][1]).stdout
        written = depfile.stat().st_mtime_ns
        assert "Generating" not in run(BUILDS[system][1]).stdout
        assert depfile.stat().st_mtime_ns == written
    include.write_text(include.read_text().replace("uint mesh;", "uint flags; uint mesh;"))
    done = run(BUILDS[system][1])
    assert done.returncode != 0
    assert "Draw.mesh is at offset 36" in done.stdout
