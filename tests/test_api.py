import json
import pickle
from array import array
from pathlib import Path

import pytest

import spvguard
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, binary
from tests.workflows.review.shaders import SPRITE, TILE, compiled


@pytest.mark.parametrize("module", [OFFSET, binary(OFFSET), bytearray(binary(OFFSET))], ids=type)
def test_validate_takes_text_or_bytes(module):
    [found] = spvguard.validate(module, target_env="Vulkan1.3")
    assert isinstance(found, spvguard.Diagnostic)
    assert (found.vuid, found.target_env) == (OFFSET_VUID, "vulkan1.3")
    assert spvguard.validate(module, options=["allow-offset-texture-operand"]) == []


def test_validate_with_profiles_and_valued_options():
    [found] = spvguard.validate(BAD, profiles=["vulkan1.1", "vulkan1.3"])
    assert found.profiles == ["vulkan1.1", "vulkan1.3"]
    assert spvguard.validate(GOOD, options=["--max-id-bound", "3"]) != []


def test_bad_input_is_a_diagnostic_and_a_bad_name_an_exception():
    assert [diagnostic.rule for diagnostic in spvguard.validate(b"")] == ["not-spirv"]
    with pytest.raises(spvguard.SetupError, match=r"vulkan1\.3"):
        spvguard.validate(GOOD, target_env="vulkan13")


def test_check_applies_the_config_and_mirrors_the_json(project, check):
    project({"spvguard.toml": 'target-env = "spv1.3"', "a/bad.spv": BAD, "a/good.spv": GOOD})
    report, printed = spvguard.check(["a"]), json.loads(check("a").out)
    assert report.as_json() == printed
    assert (report.version, report.exit_code) == (1, 1)
    expected = printed["files"][0]["diagnostics"][0]
    assert {key: getattr(report.files[0].diagnostics[0], key) for key in expected} == expected


GPU = {"api-version": "1.2", "limits": {"maxComputeSharedMemorySize": 32768}}


@pytest.mark.parametrize("values", [{"TILE": 128}, {1: 128}, {"1": 128, 9: 0}, [1, 128], (1, 128)])
def test_values_by_name_spec_id_or_position(values):
    [entry] = spvguard.inspect(compiled(TILE), specialization=values).entry_points
    [found] = spvguard.validate(compiled(TILE), profiles=[GPU], specialization=values)
    assert (entry.shared_memory, found.rule) == (65536, "device-shared-memory")


def test_the_defaults_are_not_judged_beside_values():
    module = compiled(TILE.replace("= 16", "= 128"))
    assert spvguard.validate(module, profiles=[GPU]) != []
    assert spvguard.validate(module, profiles=[GPU], specialization={"TILE": 8}) == []


def test_dict_profiles_have_names_and_can_extend_each_other():
    phone = {
        "name": "phone",
        "extends": ("profile1",),
        "limits": {"maxComputeWorkGroupSize": (256, 256, 64)},
    }
    profiles = [GPU, phone, "vulkan1.1"]
    [found] = spvguard.validate(compiled(TILE), profiles=profiles, specialization={"TILE": 128})
    assert found.profiles == ["profile1", "phone", "vulkan1.1"]


@pytest.mark.parametrize("ignore", [[OFFSET_VUID], [10213], "10213"])
def test_ignore(ignore):
    assert spvguard.validate(OFFSET, target_env="vulkan1.3", ignore=ignore) == []


def test_inspect_gives_typed_objects_for_any_buffer():
    module = spvguard.inspect(array("I", compiled(SPRITE)))
    camera, sprite = module.entry_points[0].descriptors
    assert isinstance(sprite, spvguard.DescriptorBinding)
    assert (sprite.name, sprite.binding, sprite.type) == ("sprite", 1, "combined_image_sampler")
    assert [(member.name, member.offset) for member in camera.block.members] == [
        ("view", 0),
        ("eye", 64),
    ]
    assert pickle.loads(pickle.dumps(module)) == module


@pytest.mark.parametrize("function", [spvguard.validate, spvguard.inspect])
@pytest.mark.parametrize(
    ("module", "hint"),
    [(Path("a.spv"), "path.read_bytes"), ([3, 2], "list of words"), (None, "None"), (5, "int")],
)
def test_a_module_of_the_wrong_type(function, module, hint):
    with pytest.raises(TypeError, match=f"as bytes or assembly as str, .*{hint}"):
        function(module)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"target_env": 1.3}, TypeError, "such as 'vulkan1.3'"),
        ({"profiles": [1.3]}, TypeError, "JSON files or dicts"),
        ({"specialization": "TILE=8"}, TypeError, "a dict of values"),
        ({"specialization": {"TILE": "8"}}, TypeError, "TILE must be a bool, an int or a float"),
        ({"specialization": {"TILES": 8}}, spvguard.SetupError, "did you mean 'TILE'"),
        ({"specialization": {"TILE": -1}}, spvguard.SetupError, "does not fit its type"),
        ({"specialization": {1: 8, "1": 9}}, spvguard.SetupError, "set twice"),
        ({"profiles": [{"api_version": "1.2"}]}, spvguard.SetupError, "did you mean 'api-version'"),
        ({"profiles": [{"features": ["shaderInt63"]}]}, spvguard.SetupError, "unknown feature"),
        ({"ignore": ["no-such-rule"]}, spvguard.SetupError, "unknown rule"),
    ],
)
def test_a_wrong_argument_says_what_is_wanted(arguments, error, message):
    with pytest.raises(error, match=message):
        spvguard.validate(compiled(TILE), **arguments)


def test_inspect_raises_for_what_it_cannot_describe():
    with pytest.raises(spvguard.SetupError, match="truncated"):
        spvguard.inspect(compiled(TILE)[:101])
    with pytest.raises(spvguard.SetupError, match="invalid with these values"):
        spvguard.inspect(compiled(TILE), specialization={"TILE": 0})
