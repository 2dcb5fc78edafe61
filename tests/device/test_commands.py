"""`spvguard requires`, `spvguard profiles` and `spvguard init`."""

import json
import re
from pathlib import Path

import pytest
import tomli

from spvguard.workflows.requires import survey_task
from tests import samples
from tests.platforms.marks import needs_any_name
from tests.samples import GOOD, compile_glsl

INT8 = "OpCapability Int8\n" + GOOD
WIDE = GOOD.replace("LocalSize 1 1 1", "LocalSize 200 1 1")
KERNEL = """OpCapability Kernel OpCapability Addresses OpCapability Linkage
OpMemoryModel Physical32 OpenCL"""
EXT = "#extension GL_{} : require\n".format
#: The target, the source, and the version and features that it needs.
SHADERS = {
    "plain.comp": ("vulkan1.0", "void main() {}", "1.0", []),
    "scalar.comp": (
        "vulkan1.1",
        EXT("EXT_scalar_block_layout") + "layout(scalar, binding = 0) buffer B { vec3 v[4]; };"
        "void main() { v[0] = v[1]; }",
        "1.1",
        ["scalarBlockLayout"],
    ),
    "std430.comp": (
        "vulkan1.1",
        EXT("EXT_scalar_block_layout") + "layout(std430, binding = 0) uniform B { float f[4]; };"
        "void main() { float x = f[1]; }",
        "1.1",
        ["uniformBufferStandardLayout"],
    ),
    "size_id.comp": (
        "vulkan1.3",
        "layout(local_size_x_id = 0) in; void main() {}",
        "1.3",
        ["maintenance4"],
    ),
    "atomics.comp": (
        "vulkan1.2",
        EXT("EXT_shader_atomic_float") + "shared float sum; void main() { atomicAdd(sum, 1.0); }",
        "1.2",
        ["shaderSharedFloat32AtomicAdd"],
    ),
    "halves.frag": (
        "vulkan1.1",
        EXT("EXT_shader_16bit_storage") + "layout(binding = 0) buffer B { float16_t h; };"
        "void main() { h = float16_t(1.0); }",
        "1.1",
        ["fragmentStoresAndAtomics", "storageBuffer16BitAccess"],
    ),
    "launch.task": (
        "spirv1.4",
        EXT("EXT_mesh_shader") + "void main() { EmitMeshTasksEXT(1, 1, 1); }",
        "1.1",
        ["taskShader"],
    ),
    "vote.vert": (
        "vulkan1.1",
        EXT("KHR_shader_subgroup_vote") + "void main() { subgroupAny(gl_VertexIndex > 0); }",
        "1.1",
        [],
    ),
}


def compiled(name):
    env, source, *_ = SHADERS[name]
    Path(name).write_text(f"#version 460\n{source}\n")
    compile_glsl(name, f"{name}.spv", "--target-env", env)


@pytest.mark.parametrize("name", SHADERS)
def test_a_module_passes_on_what_it_requires_and_on_no_less(cli, check, name):
    compiled(name)
    text = cli("requires", "--format", "toml").out
    profile = tomli.loads(text)["profile"]["required"]
    assert (profile["api-version"], profile["features"]) == SHADERS[name][2:]
    Path("spvguard.toml").write_text(text)
    assert check("--profile", "required").code == 0
    for feature in profile["features"]:
        less = f'[profile.less]\nextends = ["required"]\ndisable = ["{feature}"]\n'
        Path("spvguard.toml").write_text(less + text)
        assert check("--profile", "less").code == 1
    assert cli("requires", "--format", "profiles-json", "--output", "needs.json").code == 0
    assert check("--profile", "needs.json").code == 0


