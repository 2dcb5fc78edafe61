"""The built-in profiles of PCs and Macs."""

import json

import pytest

from spvguard.device.built_in import built_in, built_in_names
from spvguard.device.limits import limit_of
from tests.samples import GOOD

BASELINES = [f"VP_LUNARG_desktop_baseline_{year}" for year in (2022, 2023, 2024, 2026)]


@pytest.mark.parametrize("name", [*BASELINES, "moltenvk1.4"])
def test_a_profile_with_macs_has_no_doubles(project, cli, name):
    doubles = GOOD.replace("OpMemoryModel", "OpCapability Float64\nOpMemoryModel")
    project({"good.spvasm": GOOD, "doubles.spvasm": doubles})
    assert cli("check", "--profile", name, "good.spvasm").code == 0
    done = cli("check", "--profile", name, "doubles.spvasm")
    assert (done.code, "shaderFloat64" in done.out) == (1, True)


ISOLINES = (
    GOOD.replace("OpCapability Shader", "OpCapability Tessellation")
    .replace("GLCompute", "TessellationEvaluation")
    .replace("LocalSize 1 1 1", "Isolines")
)


@pytest.mark.parametrize("name", [*BASELINES[:3], "moltenvk1.4"])
def test_a_profile_with_macs_has_no_isolines(project, cli, name):
    project({"lines.spvasm": ISOLINES, "quads.spvasm": ISOLINES.replace("Isolines", "Quads")})
    assert cli("check", "--profile", name, "quads.spvasm").code == 0
    done = cli("check", "--profile", name, "lines.spvasm")
    assert (done.code, "tessellationIsolines" in done.out) == (1, True)


@pytest.mark.parametrize(("width", "code"), [(32, 1), (64, 0)])
def test_full_subgroups_must_fit_the_widest_device_of_a_baseline(project, cli, width, code):
    module = GOOD.replace("LocalSize 1 1 1", f"LocalSize {width} 1 1")
    project({"spvguard.toml": "full-subgroups = true", "m.spvasm": module})
    assert cli("check", "--profile", BASELINES[3]).code == code


def test_a_baseline_has_what_all_its_reports_have():
    device = built_in("VP_LUNARG_desktop_baseline_2024")
    assert "shaderDemoteToHelperInvocation" in device.features
    assert limit_of(device, "shaderRoundingModeRTEFloat32")


def test_a_workgroup_size_that_most_reports_omit_is_not_the_least():
    assert limit_of(built_in(BASELINES[0]), "maxComputeWorkGroupSize") == (1024, 1024, 64)


def test_moltenvk_has_the_worse_limit_of_its_reports_and_only_true_stages():
    device = built_in("moltenvk1.4")
    assert limit_of(device, "maxPerStageDescriptorUpdateAfterBindSamplers") == 1024
    assert "VK_SHADER_STAGE_VERTEX_BIT" not in limit_of(device, "subgroupSupportedStages")


@pytest.mark.parametrize("name", [*BASELINES, "moltenvk1.4"])
def test_a_feature_that_is_added_gets_its_guaranteed_limits(name):
    device = built_in(name)
    heir = device._replace(features=device.features | {"geometryShader"})
    assert limit_of(heir, "maxGeometryOutputVertices") == 256


def test_every_built_in_says_what_it_rests_on(project, cli):
    rows = json.loads(cli("profiles", "--format", "json").out)
    assert [row["name"] for row in rows if row["rests_on"]] == built_in_names()
    assert "Apple M1" in cli("profiles").out
    assert "# Rests on: LunarG, from 15 reports" in cli("profiles", BASELINES[2]).out
