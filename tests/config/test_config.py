import json
import shutil

import jsonschema
import pytest
import tomli

from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, ROOT


def envs(run):
    return {path: found[0]["target_env"] for path, found in run.files.items()}


def test_nearer_files_then_deeper_tables_then_flags_win(project, check):
    project(
        {
            "spvguard.toml": 'target-env = "vulkan1.0"\n'
            '[directory."a/b/c"]\ntarget-env = "spv1.3"\n'
            '[directory."./a/b/"]\ntarget-env = "spv1.2"\n',
            "a/pyproject.toml": '[tool.spvguard]\ntarget-env = "Vulkan1.1"',
            **{f"{folder}m.spv": BAD for folder in ("", "a/", "a/b/", "a/b/c/d/", "ab/")},
        }
    )
    assert envs(check()) == {
        "m.spv": "vulkan1.0",
        "ab/m.spv": "vulkan1.0",
        "a/m.spv": "vulkan1.1",
        "a/b/m.spv": "spv1.2",
        "a/b/c/d/m.spv": "spv1.3",
    }
    assert set(envs(check("--target-env", "spv1.5")).values()) == {"spv1.5"}
    assert set(envs(check("--isolated")).values()) == {"vulkan1.4"}


@pytest.mark.parametrize("stop", [{"in/spvguard.toml": "root = true"}, {"in/.git": "gitdir: x"}])
def test_the_look_up_stops_at_a_root(project, check, stop):
    project({"spvguard.toml": "not even TOML", "in/m.spv": BAD, **stop})
    assert envs(check("in")) == {"in/m.spv": "vulkan1.4"}


def test_a_given_config_replaces_the_look_up(project, check):
    project({"spvguard.toml": "broken", "c/x.toml": 'target-env = "spv1.1"', "m.spv": BAD})
    assert envs(check("--config", "c/x.toml")) == {"m.spv": "spv1.1"}


def test_a_pyproject_without_our_table_is_passed_over(project, check):
    project({"spvguard.toml": 'target-env = "spv1.1"', "a/pyproject.toml": "[", "a/m.spv": BAD})
    assert envs(check()) == {"a/m.spv": "spv1.1"}


def test_include_and_exclude_add_up_and_are_relative_to_their_file(project, check):
    names = ["x.SPV", "x.bin", "old/x.spv", "a/x.bin", "a/top.spv", "a/b/top.spv", "a/keep.tmp.spv"]
    project(dict.fromkeys([*names, "a/x.tmp.spv", ".git/x.spv"], GOOD))
    project(
        {
            "spvguard.toml": 'exclude = ["old/", "*.tmp.spv"]',
            "old/spvguard.toml": "broken",
            "a/spvguard.toml": 'include = ["*.bin"]\nexclude = ["/top.spv", "!keep.tmp.spv"]',
        }
    )
    assert list(check().files) == ["a/b/top.spv", "a/keep.tmp.spv", "a/x.bin", "x.SPV"]
    assert list(check("a/top.spv").files) == ["a/top.spv"]


def test_generated_modules_count_as_lying_in_the_source_tree(project, check):
    project(
        {
            "src/spvguard.toml": '[directory."phone"]\ntarget-env = "vulkan1.1"\n'
            '[per-file-ignores]\n"/phone/b.spv" = ["arithmetic-result"]',
            "out/phone/a.spv": BAD,
            "out/phone/b.spv": BAD,
        }
    )
    files = check("--config-from", "src", "--build-dir", "out", "out").files
    assert files["out/phone/a.spv"][0]["target_env"] == "vulkan1.1"
    assert files["out/phone/b.spv"] == []


@pytest.mark.parametrize(
    "config",
    [
        'options = ["allow-offset-texture-operand"]',
        'options = ["--before-hlsl-legalization"]',
        'profiles = ["p"]\n[profile.p]\napi-version = "1.3"\nextensions = ["VK_KHR_maintenance8"]\n'
        'features = ["maintenance8", "shaderImageGatherExtended"]',
    ],
)
def test_switches_and_features_lift_a_rule(project, check, config):
    project({"m.spv": OFFSET})
    assert check().names == {"m.spv": [OFFSET_VUID]}
    project({"spvguard.toml": config})
    assert check().names == {"m.spv": []}


