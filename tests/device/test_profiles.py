import pickle
from pathlib import Path

import pytest

from spvguard.device import limits
from spvguard.device.built_in import built_in_names
from spvguard.device.errors import ProfileError
from spvguard.device.limits import limit_of
from spvguard.device.profiles import (
    ProfileDefinition,
    resolve_profile,
)
from spvguard.device.tables.features import EXTENSIONS, FEATURES
from spvguard.device.tables.properties import PROPERTIES
from spvguard.device.values import parse
from spvguard.storage.working_tree import WorkingTree
from tools import generate_device

CONFIG = Path("game/spvguard.toml")
EXT_MESH = "VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader"
NV_MESH = "VkPhysicalDeviceMeshShaderFeaturesNV.meshShader"


def resolve(name="it", **tables):
    definitions = {key: ProfileDefinition(CONFIG, **table) for key, table in tables.items()}
    return resolve_profile(
        name, definitions, Path(), lambda path: WorkingTree().read_text(path.absolute(), 1 << 20)
    )


def profile(**table):
    return resolve(it=table)


def test_the_tables_are_current():
    assert generate_device.generated.publish(generate_device.render(), check=True) == 0


def test_guarantees_name_real_limits_and_have_their_types():
    assert set(limits.CONDITIONS.values()) <= {"", *FEATURES, *EXTENSIONS}
    assert limits.CONDITIONS.keys() <= PROPERTIES.keys()
    everything = resolve("vulkan1.4")._replace(features={*FEATURES}, extensions={*EXTENSIONS})
    known = limits.known_limits(everything)
    assert {key: parse(key, value) for key, value in known.items()} == known


@pytest.mark.parametrize("name", built_in_names())
def test_built_ins_resolve_in_any_letter_case(name):
    device = resolve(name.swapcase())
    assert device.name == name
    assert pickle.loads(pickle.dumps(device)) == device


def test_a_built_in_version_has_what_that_version_requires():
    assert "multiview" in resolve("vulkan1.1").features - resolve("vulkan1.0").features
    assert "maintenance4" in resolve("vulkan1.3").features - resolve("vulkan1.2").features
    assert "scalarBlockLayout" in resolve("vulkan1.4").features - resolve("vulkan1.3").features
    assert "geometryShader" not in resolve("vulkan1.4").features


def test_the_roadmap_builds_on_itself():
    older, newer = resolve("VP_KHR_roadmap_2022"), resolve("VP_KHR_roadmap_2024")
    assert older.features < newer.features
    assert [limit_of(profile, "maxBoundDescriptorSets") for profile in (older, newer)] == [4, 7]


def test_a_version_alone_enables_nothing():
    assert profile(api_version="1.3").features == frozenset()


def test_limits_default_to_the_guarantee_of_the_version_and_the_features():
    assert limit_of(profile(api_version="1.3"), "maxPushConstantsSize") == 128
    assert limit_of(profile(api_version="1.4"), "maxPushConstantsSize") == 256
    assert limit_of(profile(), "maxGeometryOutputVertices") is None
    assert limit_of(profile(features=["geometryShader"]), "maxGeometryOutputVertices") == 256


def test_parents_add_up_and_own_entries_win():
    device = resolve(
        a={"api_version": "1.1", "features": ["shaderInt64"], "limits": {"minTexelOffset": -16}},
        b={"extends": ["vulkan1.2"], "limits": {"minTexelOffset": -9, "maxTexelOffset": 31}},
        it={"extends": ["a", "b"], "disable": ["multiview"], "limits": {"maxTexelOffset": 3}},
    )
    assert device.api_version == (1, 2)
    assert device.features == resolve("vulkan1.2").features - {"multiview"} | {"shaderInt64"}
    assert device.limits == {"minTexelOffset": -16, "maxTexelOffset": 3}


def test_a_newer_version_raises_inherited_limits_to_its_guarantee():
    old = {"api_version": "1.1", "limits": {"maxPushConstantsSize": 128}}
    device = resolve(old=old, it={"extends": ["old"], "api_version": "1.4"})
    assert limit_of(device, "maxPushConstantsSize") == 256


def test_inherited_features_go_with_what_brought_them():
    assert profile(extends=["vulkan1.3"], api_version="1.1").features == {
        "robustBufferAccess",
        "multiview",
    }
    parent = {"extensions": ["VK_KHR_ray_query"], "features": ["rayQuery"]}
    assert not resolve(a=parent, it={"extends": ["a"], "disable": ["VK_KHR_ray_query"]}).features


