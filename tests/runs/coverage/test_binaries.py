"""What the config and the baseline say of a source holds for the binary that a build checks."""

import hashlib
import json
from pathlib import Path

import pytest

from tests.inputs.sources.shaders import fragment, including, table
from tests.samples import compile_glsl
from tests.workflows.build.builds import (
    ALLOW_OFFSET,
    GOOD_GLSL,
    OFFSET_GLSL,
    UNFED_VUID,
    VERTEX_GLSL,
)

BUILD = ("--config-from", ".", "--build-dir", "out")
SOURCES = 'target-env = "vulkan1.1"\n' + table("s/*.glsl")
PIPELINE = '[[pipeline]]\nstages = ["s/{name}.vert.glsl", "s/{name}.frag.glsl"]\n'


def build(source, binary):
    Path(binary).parent.mkdir(parents=True, exist_ok=True)
    compile_glsl(source, binary)


@pytest.mark.parametrize("flags", [BUILD, ()], ids=["cmake", "make"])
@pytest.mark.parametrize("binary", ["s/a.frag.glsl.spv", "spv/a.frag.spv", "named/by-output.spv"])
def test_a_binary_has_the_settings_of_its_source(project, check, binary, flags):
    output = binary if flags else f"out/{binary}"
    config = SOURCES + (f'output = "{output}"\n' if "named" in binary else "")
    project({"spvguard.toml": config, "s/a.frag.glsl": OFFSET_GLSL})
    build("s/a.frag.glsl", f"out/{binary}")
    assert check(*flags, f"out/{binary}").code == 1
    project({"spvguard.toml": f'{config}[files."s/a.frag.glsl"]\n{ALLOW_OFFSET}'})
    assert check(*flags, f"out/{binary}").code == 0


def test_a_namesake_lends_no_settings(project, check):
    config = SOURCES + table("t/*.glsl") + f'[files."s/*.glsl"]\n{ALLOW_OFFSET}'
    project({"spvguard.toml": config, "s/a.frag.glsl": OFFSET_GLSL, "t/a.frag.glsl": OFFSET_GLSL})
    for folder, code in (("x/s", 0), ("x/t", 1), ("x", 1)):
        build("s/a.frag.glsl", f"out/{folder}/a.frag.spv")
        assert check(*BUILD, f"out/{folder}/a.frag.spv").code == code


@pytest.mark.parametrize("variants", ["", "variants = [{}, { A = 1 }]\n"])
def test_the_pipelines_and_the_baseline_of_sources_hold_in_a_build(project, cli, check, variants):
    sources = {"s/a.vert.glsl": VERTEX_GLSL % 1, "s/a.frag.glsl": GOOD_GLSL}
    project({"spvguard.toml": SOURCES + variants + PIPELINE, **sources})
    for name in sources:
        build(name, f"out/{name}.spv")
    for given in (["out/s"], ["out/s/a.vert.glsl.spv"]):
        assert UNFED_VUID in check(*BUILD, *given).out
    cli("baseline", "s")
    done = check(*BUILD, "out/s")
    assert (done.code, "stale" in done.err) == (0, False)


def test_an_output_that_names_no_file_is_pointed_out(project, check):
    project({"spvguard.toml": table("*.frag", 'output = "{stem}.spv"'), "a.frag": fragment()})
    assert "`output` names no file, such as a.spv" in check().err
    build("a.frag", "a.spv")
    assert "output" not in check().err


def test_a_baselined_compile_error_hides_no_new_one_in_a_header(project, cli, check):
    project({"spvguard.toml": table("*.frag"), "a.frag": including("n.h"), "n.h": "#error old\n"})
    cli("baseline")
    project({"n.h": "#error old\r\n"})
    assert check().code == 0
    project({"n.h": "#error new\n"})
    assert check().code == 1


def test_an_entry_from_before_headers_counted_holds_and_is_tightened_by_pruning(
    project, cli, check
):
    source = fragment('#include "n.h"')
    entry = {"path": "a.frag", "rule": "compile-error", "count": 9}
    entry["sha256"] = hashlib.sha256(source.encode()).hexdigest()
    stored = json.dumps({"version": 1, "errors": [entry]})
    project({"spvguard.toml": table("*.frag"), "a.frag": source, "n.h": "#error old\n"})
    project({"spvguard-baseline.json": stored})
    assert check().code == 0
    cli("baseline", "--prune")
    assert check().code == 0
    project({"n.h": "#error new\n"})
    assert check().code == 1


def test_the_settings_of_a_variant_hold_where_no_output_names_its_binary(project, check):
    config = SOURCES + "variants = [{ A = 0 }, { A = 1 }]\n"
    allowed = [f'[files."s/a.frag.glsl#A={value}"]\n{ALLOW_OFFSET}\n' for value in (0, 1)]
    project({"spvguard.toml": config + allowed[1], "s/a.frag.glsl": OFFSET_GLSL})
    build("s/a.frag.glsl", "out/s/a.frag.one.spv")
    done = check(*BUILD, "out/s")
    assert done.files["out/s/a.frag.one.spv"] == []
    assert [fault["module"] for fault in done.files["s/a.frag.glsl"]] == ["A=0"]
    project({"spvguard.toml": config + "".join(allowed)})
    assert check(*BUILD, "out/s").code == 0


def test_debug_information_names_the_source_of_a_binary(project, check):
    config = f'{SOURCES}[files."s/a.frag.glsl"]\n{ALLOW_OFFSET}'
    project({"spvguard.toml": config, "s/a.frag.glsl": OFFSET_GLSL, "out/keep": ""})
    compile_glsl("s/a.frag.glsl", "out/17.spv", "-g")
    assert check(*BUILD, "out/17.spv").names == {"out/17.spv": []}


@pytest.mark.parametrize(
    "special",
    [
        {"spvguard.toml": SOURCES + '[files."s/a.frag.glsl"]\nprofiles = ["vulkan1.1"]'},
        {"spvguard.toml": SOURCES + PIPELINE + "optional = true"},
        {"s/spvguard.toml": 'profiles = ["vulkan1.1"]'},
    ],
    ids=["files", "pipeline", "nested"],
)
def test_a_binary_that_may_lack_the_settings_of_its_source_says_so(project, check, special):
    project(
        {"spvguard.toml": SOURCES, "s/a.frag.glsl": GOOD_GLSL, "s/a.vert.glsl": VERTEX_GLSL % 0}
    )
    build("s/a.frag.glsl", "out/17.spv")
    assert check(*BUILD, "out/17.spv").names == {"out/17.spv": []}
    project(special)
    done = check(*BUILD, "out/17.spv")
    assert (done.code, done.names) == (0, {"out/17.spv": ["unmatched-binary"]})
    for name in ("a.frag", "a.vert"):
        build(f"s/{name}.glsl", f"out/{name}.spv")
    assert check(*BUILD, "out").names["out/17.spv"] == []
