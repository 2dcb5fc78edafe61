"""`spvguard inspect`, also as git's textconv, and its saved JSON."""

import json
import shlex
from pathlib import Path

import pytest

from tests.platforms.marks import needs_native_git
from tests.repositories import commit_all, git
from tests.samples import BAD, GOOD, SPVGUARD
from tests.workflows.review.shaders import BRIGHTER, MOVED, SPRITE, TILE, compiled

#: Written by the first release with `inspect`. Every later one must read it, so never edit it.
VERSION_1 = Path(__file__).parents[2] / "released/inspection-version-1.json"
KERNEL = """\
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "scale"
%void = OpTypeVoid
%float = OpTypeFloat 32
%fn = OpTypeFunction %void %float
%main = OpFunction %void None %fn
%factor = OpFunctionParameter %float
%start = OpLabel
OpReturn
OpFunctionEnd
"""
SPECIALIZED = '[[specialization]]\nfiles = ["tile.spv"]\nvalues = { large = [32, 64] }\n'


def test_the_text_depends_on_neither_the_code_nor_the_file_name(project, cli):
    project({"a.spv": compiled(SPRITE), "b.spv": compiled(BRIGHTER)})
    assert cli("inspect", "a.spv") == cli("inspect", "b.spv")
    assert cli("inspect", "a.spv", "b.spv").out.startswith("a.spv:\n  SPIR-V 1.0\n")


def test_a_cached_run_prints_the_same(project, cli):
    project({"a.spv": compiled(TILE), "b.spv": BAD, "c.spv": b"\x03\x02\x23\x07"})
    first, second = cli("inspect", "--format", "json"), cli("inspect", "--format", "json")
    assert first == second == cli("inspect", "--format", "json", "--no-cache")


def test_each_set_of_values_is_shown(project, cli):
    project({"tile.spv": compiled(TILE), "spvguard.toml": SPECIALIZED})
    defaults, large = cli("inspect", "tile.spv").out.split("with large:")
    assert "shared memory: 1,024 bytes" in defaults
    assert "shared memory: 16,384 bytes" in large
    assert "workgroup size: 32 x 1 x 1, x from SpecId 0" in large
    project({"spvguard.toml": SPECIALIZED + "defaults = false"})
    assert "1,024" not in cli("inspect", "tile.spv").out


def test_a_kernel_has_arguments_and_capabilities(project, cli):
    project({"a.spvasm": KERNEL})
    assert "  argument 0: f32 factor\ncapabilities:\n" in cli("inspect", "a.spvasm").out


def test_an_invalid_module_is_shown_and_an_unreadable_one_fails(project, cli):
    project({"bad.spv": BAD, "empty.spv": b""})
    assert cli("inspect", "bad.spv").code == 0
    done = cli("inspect")
    assert (done.code, done.err) == (2, "spvguard: error: empty.spv: the file is empty\n")
    assert "arithmetic-result" in done.out


def test_the_output_replaces_no_module(project, cli):
    project({"a.spv": compiled(SPRITE)})
    assert cli("inspect", "--output", "a.spv").code == 2
    assert Path("a.spv").read_bytes() == compiled(SPRITE)


@needs_native_git
@pytest.mark.parametrize("name", ["tile.spv", "-a.spv", "@a.spv", "a b/ü.spv"])
def test_as_textconv(project, name):
    def changed_lines(content):
        project({name: content})
        lines = git("diff").splitlines()[4:]
        return [line for line in lines if line.startswith(("+", "-"))]

    # The values fit only a file of this name, and git passes the old one under another.
    commit_all({name: compiled(SPRITE), ".gitattributes": "*.spv diff=spirv"})
    commit_all({"spvguard.toml": SPECIALIZED})
    git("config", "diff.spirv.textconv", shlex.join([*SPVGUARD, "inspect", "--textconv"]))
    assert changed_lines(compiled(BRIGHTER)) == []
    assert changed_lines(compiled(MOVED)) == [
        "-  set 0, binding 1: combined image sampler sprite, image2D<f32>",
        "+  set 0, binding 3: combined image sampler sprite, image2D<f32>",
    ]
    assert "+not readable: the file is empty" in changed_lines(b"")


def test_the_json_does_not_say_where_the_project_lies(project, cli, tmp_path):
    project({"s/a.spv": GOOD})
    assert cli("inspect", tmp_path / "s", "--format", "json") == cli(
        "inspect", "s", "--format", "json"
    )


@pytest.mark.parametrize("saving", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_version_1_still_describes_its_modules(project, cli, saving):
    project({"saved.json": saving(VERSION_1.read_text("utf-8")), "spvguard.toml": SPECIALIZED})
    project({"sprite.spv": compiled(MOVED), "tile.spv": compiled(TILE), "kernel.spvasm": KERNEL})
    done = cli("diff", "saved.json", "--format", "json")
    # Another version of the compiler may write other code.
    changes = [change for module in json.loads(done.out)["modules"] for change in module["changes"]]
    said = [change["message"] for change in changes if not change["message"].startswith("only ")]
    assert (done.code, said) == (0, ["`sprite` moved from binding 1 to 3"])


def test_a_limit_that_the_saving_release_did_not_know_is_no_change(project, cli):
    project({"a.spv": compiled(SPRITE)})
    saved = json.loads(cli("inspect", "--format", "json").out)
    del saved["modules"][0]["inspection"]["needs"]["amounts"]["maxBoundDescriptorSets"]
    project({"saved.json": json.dumps(saved)})
    assert cli("diff", "saved.json", "--fail-on", "any").code == 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "or it is damaged"),
        (lambda text: "", "or it is damaged"),
        (lambda text: "[" * 100_000, "or it is damaged"),
        (lambda text: '{"version": 1, "files": []}', "not what `spvguard inspect --format json`"),
        (lambda text: '{"version": 2}', "has format 2, which needs a newer spvguard"),
        (lambda text: text.replace('"binding": 1', '"binding": "1"'), "descriptors[1].binding"),
        (lambda text: text.replace('"inspection"', '"other"'), "has no `inspection`"),
        (lambda text: text.encode("utf-16"), "save the file as UTF-8"),
        (lambda text: "<<<<<<< HEAD\n" + text, "merge-conflict markers"),
    ],
)
def test_a_saved_file_that_cannot_be_read(project, cli, damage, message):
    project({"saved.json": damage(VERSION_1.read_text("utf-8")), "a.spv": GOOD})
    done = cli("diff", "saved.json")
    assert done.code == 2
    assert done.err.startswith("spvguard: error: saved.json: ")
    assert message in done.err
