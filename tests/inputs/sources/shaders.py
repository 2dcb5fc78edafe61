"""Small sources, and a way to compile them as a run does."""

from pathlib import Path

from spvguard.inputs.kind import InputFile, Unit
from spvguard.inputs.kinds import kind_of
from spvguard.inputs.loading import SlowPart
from spvguard.model.settings import Settings
from spvguard.model.sources import SourceTable
from spvguard.storage.working_tree import WorkingTree

HEAD = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
TINT = "vec4 tint() { return vec4(1.0); }\n"
HLSL = """\
float4 vs(float3 position : POSITION) : SV_Position { return float4(position, 1); }
float4 ps() : SV_Target { return 1; }
"""
SLANG = """\
RWStructuredBuffer<float> results;
[shader("compute")] [numthreads(1, 1, 1)]
void fill() { results[0] = weight(); }
"""


def fragment(before="", colour="vec4(1.0)"):
    """`before` starts on line 3."""
    return HEAD + before + f"\nlayout(location = 0) out vec4 o;\nvoid main() {{ o = {colour}; }}\n"


def including(name):
    return fragment(f'#include "{name}"', "tint()")


def parts_of(name, settings=None, snapshot=None, **options):
    path = Path.cwd() / name
    compilations = SourceTable(**options).compilations(path)
    file = InputFile(name, path, settings or Settings(), Path.cwd(), compilations)
    return kind_of(file).load(file, snapshot or WorkingTree())


def compiled(name, settings=None, **options):
    """All parts as one unit."""
    parts = parts_of(name, settings, **options)
    units = [part.run() if isinstance(part, SlowPart) else part for part in parts]
    return Unit(
        [module for unit in units for module in unit.modules],
        [diagnostic for unit in units for diagnostic in unit.diagnostics],
    )


def module_of(name, settings=None, **options):
    unit = compiled(name, settings, **options)
    assert unit.diagnostics == [], unit.diagnostics
    (module,) = unit.modules
    return module.content


def table(glob, *lines):
    return f'[[source]]\nfiles = ["{glob}"]\n' + "".join(line + "\n" for line in lines)
