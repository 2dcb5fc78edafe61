from pathlib import Path

import pytest

from spvguard.device.profiles import ProfileDefinition, resolve_profile
from spvguard.engine.targets import SWITCHED_BY, targets
from spvguard.model.settings import Settings
from spvguard.spirv import decoder
from spvguard.validation.validator import validate
from tests import samples

SHADER = decoder.decode(samples.binary(samples.GOOD))
SPIRV_1_4 = {"extensions": ["VK_KHR_spirv_1_4"]}


def device(name="it", **table):
    return resolve_profile(name, {name: ProfileDefinition(Path(), **table)}, Path(), Path.read_text)


def target(env="auto", module=SHADER, **table):
    (only,) = targets(Settings(env, profiles=(device(**table),)), module)
    return only


@pytest.mark.parametrize(
    ("env", "table", "expected"),
    [
        ("vulkan1.3", {"api_version": "1.1"}, "vulkan1.1"),
        ("vulkan1.1", {"api_version": "1.3"}, "vulkan1.1"),
        ("auto", {"api_version": "1.2"}, "vulkan1.2"),
        ("vulkan1.2", {}, "vulkan1.2"),
        ("vulkan1.3", {"api_version": "1.1", **SPIRV_1_4}, "vulkan1.1spv1.4"),
        ("vulkan1.1spv1.4", {"api_version": "1.1"}, "vulkan1.1"),
        ("vulkan1.1spv1.4", {"api_version": "1.2"}, "vulkan1.1spv1.4"),
    ],
)
def test_the_lower_version_applies(env, table, expected):
    assert target(env, **table).env.name == expected


def test_a_profile_without_a_version_takes_that_of_the_target():
    assert target("vulkan1.2").device.api_version == (1, 2)


@pytest.mark.parametrize(("name", "switch"), SWITCHED_BY.items())
def test_features_act_as_switches(name, switch):
    if name.startswith("VK_"):
        env, on = "vulkan1.0", {"extensions": [name]}
    else:
        extensions = "workgroup_memory_explicit_layout", "maintenance8", "maintenance9"
        env, on = (
            "vulkan1.3",
            {"features": [name], "extensions": [f"VK_KHR_{e}" for e in extensions]},
        )
    assert target(env, **on).options.switches - target(env).options.switches == {switch}


def test_descriptor_layouts_come_from_the_properties():
    heap = {"extensions": ["VK_EXT_descriptor_heap"], "limits": {"imageDescriptorSize": 32}}
    assert target(**heap).options.descriptor_layouts == {}
    layouts = target(features=["descriptorHeap"], **heap).options.descriptor_layouts
    assert layouts == {"buffer": (128, 128), "image": (32, 64), "sampler": (32, 32)}


def test_profiles_are_for_vulkan_shaders_only():
    kernel = decoder.decode(samples.binary(samples.GOOD.replace("Shader", "Kernel")))
    assert target(module=kernel).device is None
    assert target("spv1.3").device is None


def test_one_fault_on_three_profiles_is_one_diagnostic():
    profiles = tuple(
        device(name, limits={"maxComputeWorkGroupInvocations": most})
        for name, most in {"a": 64, "b": 128, "roomy": 256, "c": 255}.items()
    )
    text = samples.GOOD.replace("LocalSize 1 1 1", "LocalSize 16 16 1")
    (found,) = validate(text, Settings(profiles=profiles))
    assert list(found.profiles) == ["a", "b", "c"]
    assert "maxComputeWorkGroupInvocations must be at least 256" in found.message
    assert all(phrase in found.help for phrase in ("a has 64", "b has 128", "c has 255"))


def test_the_help_is_the_line_that_mends_the_profile():
    text = "OpCapability Int8\n" + samples.GOOD
    (found,) = validate(text, Settings(profiles=(device(api_version="1.1"),)))
    assert 'extensions = ["VK_KHR_shader_float16_int8"] and features = ["shaderInt8"]' in found.help


def test_a_limit_that_the_profile_does_not_know_is_not_judged():
    text = "OpCapability Geometry\n" + samples.GOOD.replace("GLCompute", "Geometry").replace(
        "LocalSize 1 1 1",
        "OutputVertices 9999 OpExecutionMode %main InputPoints OpExecutionMode %main OutputPoints",
    )
    rules = {diagnostic.rule for diagnostic in validate(text, Settings(profiles=(device(),)))}
    assert rules == {"device-capability", "device-stage"}
