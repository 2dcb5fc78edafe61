"""Stages and configs for the tests of pipelines and specializations."""

from tests.rules import shorthand

UNWRITTEN = "VUID-RuntimeSpirv-OpEntryPoint-08743"
MISSING = "pipeline-stage-missing"
BY_NAME = '[[pipeline]]\nstages = ["s/{name}.vert.spv", "s/{name}.frag.spv"]\n'

#: For a vertex shader that lists %position in its interface.
POSITION_DECORATION = "OpDecorate %position BuiltIn Position"
POSITION = "%origin = OpConstantNull %v4f32 %position = OpVariable %ptr_Output_v4f32 Output"
WRITE_POSITION = "OpStore %position %origin"


def stage(model, storage, *locations, type="v4f32", head="", declarations=""):
    """A stage with one input or output at each location."""
    is_vertex = model == "Vertex"
    lines = [
        head,
        "@shader",
        f"@entry {model} " + " ".join(f"%at{n}" for n in locations) + " %position" * is_vertex,
        POSITION_DECORATION * is_vertex,
        *(f"OpDecorate %at{n} Location {n}" for n in locations),
        *declarations.splitlines(),
        "@types",
        *(f"%at{n} = OpVariable %ptr_{storage}_{type} {storage}" for n in locations),
        POSITION * is_vertex,
        "@main",
        WRITE_POSITION * is_vertex,
        "@end",
    ]
    return shorthand.expand(lines)


def vertex(*locations, **options):
    return stage("Vertex", "Output", *locations, **options)


def fragment(*locations, **options):
    return stage("Fragment", "Input", *locations, **options)


def pair(name="a", written=(0,), read=(0,)):
    return {f"s/{name}.vert.spv": vertex(*written), f"s/{name}.frag.spv": fragment(*read)}


def glsl(direction, *locations):
    lines = [f"layout(location = {n}) {direction} vec4 at{n};" for n in locations]
    return "\n".join(["#version 450", *lines, "void main() {}\n"])


def faults(run):
    """The files that have diagnostics, with their names."""
    return {path: names for path, names in run.names.items() if names}
