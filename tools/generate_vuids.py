"""List the names of the VUIDs that concern shaders, from a checkout of Vulkan-Docs."""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from tools import generated

SHADER_CHAPTERS = ("appendices/spirvenv.adoc", "chapters/interfaces.adoc")
API_CHAPTERS = (
    "chapters/shaders.adoc",
    "chapters/pipelines.adoc",
    "chapters/descriptorsets.adoc",
    "chapters/descriptorheaps.adoc",
)
# Earlier pages win where one statement is shared by several.
API_PAGES = (
    "SamplerHeapEXT",
    "ResourceHeapEXT",
    "VkShaderModuleCreateInfo",
    "VkPipelineShaderStageCreateInfo",
    "VkGraphicsPipelineCreateInfo",
    "VkPushConstantRange",
    "VkPipelineLayoutCreateInfo",
    "VkComputePipelineCreateInfo",
    "VkRayTracingPipelineCreateInfoKHR",
    "VkPipelineShaderStageRequiredSubgroupSizeCreateInfo",
    "VkShaderCreateInfoEXT",
    "vkCreateShadersEXT",
)
#: Single statements from other pages, each with its chapter.
SINGLE_VUIDS = {
    "VUID-VkSpecializationMapEntry-constantID-00776": "chapters/pipelines.adoc",
    "VUID-VkPipelineColorBlendAttachmentState-srcColorBlendFactor-00608":
        "chapters/framebuffer.adoc",
    "VUID-vkCmdDraw-viewType-07752": "chapters/drawing.adoc",
    "VUID-vkCmdDraw-format-07753": "chapters/drawing.adoc",
    "VUID-vkCmdDraw-maxFragmentDualSrcAttachments-09239": "chapters/drawing.adoc",
}  # fmt: skip
# A statement that repeats another, mostly for shader objects, with the number of that other.
TWINS = {
    "00740": "04331", "06264": "04332", "08404": "02095", "08416": "02758", "08417": "02759",
    "08419": "00705", "08420": "00704", "08421": "02092", "08422": "02091", "08448": "00708",
    "08449": "00709", "08450": "00710", "08451": "00711", "08453": "00713", "08454": "00714",
    "08455": "00715", "08456": "02596", "08457": "02597", "08459": "06685", "08460": "06849",
    "08867": "00733", "08871": "00735", "08872": "00732", "08992": "08988", "09404": "02784",
    "09405": "02785", "09632": "09631", "10064": "07987", "10065": "10069", "10383": "07988",
    "10384": "07990", "10385": "07991", "10386": "10391", "10771": "10770", "12226": "00734",
    "08440": "00707",
}  # fmt: skip
_MARK = re.compile(
    r"refpage='(?P<open>\w+)'|^:refpage: (?P<set>\w+)|\[\[(?P<vuid>VUID-\S+-\d{5})\]\]"
    r"|^include::\{chapters\}/(?P<include>commonvalidity/\S+)\[\]",
    re.MULTILINE,
)


def vuids(root: Path, chapter: str, page: str = "") -> Iterator[str]:
    for mark in _MARK.finditer((root / chapter).read_text(encoding="utf-8")):
        if mark["vuid"]:
            yield mark["vuid"].replace("{refpage}", page)
        elif mark["include"]:
            yield from vuids(root, f"chapters/{mark['include']}", page)
        else:
            page = mark["open"] or mark["set"]


def render(root: Path) -> dict[str, str]:
    names = [name for chapter in SHADER_CHAPTERS for name in vuids(root, chapter)]
    api = [name for chapter in API_CHAPTERS for name in vuids(root, chapter)]
    names += [name for page in API_PAGES for name in api if name.split("-")[1] == page]
    names += [name for name, chapter in SINGLE_VUIDS.items() if name in vuids(root, chapter)]
    by_number: dict[str, str] = {}
    for name in names:
        by_number.setdefault(name[-5:], name)
    aliases = {name: TWINS.get(name[-5:], name[-5:]) for name in sorted(names)}
    aliases = {name: number for name, number in aliases.items() if name != by_number[number]}
    run_time = sorted(name[-5:] for name in names if name.split("-")[1] == "RuntimeSpirv")
    lines = [
        *generated.table("VUIDS", "dict[str, str]", dict(sorted(by_number.items()))),
        *generated.table("ALIASES", "dict[str, str]", aliases),
        "",
        "RUN_TIME: Final = frozenset([",
        *(f"    {line}" for line in textwrap.wrap(", ".join(map(repr, run_time)), 92)),
        "])",
    ]
    docstring = (
        "The VUIDs that concern shaders: full names, other names, and those of RuntimeSpirv."
    )
    text = generated.python_module(docstring, "generate_vuids", lines)
    return {"spvguard/engine/tables/vuids.py": text}


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render, "KhronosGroup/Vulkan-Docs at 1.4.360"))