def test_limits_from_takes_no_features():
    device = profile(api_version="1.1", limits_from="vulkan1.4")
    assert (device.features, limit_of(device, "maxPushConstantsSize")) == (frozenset(), 256)


def test_a_shared_name_means_every_struct_that_is_there():
    both = ["VK_EXT_mesh_shader", "VK_NV_mesh_shader"]
    assert profile(extensions=both[:1], features=["meshShader"]).features == {EXT_MESH}
    assert profile(extensions=both, features=["meshShader"]).features == {EXT_MESH, NV_MESH}
    assert profile(extensions=both, features=[NV_MESH]).features == {NV_MESH}


def test_members_go_by_any_of_their_names():
    device = profile(
        features=["VkPhysicalDevice8BitStorageFeaturesKHR.storagePushConstant8"],
        limits={
            "quadOperationsInAllStages": True,
            "VkPhysicalDeviceMeshShaderPropertiesNV": {"maxMeshOutputVertices": 300},
            "subgroupSupportedStages": ["VK_SHADER_STAGE_ALL_GRAPHICS"],
        },
    )
    assert device.features == {"storagePushConstant8"}
    assert device.limits["subgroupQuadOperationsInAllStages"] is True
    assert device.limits[f"{limits.MESH_NV}maxMeshOutputVertices"] == 300
    assert "VK_SHADER_STAGE_GEOMETRY_BIT" in device.limits["subgroupSupportedStages"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"features": ["shaderint64"]}, "did you mean 'shaderInt64'?"),
        ({"features": ["VK_KHR_ray_query"]}, "is an extension, not a feature"),
        ({"features": ["VkPhysicalDeviceFeatures.shaderInt46"]}, ".shaderInt64'?"),
        ({"features": ["rayQuery"]}, "needs VK_KHR_ray_query"),
        ({"api_version": "1.1", "features": ["shaderInt8"]}, "Vulkan 1.2 or VK_KHR_shader_float16"),
        ({"extensions": ["VK_KHR_ray_qeury"]}, "did you mean 'VK_KHR_ray_query'?"),
        ({"extensions": ["SPV_KHR_ray_query"]}, "Vulkan's is 'VK_KHR_ray_query'"),
        ({"extends": ["vulkan13"]}, "did you mean 'vulkan1.3'?"),
        ({"extends": ["it"]}, "cycle: it -> it"),
        ({"extends": ["absent.json"]}, "absent.json: there is no such file"),
        ({"api_version": "2.0"}, "must be one of 1.0, 1.1"),
        ({"features": ["multiview"], "disable": ["multiview"]}, "both enabled and disabled"),
        ({"disable": ["multiveiw"]}, "did you mean 'multiview'?"),
        ({"limits": {"maxPushConstantSize": 1}}, "did you mean 'maxPushConstantsSize'?"),
        ({"limits": {"maxPushConstantsSize": "128"}}, "must be a whole number"),
        ({"limits": {"maxPushConstantsSize": True}}, "must be a whole number"),
        ({"limits": {"maxPushConstantsSize": -1}}, "not negative"),
        ({"limits": {"maxComputeWorkGroupSize": [1, 2]}}, "must be a list of 3"),
        ({"limits": {"shaderDenormPreserveFloat16": 1}}, "must be true or false"),
        ({"limits": {"subgroupSupportedStages": ["VK_SHADER_STAGE_VERTEX"]}}, "VERTEX_BIT'?"),
        ({"limits": {"VkCooperativeMatrixPropertiesKHR": [{"MSize": 8}]}}, "lacks NSize"),
    ],
)
def test_a_fault_names_the_file_the_profile_and_the_cause(table, cause):
    with pytest.raises(ProfileError) as raised:
        profile(**table)
    assert str(raised.value).startswith(f"{CONFIG.as_posix()}: profile 'it': ")
    assert cause in str(raised.value)


def test_a_cycle_is_spelt_out():
    with pytest.raises(ProfileError, match="a -> b -> a"):
        resolve(it={"extends": ["a"]}, a={"extends": ["b"]}, b={"extends": ["a"]})


def test_an_endless_chain_is_refused():
    chain = {f"p{n}": {"extends": [f"p{n + 1}"]} for n in range(2000)}
    with pytest.raises(ProfileError, match="more than 64 deep"):
        resolve("p0", **chain)
