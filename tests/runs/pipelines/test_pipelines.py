import cProfile
import json
import pstats
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rules import shorthand
from tests.runs.pipelines.shaders import (
    BY_NAME,
    MISSING,
    UNWRITTEN,
    faults,
    fragment,
    pair,
    stage,
    vertex,
)
from tests.samples import GOOD

BROKEN = {"spvguard.toml": BY_NAME, **pair(read=(0, 1))}
FAULT = {"s/a.frag.spv": [UNWRITTEN]}
NARROWER = "VUID-RuntimeSpirv-maintenance4-06817"


def table(*stages):
    return f"[[pipeline]]\nstages = {json.dumps(stages)}\n"


def library(count):
    """One module with that many pairs of entry points."""
    lines = ["@shader"]
    for n in range(count):
        lines += [f'OpEntryPoint Vertex %vs "vs{n}"', f'OpEntryPoint Fragment %fs "fs{n}" %in']
    lines += ["OpExecutionMode %fs OriginUpperLeft", "OpDecorate %in Location 0", "@types"]
    lines += ["%in = OpVariable %ptr_Input_f32 Input"]
    for name in ("vs", "fs"):
        lines += [f"%{name} = OpFunction %void None %fn %{name}_entry = OpLabel", "@end"]
    return shorthand.expand(lines)


@pytest.mark.parametrize(
    "paths", [[], ["s/a.vert.spv"], ["s/a.frag.spv"], ["s/a.vert.spv", "s/a.frag.spv", "s"]]
)
def test_a_fault_appears_once_and_points_at_both_modules(project, check, paths):
    project(BROKEN | pair("b"))
    run = check(*paths)
    assert (run.code, faults(run)) == (1, FAULT)
    [found] = run.files["s/a.frag.spv"]
    assert [note["path"] for note in found["related"]] == ["s/a.vert.spv"]
    assert found["instruction"] and found["related"][0]["instruction"]


def test_pipelines_that_share_a_fault_report_it_once(project, check):
    project(BROKEN | {"spvguard.toml": BY_NAME + table("s/a.frag.spv", "s/a.vert.spv#main")})
    assert faults(check()) == FAULT


def test_a_shared_stage_is_linked_with_every_name(project, check):
    config = table("full.vert.spv", "post/{name}/{name}.spv")
    stages = {
        "post/a/a.spv": fragment(0),
        "post/[b]/[b].spv": fragment(1),
        "post/c/d.spv": fragment(1),
    }
    project({"spvguard.toml": config, "full.vert.spv": vertex(0), **stages})
    assert faults(check()) == faults(check("full.vert.spv")) == {"post/[b]/[b].spv": [UNWRITTEN]}
    assert check("post/a/a.spv").code == 0


@pytest.mark.parametrize(
    "muting", ['ignore = ["08743"]\n', '[per-file-ignores]\n"*.frag.spv" = ["08743"]\n']
)
def test_it_can_be_ignored(project, check, muting):
    project(BROKEN | {"spvguard.toml": muting + BY_NAME})
    assert check().code == check("s/a.vert.spv").code == 0


def test_a_baseline_holds_from_either_side(project, cli):
    project(BROKEN)
    assert cli("baseline").code == 0
    for path in (".", "s/a.vert.spv", "s/a.frag.spv"):
        run = cli("check", path)
        assert run.code == 0 and "stale" not in run.out
    project(pair(read=(0, 1, 2)))
    assert cli("check", "s/a.vert.spv").code == 1


def test_the_cache_follows_the_partner(project, check):
    project(BROKEN)
    assert check("s/a.frag.spv").out == check("s/a.frag.spv").out
    project({"s/a.vert.spv": vertex(0, 1)})
    assert check("s/a.frag.spv").code == 0
    project({"s/a.vert.spv": vertex(1)})
    assert faults(check("s/a.frag.spv")) == FAULT


@pytest.mark.parametrize("partner", [{}, {"s/a.vert.spv": b"\3\2#\7"}], ids=["absent", "half"])
def test_a_named_file_does_not_wait_for_its_partner(project, check, partner):
    project({"spvguard.toml": BY_NAME, "s/a.frag.spv": fragment(0), **partner})
    run = check("s/a.frag.spv")
    assert run.code == 0 and "not linked with s/a.vert.spv" in run.err


def test_a_folder_needs_every_stage(project, check):
    project({"spvguard.toml": BY_NAME, "s/a.frag.spv": fragment(0)})
    assert faults(check()) == {"s/a.frag.spv": [MISSING]}
    project({"s/a.vert.spv": b"\3\2#\7"})
    assert faults(check()) == {"s/a.vert.spv": ["undecodable"]}


def test_a_stage_may_stand_alone(project, check):
    project({"spvguard.toml": BY_NAME + table("s/z.vert.spv"), "s/z.vert.spv": vertex(0), **pair()})
    assert check().code == 0


def test_the_fuller_pattern_wins(project, check):
    geometry = stage("Geometry", "Output", 0, 1, head="OpCapability Geometry")
    config = BY_NAME + table(*(f"s/{{name}}.{kind}.spv" for kind in ("vert", "geom", "frag")))
    project(BROKEN | pair("b") | {"spvguard.toml": config})
    assert faults(check()) == FAULT
    project({"s/a.geom.spv": geometry})
    assert faults(check()) == {}