def test_universal_limits_come_from_the_config_and_then_the_flags(project, check):
    project({"m.spv": GOOD, "spvguard.toml": "universal-limits = { max-id-bound = 3 }"})
    assert check().code == 1
    assert check("--max-id-bound", "100").code == 0


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('target_env = "vulkan1.3"', ["'target_env'", "'target-env'"]),
        ('target-env = "vulcan1.3"', ["target-env", "'vulkan1.3'"]),
        ("target-env = 1.3", ["target-env", "expected `str`"]),
        ('spirv-version = "1.9"', ["spirv-version", "1.6"]),
        ('exclude = "old/"', ["exclude", "expected `array`"]),
        ('options = ["scalar-layout"]', ["options", "'scalar-block-layout'"]),
        ("universal-limits = { max-struct-member = 1 }", ["'max-struct-members'"]),
        ('ignore = ["arithmetic-reslt"]', ["ignore", "'arithmetic-result'"]),
        ("[directory.a]\nprofile = []", ['[directory."a"]', "'profiles'"]),
        ('[directory."a/*"]', ["not a glob"]),
        ("[profile.p]\nfeature = []", ['[profile."p"]', "'features'"]),
        ('profiles = ["vulkan13"]', ["vulkan1.3"]),
        ("[[pipeline]]\nstage = []", ["[[pipeline]] number 1", "'stages'"]),
        ('required-version = ">=999"\nnew-key = 1', ["needs spvguard >=999"]),
        ('required-version = "new"', ["required-version", "'new'"]),
        ("exclude = [", ["not valid TOML"]),
        ("<<<<<<< HEAD\n", ["merge-conflict"]),
        ("root = true".encode("utf-16"), ["UTF-16", "UTF-8"]),
        (b"#" * (5 << 20), ["limit of 4 MiB"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_config_names_the_file_and_the_cause(project, cli, config, words):
    project({"sub/spvguard.toml": config, "sub/m.spv": GOOD})
    code, _, err = cli("check")
    assert code == 2
    assert [word for word in ["sub/spvguard.toml", *words] if word not in err] == [], err


def test_a_config_as_windows_saves_it(project, check):
    project({"spvguard.toml": '\ufeff# café\r\n\r\n\ttarget-env\t= "SPV1.2"', "m.spv": BAD})
    assert envs(check()) == {"m.spv": "spv1.2"}


def test_the_config_command_gives_each_setting_its_origin(project, cli):
    project(
        {
            "spvguard.toml": 'exclude = ["a"]\n[directory.s]\ntarget-env = "vulkan1.1"',
            "s/spvguard.toml": 'exclude = ["m.spv"]\noptions = ["scalar-block-layout"]',
        }
    )
    lines = cli("config", "s/m.spv", "--spirv-version", "1.2").out.splitlines()
    assert lines[:-1] == [
        'target-env = "vulkan1.1"  # spvguard.toml [directory."s"]',
        "profiles = []  # default",
        'options = ["scalar-block-layout"]  # s/spvguard.toml',
        'exclude = ["a"]  # spvguard.toml',
        'exclude = ["m.spv"]  # s/spvguard.toml',
        'spirv-version = "1.2"  # the command line',
    ]
    assert "excluded" in lines[-1]


def test_the_example_config_loads(project, check):
    shutil.copy(ROOT / "config.example.toml", "spvguard.toml")
    project({f"shaders/{folder}/m.spv": GOOD for folder in ("old", "mobile", "legacy")})
    done = check()
    assert (done.code, "applies to no module" in done.err) == (0, False)


def test_the_examples_pass(cli):
    assert cli("check", ROOT / "examples").code == 0


def test_the_schema_takes_the_example_and_refuses_a_wrong_key(cli):
    schema = jsonschema.Draft202012Validator(json.loads(cli("config", "--schema").out))
    assert schema.is_valid(tomli.loads((ROOT / "config.example.toml").read_text("utf-8")))
    assert not schema.is_valid({"directory": {"a": {"target_env": "auto"}}})


def test_a_pyproject_table_that_does_not_count_is_pointed_out(project, check):
    project({"spvguard.toml": "", "pyproject.toml": "[project]\nname = 'spvguard-demo'"})
    assert "pyproject.toml" not in check("--allow-empty").err
    project({"pyproject.toml": "[tool.spvguard]\nprofiles = ['vulkan1.1']"})
    assert "pyproject.toml: [tool.spvguard] does not count" in check("--allow-empty").err
