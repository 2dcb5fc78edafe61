"""Builds copies of the example projects with the real tools."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.samples import ROOT, write

CMAKE_PACKAGE = f"-Dspvguard_DIR={(ROOT / 'integrations/cmake').as_posix()}"
CMAKE_PROJECT = "cmake_minimum_required(VERSION 3.21)\nproject(test LANGUAGES NONE)\n"
CMAKE_START = CMAKE_PROJECT + "find_package(spvguard REQUIRED)\n"
MESON_START = "project('test')\nspvguard = find_program('spvguard')\n"
SCONS_START = "from spvguard.scons import generate\nenv = Environment(tools=[generate])\n"
GOOD_GLSL = (ROOT / "integrations/cmake/example/shaders/scene/blur.frag").read_text("utf-8")
#: Compiles, and breaks OFFSET_VUID.
OFFSET_GLSL = GOOD_GLSL.replace("ivec2(1, 0)", "ivec2(uv)").replace(
    "450\n", "450\n#extension GL_EXT_texture_offset_non_const : require\n"
)
ALLOW_OFFSET = 'options = ["allow-offset-texture-operand"]'
PIPELINE = '[[pipeline]]\nstages = ["{name}.vert.spv", "{name}.frag.spv"]'
#: Feeds GOOD_GLSL, as long as the location is 0.
VERTEX_GLSL = "#version 450\nlayout(location = %d) out vec2 uv;\nvoid main() { uv = vec2(0); }\n"
UNFED_VUID = "VUID-RuntimeSpirv-OpEntryPoint-08743"


def run(*command, **options):
    return subprocess.run(
        [str(argument) for argument in command], encoding="utf-8", errors="replace", timeout=600,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options,
    )  # fmt: skip


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def copy_repository(folder):
    """The working tree, so that uncommitted changes are tested too."""
    anywhere = shutil.ignore_patterns(".*_cache", "__pycache__", "*.egg-info")
    at_the_top = {".git", ".venv", ".tools", "build", "dist"}

    def unwanted(parent, names):
        return anywhere(parent, names) | (at_the_top if Path(parent) == ROOT else set())

    return shutil.copytree(ROOT, folder, ignore=unwanted)


def environment_with(*folders):
    """Nothing of the checkout is within reach, and no program but those in the folders."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHON", "VIRTUAL"))}
    return env | {"PATH": os.pathsep.join(map(str, folders))}


def printed_errors(output):
    return re.findall(r"^(.*?):\d+:\d+: error", output, re.MULTILINE)


class Build:
    """An example project in the working directory, under names that need quoting."""

    tool = ""

    def __init__(self):
        self.source, self.output = Path("my sourcé").absolute(), Path("my büild").absolute()
        shutil.copytree(ROOT / "integrations" / self.tool / "example", self.source)

    def change(self, files):
        """None deletes a file."""
        write(self.source, {name: text for name, text in files.items() if text is not None})
        for name in (name for name, text in files.items() if text is None):
            (self.source / name).unlink()

    def stamps(self):
        found = [*self.output.rglob("*.stamp"), *self.output.rglob("*.passed")]
        return {(path, path.stat().st_mtime_ns) for path in found}

    def follow(self, steps):
        """A step is what it shows, the files to change, and what the build then does.

        That is whether a check runs, if the build passes, or else words of its complaint.
        """
        for shows, files, expected in steps:
            self.change(files)
            before = self.stamps()
            done = self.build()
            story = f"{shows}:\n{done.stdout}"
            if isinstance(expected, str):
                assert done.returncode != 0 and expected in done.stdout, story
            else:
                assert (done.returncode, bool(self.stamps() - before)) == (0, expected), story

    def configure(self):
        pass


class CMake(Build):
    tool = "cmake"

    def __init__(self, generator="Ninja"):
        super().__init__()
        self.configuring = ["cmake", "-G", generator, "-S", self.source, "-B", self.output]

    def configure(self, *options):
        succeed(*self.configuring, CMAKE_PACKAGE, *options)

    def build(self, *options):
        return run("cmake", "--build", self.output, *options)


class Meson(Build):
    tool = "meson"

    def configure(self, *options):
        succeed("meson", "setup", *options, self.output, self.source)

    def build(self):
        return run("ninja", "-C", self.output)


class SCons(Build):
    tool = "scons"

    def __init__(self):
        super().__init__()
        self.output = self.source

    def build(self, *options):
        return run("scons", "-Q", "-j2", "-C", self.source, *options)
