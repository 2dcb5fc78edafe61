"""The seed corpus for configs, baselines, inspections and sources."""

import json
import re
from functools import cache

import tomli

from fuzz import seeds
from fuzz.memory_tree import TOP, MemoryTree
from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.model.reflection import Inspection, ModuleRecord
from spvguard.reflection.inspector import inspect_module
from spvguard.runs.baselines import baseline_format
from spvguard.runs.baselines.baseline_entries import Entries, entry_of
from spvguard.runs.discovery import discover
from spvguard.runs.runner import check
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.workflows.review import inspection_format
from spvguard.workflows.review.inspection_format import SavedInspection
from tests.samples import BAD, GOOD, OFFSET, ROOT, binary

_VERTEX = GOOD.replace("GLCompute", "Vertex").replace("OpExecutionMode %main LocalSize 1 1 1", "")
_SPECIALIZED = GOOD.replace(
    "%void =", 'OpName %tile "TILE" OpDecorate %tile SpecId 0 %void ='
).replace("%main =", "%tile = OpSpecConstant %uint 4 %array = OpTypeArray %uint %tile %main =")
_TABLES = """\
profiles = ["vulkan1.1"]
layout = "main"
assume = ["shaderInt64", "1.3"]
[layouts.main]
bindings = [{ set = 0, binding = 0, type = "uniform_buffer", stages = ["vertex"], count = 2 }]
push-constants = [{ offset = 0, size = 64, stages = ["vertex"] }]
[files."*.comp.spv"]
subgroup-size = 32
[[pipeline]]
stages = ["{path}.vert.spv#main:vertex", "{path}.frag.spv"]
topology = "point_list"
vertex-inputs = { 0 = "R32G32B32_SFLOAT" }
[[specialization]]
files = ["*.comp.spv"]
values = { small = [8], large = { TILE = 64 } }
"""


@cache
def project() -> dict[str, bytes]:
    """A project with some of the file names that the manual's examples use."""
    return {
        ".git/HEAD": b"",
        "shaders/blur.vert.spv": binary(_VERTEX),
        "shaders/blur.frag.spv": binary(OFFSET),
        "shaders/matmul.comp.spv": binary(_SPECIALIZED),
    }


@cache
def faulty_project() -> dict[str, bytes]:
    return {
        "spvguard.toml": b'profiles = ["vulkan1.1", "vulkan1.3"]',
        "bad.spv": binary(BAD),
        "empty.spv": b"",
        "wide.spv": binary("OpCapability Int64\n" + GOOD.replace("1 1 1", "2000 1 1")),
    }


@cache
def configs() -> list[bytes]:
    """The examples of the manual, whole and key by key."""
    pages = "".join(page.read_text("utf-8") for page in sorted(ROOT.glob("docs/*.md")))
    found = [_TABLES, (ROOT / "config.example.toml").read_text("utf-8")]
    found += re.findall(r"(?ms)^```toml\n(.*?)^```$", pages)
    found += [part for example in found for part in re.split(r"\n(?=\[)", example)]
    return [example.encode() for example in dict.fromkeys(found) if _is_toml(example)]


def _is_toml(text: str) -> bool:
    try:
        return bool(tomli.loads(text))
    except ValueError:
        return False


@cache
@paths.based_at(TOP)
def baselines() -> list[bytes]:
    """The baseline of `faulty_project`, in formats 2 and 1."""
    faulty = Project(Overrides(), MemoryTree(faulty_project()))
    entries = {
        file.path.rpartition("/")[2]: Entries(entry_of(error, "", ()) for error in file.errors)
        for file in check(faulty, discover(faulty, [str(TOP)]), Scheduler(1)).files
    }
    current = baseline_format.text_of(entries, generated=list(entries)[:1])
    rows = [
        {key: row[key] for key in ("path", "rule", "vuid", "count") if key in row}
        for row in json.loads(current)["errors"]
    ]
    return [current.encode(), json.dumps({"version": 1, "errors": rows}).encode()]


@cache
def records() -> list[ModuleRecord]:
    """The inspections of some rule cases."""
    found = []
    for number, case in list(enumerate(seeds.binaries()))[::25]:
        inspection = inspect_module("", case, seeds.modules()[number][1], None)
        if isinstance(inspection, Inspection):
            found.append(ModuleRecord(path=f"{number}.spv", file_hash="0", inspection=inspection))
    return found


@cache
def inspections() -> list[bytes]:
    saved = [
        SavedInspection(inspection_format.VERSION, ".", ["."], [record]) for record in records()
    ]
    return [
        json.dumps(json.loads(inspection_format.as_json(inspection))).encode()
        for inspection in saved
    ]


def messages() -> list[bytes]:
    """Errors in the formats of glslc, glslang, DXC, and old and new Slang."""
    return [
        b"./a.frag:3: error: 'x' : no such name\nGL_EXT_a\n./a.frag:4: warning: w\n"
        b"glslc: error: no input\n1 error generated.\n",
        b"ERROR: ./a.frag:3:7: 'x' : no such name\n more\nGL_EXT_a\nERROR: 1 compilation errors.\n"
        b"ERROR: Linking vertex stage: Missing entry point\nINTERNAL ERROR: 0:0: lost\n",
        b"C:\\a.hlsl:3:7: fatal error: no such file\nerror: no entry\ndxc failed : unknown\n",
        b"error[E30015]: no such name\n --> ./a.slang:3:7\n  |\n3 | x = 1;\n  | ^ it is 'x'\n",
        b"./a.slang(3): error 30015: no such name\n(0): fatal error 39999: compilation ceased\n",
    ]


def sources() -> list[bytes]:
    return [
        b'#version 450\r\n#include "lib/a.h" // c\r\n# include <b.h>\r\n#include "../a.frag"\r\n',
        b'#define NAME "b.h"\n#define Q(x) #x\n#include NAME\n#if __has_include(<c.h>)\n#endif\n',
        b'#ifdef __cplusplus\n#include <vector>\n#else\n/* c */ #include \\\n "lib\\b.h"\n#endif\n',
        b'import lib.c;\n__include "c.slang";\n#define M c\nimport M;\n[shader("vertex")]\n',
        '#pragma shader_stage(vertex)\n#include "lib/./b.h"\n'.encode("utf-16"),
    ]
