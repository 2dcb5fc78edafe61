import pytest

from spvguard.device.assumptions import assuming, check_names
from spvguard.device.built_in import built_in
from spvguard.device.limits import limit_of
from spvguard.device.names import bare
from spvguard.device.tables.features import EXTENSIONS, FEATURES
from spvguard.model.errors import SetupError

PHONE = built_in("vulkan1.1")


def test_a_feature_comes_with_its_extension_only_where_the_version_lacks_it():
    device = assuming(PHONE, ["shaderFloat16"])
    assert device.features - PHONE.features == {"shaderFloat16"}
    assert device.extensions == {"VK_KHR_shader_float16_int8"}
    assert (device.name, device.api_version) == ("vulkan1.1", (1, 1))
    assert not assuming(PHONE, ["shaderFloat16", "1.2"]).extensions


def test_a_shared_name_means_the_cross_vendor_feature_unless_an_extension_decides():
    assert {"VK_EXT_mesh_shader", "VK_KHR_spirv_1_4"} <= assuming(PHONE, ["meshShader"]).extensions
    device = assuming(PHONE, ["meshShader", "VK_NV_mesh_shader"])
    assert device.features - PHONE.features == {"VkPhysicalDeviceMeshShaderFeaturesNV.meshShader"}


def test_a_version_brings_its_guarantees_and_never_lowers_the_device():
    device = assuming(PHONE._replace(limits={"maxPushConstantsSize": 128}), ["1.4"])
    assert "maintenance4" in device.features
    assert limit_of(device, "maxPushConstantsSize") == 256
    assert assuming(PHONE, ["1.0"]) == PHONE


@pytest.mark.parametrize(
    "name", ["1.3", "Vulkan 1.3", "vulkan1.3", "1.3.204", "VK_API_VERSION_1_3"]
)
def test_the_usual_spellings_of_a_version(name):
    assert assuming(PHONE, [name]).api_version == (1, 3)


def test_a_feature_without_an_extension_raises_the_version():
    assert assuming(PHONE, ["subgroupBroadcastDynamicId"]).api_version == (1, 2)


def test_properties_that_are_tested_like_features():
    device = assuming(PHONE, ["VK_SUBGROUP_FEATURE_VOTE_BIT", "shaderRoundingModeRTEFloat16"])
    assert len(limit_of(device, "subgroupSupportedOperations")) == 2
    assert limit_of(device, "shaderRoundingModeRTEFloat16") is True
    assert "VK_KHR_shader_float_controls" in device.extensions


def test_the_zero_limits_of_a_missing_feature_give_way_to_its_guarantees():
    report = PHONE._replace(limits={"maxGeometryOutputVertices": 0})
    assert limit_of(assuming(report, ["geometryShader"]), "maxGeometryOutputVertices") == 256


def test_every_feature_and_extension_can_be_assumed():
    oldest = built_in("vulkan1.0")
    for key in FEATURES:
        assert bare(key) in map(bare, assuming(oldest, [bare(key)]).features)
    for name in EXTENSIONS:
        assert name in assuming(oldest, [name]).extensions


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("shaderfloat16", "did you mean 'shaderFloat16'"),
        ("VK_KHR_rayquery", "did you mean 'VK_KHR_ray_query'"),
        ("SPV_KHR_ray_query", "Vulkan's is 'VK_KHR_ray_query'"),
        ("1.9", "the choices are 1.0, "),
        ("maxPushConstantsSize", "is a limit"),
        ("VK_SUBGROUP_FEATURE_VOTE", "did you mean 'VK_SUBGROUP_FEATURE_VOTE_BIT'"),
        ("VP_KHR_roadmap_2024", "is a profile"),
        ("", "unknown feature"),
    ],
)
def test_an_unknown_name_is_refused(name, said):
    with pytest.raises(SetupError, match=said):
        check_names(["1.3", name])
