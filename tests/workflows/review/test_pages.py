"""Runs the examples of docs/reviewing.md and docs/api.md."""

import re
import shlex
import subprocess
import sys

import msgspec
import pytest

import spvguard
from tests.manual import blocks, text_of
from tests.platforms.marks import needs_native_git
from tests.repositories import commit_all, git
from tests.samples import SPVGUARD
from tests.workflows.review.shaders import BLUR, HALF_BLUR, MOVED, SPRITE, TILE, compiled

SKY = "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1); }\n"


@pytest.fixture
def history(project):
    """Two commits that need the same, and then the edits that the page reviews."""
    commit_all(
        {"shaders/sprite.frag.spv": compiled(SPRITE), "shaders/blur.comp.spv": compiled(BLUR)}
    )
    commit_all({"shaders/sky.frag.spv": compiled(SKY)})
    edited = {
        "sprite.frag": MOVED.replace("vec3 eye", "vec4 tint; vec3 eye"),
        "blur.comp": HALF_BLUR,
        "sky.frag": SKY.replace("(1)", "(2)"),
    }
    project({f"shaders/{name}.spv": compiled(source) for name, source in edited.items()})


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=block[2:30], marks=needs_native_git if "textconv" in block else ())
        for block in blocks("reviewing", "console")
    ],
)
def test_commands_print_what_the_page_shows(history, project, cli, block):
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(line)
        if program == "echo":
            project({arguments[2]: arguments[0]})
        elif program == "git":
            git(*(argument.replace("spvguard", shlex.join(SPVGUARD)) for argument in arguments))
            assert "+  set 0, binding 3: combined image sampler" in git("diff")
        else:
            done = cli(*arguments)
            assert done.code == 0, done
            assert shown in ("", done.out)


@pytest.mark.parametrize("block", blocks("api", "python"), ids=lambda block: "")
def test_programs(project, block):
    project({"shaders/lit.frag.spv": compiled(SPRITE), "shaders/tile.comp.spv": compiled(TILE)})
    done = subprocess.run([sys.executable, "-c", block], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    if "tile" in block:
        assert done.stdout == "32 4096 []\n64 16384 []\n128 65536 ['device-shared-memory']\n"


def test_every_attribute_is_listed():
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*)", text_of("api"), re.MULTILINE))
    types = [getattr(spvguard, name) for name in spvguard.__all__]
    structs = [candidate for candidate in types if isinstance(candidate, type(msgspec.Struct))]
    fields = [(struct.__name__, field) for struct in structs for field in struct.__struct_fields__]
    assert fields
    assert [(name, field) for name, field in fields if f"`{field}`" not in rows[name]] == []
