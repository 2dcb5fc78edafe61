"""List the names of the VUIDs that concern shaders, from a checkout of Vulkan-Docs."""

import re
import sys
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
)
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
    by_number: dict[str, str] = {}
    for name in names:
        by_number.setdefault(name[-5:], name)
    lines = generated.table("VUIDS", "dict[str, str]", dict(sorted(by_number.items())))
    docstring = "The full name of each VUID that concerns shaders, by its number."
    text = generated.python_module(docstring, "generate_vuids", lines)
    return {"spvguard/engine/tables/vuids.py": text}


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render, "KhronosGroup/Vulkan-Docs at 1.4.360"))
