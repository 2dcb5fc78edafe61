import json
import os

import pytest

from spvguard.device.errors import ProfileError
from spvguard.device.export import as_profiles_json
from spvguard.device.limits import limit_of
from spvguard.device.profiles import resolve_profile
from spvguard.storage.working_tree import WorkingTree

STAGE = "VK_SHADER_STAGE_"


def document(blocks, name="VP_A", version="1.1.0", **profile):
    entry = {"api-version": version, "capabilities": list(blocks), **profile}
    return {"capabilities": blocks, "profiles": {name: entry}}


def features(struct="VkPhysicalDeviceFeatures", **members):
    return {"features": {struct: members}}


def properties(struct, **members):
    return {"properties": {f"VkPhysicalDevice{struct}": members}}


def core_limits(**members):
    return properties("Properties", limits=members)


def recording(files):
    return lambda path: files.add(path) or WorkingTree().read_text(path.absolute(), 1 << 20)


@pytest.fixture
def read(tmp_path):
    def run(content, name="", encoding="utf-8", files=None):
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (tmp_path / "a.json").write_text(text, encoding=encoding)
        return resolve_profile(
            f"a.json{name}", {}, tmp_path, recording(set() if files is None else files), os.listdir
        )

    return run


def test_a_profile_implies_its_version_unless_it_says_false(read):
    assert "multiview" in read(document({"x": {}})).features
    denied = features("VkPhysicalDeviceVulkan11Features", multiview=False)
    assert "multiview" not in read(document({"x": denied})).features


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_json_is_read_with_or_without_a_bom(read, encoding):
    assert read(document({"é": features(shaderInt64=True)}), encoding=encoding).features >= {
        "shaderInt64"
    }


def test_alternatives_give_what_all_of_them_have_and_optionals_nothing(read):
    blocks = {
        "one": features(shaderInt64=True, shaderInt16=True) | core_limits(maxTexelOffset=15),
        "two": features(shaderInt64=True) | core_limits(maxTexelOffset=31, minTexelOffset=-32),
        "maybe": features(shaderFloat64=True),
    }
    device = read(document(blocks, capabilities=[["one", "two"]], optionals=["maybe"]))
    assert device.features & {"shaderInt64", "shaderInt16", "shaderFloat64"} == {"shaderInt64"}
    assert device.limits == {"maxTexelOffset": 15}


def test_blocks_together_give_the_better_value(read):
    blocks = {"a": core_limits(maxTexelOffset=31), "b": core_limits(maxTexelOffset=15)}
    assert read(document(blocks)).limits == {"maxTexelOffset": 31}


def test_the_spellings_of_reports_are_understood(read):
    blocks = {
        "alias": features("VkPhysicalDeviceFloat16Int8FeaturesKHR", shaderInt8=True),
        "newer": features("VkPhysicalDeviceFutureFeaturesKHR", future=True),
        "renamed": properties("SubgroupProperties", supportedOperations=3),
        "text": core_limits(maxPushConstantsSize="4096"),
        "enum": properties(
            "FloatControlsPropertiesKHR",
            roundingModeIndependence="VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE_KHR",
        ),
    }
    device = read(document(blocks))
    assert "shaderInt8" in device.features
    assert device.limits == {
        "subgroupSupportedOperations": (
            "VK_SUBGROUP_FEATURE_BASIC_BIT",
            "VK_SUBGROUP_FEATURE_VOTE_BIT",
        ),
        "maxPushConstantsSize": 4096,
        "roundingModeIndependence": "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE",
    }
    assert limit_of(device, "maxBoundDescriptorSets") == 4


@pytest.mark.parametrize(
    ("listed", "has_vertex"),
    [
        (["FRAGMENT_BIT", "COMPUTE_BIT", "ALL_GRAPHICS", "ALL"], False),
        (["COMPUTE_BIT", "ALL"], False),
        (["COMPUTE_BIT", "ALL_GRAPHICS"], True),
        (["ALL"], True),
    ],
)
def test_a_mask_of_stages_counts_only_if_none_of_its_parts_is_listed(read, listed, has_vertex):
    block = properties("SubgroupProperties", supportedStages=[STAGE + stage for stage in listed])
    stages = read(document({"x": block})).limits["subgroupSupportedStages"]
    assert (f"{STAGE}VERTEX_BIT" in stages) == has_vertex