@pytest.mark.parametrize("env", ["vulkan1.0", "vulkan1.1", "vulkan1.3"])
@pytest.mark.parametrize("storage", ["uniform", "buffer"])
def test_a_layout_that_only_spirv_val_accepts_still_needs_its_feature(cli, check, storage, env):
    Path("a.comp").write_text(
        f"#version 460\n{EXT('EXT_scalar_block_layout')}struct S {{ vec4 v; float f; }};"
        f"layout(scalar, binding = 0) {storage} B {{ S s; uint after; }};"
        "void main() { uint x = after; }"
    )
    compile_glsl("a.comp", "a.spv", "--target-env", env)
    text = cli("requires", "a.spv", "--format", "toml").out
    assert "scalarBlockLayout" in text
    Path("spvguard.toml").write_text(text)
    assert check("a.spv", "--profile", "required", "--error-on-warning").code == 0


def test_a_feature_that_another_makes_needless_is_left_out(cli):
    compiled("scalar.comp")
    compiled("std430.comp")
    assert 'features = ["scalarBlockLayout"]' in cli("requires", "--format", "toml").out


def test_requires_says_who_needs_what(project, cli):
    project({"bytes.spv": INT8, "wide.spv": WIDE, "wider.spv": WIDE.replace("200", "300")})
    found = json.loads(cli("requires", "--format", "json").out)
    assert found["api_version"] == "1.0"
    (feature,) = found["features"]
    assert feature["name"] == "shaderInt8"
    assert [(use["path"], use["instruction"]) for use in feature["needed_by"]] == [("bytes.spv", 1)]
    assert {extension["name"]: extension["needed_for"] for extension in found["extensions"]} == {
        "VK_KHR_shader_float16_int8": ["shaderInt8"],
        "VK_KHR_get_physical_device_properties2": ["VK_KHR_shader_float16_int8"],
    }
    assert [limit["value"] for limit in found["limits"]] == [300, [300, 128, 64]]
    text = cli("requires").out
    assert "maxComputeWorkGroupInvocations = 300\n    wider.spv, instruction 4: " in text
    assert "(and 1 more file)" in text


def test_requires_heeds_the_specializations_of_the_config(project, cli):
    compiled("size_id.comp")
    project({"spvguard.toml": '[[specialization]]\nfiles = ["*.spv"]\nvalues = [{ 0 = 512 }]\n'})
    assert "maxComputeWorkGroupInvocations = 512" in cli("requires").out


def test_requires_fails_on_a_module_that_no_device_takes(project, cli):
    project({"bad.spv": samples.BAD, "bytes.spv": INT8, "empty.spv": b""})
    run = cli("requires")
    assert (run.code, "shaderInt8" in run.out) == (1, True)
    assert "bad.spv" in run.err and "empty.spv" in run.err
    assert cli("requires", "absent.spv").code == 2


def test_requires_names_the_variant_and_the_line_of_source(project, cli):
    source = "#version 460\nshared T sum;\nvoid main() {\nsum += T(1);\n}\n"
    table = '[[source]]\nfiles = ["*.comp"]\nvariants = [{ T = "float" }, { T = "double" }]'
    project({"sum.comp": source, "spvguard.toml": table})
    assert "    sum.comp#T=double, sum.comp:4: using 64-bit floats" in cli("requires").out
    [feature] = json.loads(cli("requires", "--format", "json").out)["features"]
    [reason] = feature["needed_by"]
    assert (reason["module"], reason["source"]["line"]) == ("T=double", 4)


def test_requires_reads_a_module_once_and_names_each_copy(project, cli, monkeypatch):
    project({"a.spv": INT8, "bad.spv": samples.BAD})
    first = cli("requires")
    monkeypatch.setattr(survey_task, "open_module", None)
    assert cli("requires") == first
    Path("a.spv").rename("b.spv")
    assert cli("requires").out == first.out.replace("a.spv", "b.spv")
    assert cli("requires", "--no-cache").code == 2


def test_requires_says_the_same_with_workers_and_with_a_partial_cache(project, cli):
    padding = f'OpSourceExtension "{"x" * 60_000}"\n%void ='
    modules = [
        INT8.replace("%void =", padding).replace("1 1 1", f"{n} 1 200") for n in range(1, 11)
    ]
    project({f"{number}.spv": text for number, text in enumerate(modules)})
    alone = cli("requires", "--format", "json", "--no-cache", "--jobs", "1")
    cli("requires", "7.spv")
    assert cli("requires", "--format", "json", "--jobs", "2") == alone
    assert "maxComputeWorkGroupInvocations" in alone.out