def test_a_pattern_that_matches_nothing_is_reported(project, check):
    project({"spvguard.toml": BY_NAME.replace("s/", "typo/"), **pair()})
    assert "spvguard.toml: [[pipeline]] number 1: no module matches typo/{name}.vert" in check().err
    assert "no module" not in check("s").err


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ([], "stages is empty"),
        (["*.spv"], "is not a path"),
        (["{stem}.spv"], "is not a path"),
        (["all.spv#"], "is not a path"),
        (["all.spv#{name}"], "must also stand in a path"),
        (["../all.spv"], "outside this config's folder"),
        (["all.spv#vs0", "all.spv#fs00"], "all.spv has no entry point 'fs00'; did you mean 'fs0'"),
        (["all.spv"], "are the same stage"),
    ],
)
def test_a_wrong_table_is_a_config_error(project, check, stages, cause):
    project({"spvguard.toml": table(*stages), "all.spv": library(2)})
    run = check()
    assert (
        run.code == 2 and "spvguard.toml: [[pipeline]] number 1: " in run.err and cause in run.err
    )


def test_profiles_are_those_of_the_table_or_else_of_the_modules(project, check):
    project({"s/a.vert.spv": vertex(0), "s/a.frag.spv": fragment(0, type="v2f32")})
    project({"spvguard.toml": f'profiles = ["vulkan1.1", "vulkan1.3"]\n{BY_NAME}'})
    [found] = check().files["s/a.frag.spv"]
    assert (found["vuid"], found["profiles"]) == (NARROWER, ["vulkan1.1"])
    project({"spvguard.toml": f'profiles = ["vulkan1.1"]\n{BY_NAME}profiles = ["vulkan1.3"]'})
    assert check().code == 0


@pytest.mark.parametrize(("files", "expected"), [("*.spv", []), ("*.frag.spv", [{"0": 3}])])
def test_stages_are_linked_as_they_are_specialized(project, check, files, expected):
    sized = "OpDecorate %n SpecId 0\n@types\n%n = OpSpecConstant %u32 2 %Row = OpTypeArray %f32 %n"
    config = f'{BY_NAME}[[specialization]]\nfiles = ["{files}"]\nvalues = [{{ 0 = 3 }}]'
    options = {"type": "Row", "declarations": sized}
    project({"s/a.vert.spv": vertex(0, **options), "s/a.frag.spv": fragment(0, **options)})
    project({"spvguard.toml": config})
    assert [
        diagnostic["specialization"] for diagnostic in check().files["s/a.frag.spv"]
    ] == expected


def test_shards_keep_pipelines_whole(project, check):
    project({"spvguard.toml": BY_NAME})
    for n in range(12):
        project(pair(n, read=(1,)))
    parts = [check("--shard", f"{k}/3").names for k in (1, 2, 3)]
    assert all(parts) and sum(map(len, parts)) == 24
    assert all(path.replace("frag", "vert") in part for part in parts for path in part)


def test_config_from_maps_stages_and_the_depfile_lists_them(project, check):
    built = {f"build/{name}": text for name, text in pair(read=(1,)).items()}
    project({"source/spvguard.toml": BY_NAME, **built})
    mapping = "--config-from", "source", "--build-dir", "build"
    run = check(*mapping, "--depfile", "a.d", "build/s/a.vert.spv")
    assert faults(run) == {"build/s/a.frag.spv": [UNWRITTEN]}
    assert "build/s/a.frag.spv" in Path("a.d").read_text("utf-8")


def test_workers_give_the_same_report(project, check, monkeypatch):
    project(BROKEN | pair("b", read=(3,)) | pair("c"))
    monkeypatch.setattr("spvguard.runs.work.scheduler._BATCH_BYTES", 1)
    assert check("--no-cache", "-j2").out == check("--no-cache", "-j1").out


def by_name(count):
    return {"spvguard.toml": BY_NAME} | {k: v for n in range(count) for k, v in pair(n).items()}


def table_each(count):
    tables = [table(f"s/{n}.vert.spv", f"s/{n}.frag.spv") for n in range(count)]
    return by_name(count) | {"spvguard.toml": "".join(tables)}


def one_module(count):
    tables = [table(f"all.spv#vs{n}", f"all.spv#fs{n}") for n in range(count)]
    return {"spvguard.toml": "".join(tables), "all.spv": library(count)}


@pytest.mark.parametrize("layout", [by_name, table_each, one_module])
def test_work_grows_with_the_number_of_pipelines(project, check, layout):
    def calls(count):
        project(layout(count))
        check("--no-cache", "-j1")
        with cProfile.Profile() as profile:
            assert check("--no-cache", "-j1").code < 2
        return pstats.Stats(profile).total_calls

    assert 12 * calls(10) > calls(100)


def test_a_run_without_the_tables_imports_none_of_their_code(project):
    project({"spvguard.toml": 'target-env = "vulkan1.3"', "m.spv": GOOD})
    script = "import sys, spvguard.commands.main as m; m.main(['check']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "spvguard.validation.validator" in modules
    words = "pipeline", "specializ", "freezing", "config.layouts"
    assert [name for name in modules if any(word in name for word in words)] == []