def test_a_parent_is_found_in_another_file_which_is_recorded(read, tmp_path):
    parent = document({"x": features(shaderInt64=True)}, "VP_PARENT")
    (tmp_path / "vendor.json").write_text(json.dumps(parent))
    (tmp_path / "package.json").write_text("[")
    files = set()
    assert "shaderInt64" in read(document({}, profiles=["VP_PARENT"]), files=files).features
    assert {tmp_path / "a.json", tmp_path / "vendor.json"} <= files


def test_a_parent_that_is_reached_in_many_ways_is_read_once(read):
    ladder = document({"x": features(shaderInt64=True)}, "VP_0")
    for n in range(1, 60):
        ladder["profiles"] |= document({}, f"VP_{n}", profiles=[f"VP_{n - 1}"] * 2)["profiles"]
    assert "shaderInt64" in read(ladder, "#VP_59").features


def test_a_whole_float_is_an_integer(read):
    device = read(document({"x": core_limits(maxPushConstantsSize=256.0)}))
    assert repr(device.limits["maxPushConstantsSize"]) == "256"


def test_a_missing_file_is_recorded(tmp_path):
    files = set()
    with pytest.raises(ProfileError):
        resolve_profile("absent.JSON#X", {}, tmp_path, recording(files))
    assert files == {tmp_path / "absent.JSON"}


def test_one_of_several_profiles_is_chosen_by_name(read):
    both = document({})
    both["profiles"] |= document({}, "VP_B", "1.3.204")["profiles"]
    assert read(both, "#VP_B").api_version == (1, 3)
    with pytest.raises(ProfileError, match="add #NAME with one of 'VP_A', 'VP_B'"):
        read(both)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ([], "not Vulkan Profiles JSON"),
        ({"profiles": {"VP_A": 1}}, "must be an object"),
        (document({}, version=1.1), '"api-version" must be a string'),
        (document({"block": {}}, capabilities=["blok"]), "did you mean 'block'?"),
        (document({}, profiles=["VP_A"]), "VP_A -> VP_A"),
        (document({}, profiles=["VP_GONE"]), "inherits from 'VP_GONE'"),
        (document({"x": features(shaderInt64="yes")}), "shaderInt64 must be true or false"),
        (document({"x": core_limits(maxTexelOffset=[7])}), "maxTexelOffset must be a whole"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(ProfileError, match=r"a\.json") as raised:
        read(content)
    assert cause in str(raised.value)


def test_what_is_written_reads_back(read, tmp_path):
    device = resolve_profile("VP_KHR_roadmap_2026", {}, tmp_path, recording(set()))
    assert read(as_profiles_json(device, "VP_COPY", ""))[1:] == device[1:]


def test_an_android_parent_is_built_in_unless_a_file_beside_it_has_one(read, tmp_path):
    heir = document({"own": {}}, profiles=["VP_ANDROID_baseline_2022"])
    assert "imageCubeArray" in read(heir).features
    (tmp_path / "b.json").write_text(json.dumps(document({"own": {}}, "VP_ANDROID_baseline_2022")))
    assert "imageCubeArray" not in read(heir).features


@pytest.mark.parametrize(
    ("name", "version", "has_halves"),
    [
        ("VP_ANDROID_baseline_2022", (1, 1), False),
        ("vp_android_vulkan_profile_2022", (1, 1), False),
        ("VP_ANDROID_15_minimums", (1, 3), True),
        ("VP_ANDROID_16_requirements", (1, 3), True),
    ],
)
def test_android_profiles_are_built_in_under_old_and_new_names(tmp_path, name, version, has_halves):
    device = resolve_profile(name, {}, tmp_path, None)
    assert (device.api_version, "shaderFloat16" in device.features) == (version, has_halves)
    assert "geometryShader" not in device.features or version > (1, 1)