@pytest.mark.parametrize("format", ["text", "json"])
@pytest.mark.parametrize("name", [pytest.param("::error::x", marks=needs_any_name), "a##[error]x"])
def test_requires_prints_no_name_as_a_command_to_a_ci_runner(project, cli, name, format):
    project({f"{name}.spv": INT8, f"{name}-bad.spv": samples.BAD})
    _, out, err = cli("requires", "--format", format)
    assert "error" in out and "-bad.spv" in err
    assert not re.search(r"(?m)^\s*::|##\[", out + err)


def test_requires_leaves_kernels_out(project, cli):
    project({"kernel.spv": KERNEL})
    assert cli("requires").code == 2
    project({"shader.spv": GOOD})
    run = cli("requires")
    assert (run.code, run.out, "not for Vulkan: 1 module" in run.err) == (0, "Vulkan 1.0\n", True)


def test_profiles_lists_the_defined_and_the_built_in_ones(project, cli):
    project({"spvguard.toml": '[profile.phone]\napi-version = "1.1"\n'})
    rows = [line.split(None, 2) for line in cli("profiles").out.splitlines()]
    assert rows[0] == ["phone", "1.1", "spvguard.toml"]
    assert ["VP_KHR_roadmap_2022", "1.3", "built in: the Vulkan specification"] in rows


def test_a_resolved_profile_can_be_pasted_into_a_config(project, cli):
    shown = cli("profiles", "VP_KHR_roadmap_2024").out
    project({"spvguard.toml": shown.replace("profile.VP_KHR_roadmap_2024", "profile.copy")})
    original, copy = [
        json.loads(cli("profiles", name, "--format", "json").out)
        for name in ("VP_KHR_roadmap_2024", "copy")
    ]
    assert copy == original | {"name": "copy", "config": "spvguard.toml", "rests_on": None}


def test_profiles_points_out_a_missing_dependency_and_a_misspelt_name(project, cli):
    project({"spvguard.toml": '[profile.rays]\nextensions = ["VK_KHR_ray_query"]\n'})
    assert "also needs VK_KHR_acceleration_structure" in cli("profiles", "rays").out
    run = cli("profiles", "rais")
    assert (run.code, "did you mean 'rays'?" in run.err) == (2, True)


def test_an_unknown_published_profile_is_not_mistaken_for_another_device(project, cli):
    assert "mean 'VP_ANDROID_baseline_2022'" in cli("profiles", "VP_ANDROID_basline_2022").err
    for name in ("VP_LUNARG_desktop_baseline_2025", "VP_KHR_roadmap_2023"):
        said = cli("profiles", name).err
        assert ("did you mean" in said, f"profiles.json#{name}" in said) == (False, True)


def test_after_init_the_check_passes_until_a_shader_needs_more(project, cli, check):
    project({"a/bytes.spv": INT8, "b/wide.spv": WIDE, "kernel.spv": KERNEL})
    run = cli("init")
    assert (run.code, "entry: spvguard hook" in run.out) == (0, True)
    assert check().code == 0
    project({"double.spv": "OpCapability Float64\n" + GOOD})
    assert check().names["double.spv"] == ["VUID-VkShaderModuleCreateInfo-pCode-08740"]


def test_init_without_modules_and_with_invalid_ones(project, cli):
    project({"empty/readme": "", "broken/bad.spv": samples.BAD})
    assert cli("init", "empty").code == 0
    assert tomli.loads(Path("empty/spvguard.toml").read_text()) == {}
    assert "spvguard baseline" in cli("init", "broken").out


@pytest.mark.parametrize(
    ("name", "text"), [("spvguard.toml", "# mine\n"), ("pyproject.toml", "[tool.spvguard]\n")]
)
def test_init_never_overwrites_a_config(project, cli, name, text):
    project({name: text, "shader.spv": GOOD})
    run = cli("init")
    assert (run.code, name in run.err) == (2, True)
    assert [path.read_text() for path in Path().glob("*.toml")] == [text]
