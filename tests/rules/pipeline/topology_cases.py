"""A vertex shader with some later stages, what is drawn with them, and who writes PointSize."""

TEMPLATE = """\
; case it: --target-env vulkan1.1 --pipeline {flags}
OpCapability Shader {capabilities} OpMemoryModel Logical GLSL450
{vs} OpEntryPoint Vertex %vs "vs" %size ; expect: {at[vs]}
{ts} OpEntryPoint TessellationControl %tcs "tcs" ; expect: {at[tcs]}
{ts} OpEntryPoint TessellationEvaluation %tes "tes" %size ; expect: {at[tes]}
{gs} OpEntryPoint Geometry %gs "gs" %size ; expect: {at[gs]}
{ts} OpExecutionMode %tcs OutputVertices 3 OpExecutionMode %tes Triangles {point_mode}
{gs} OpExecutionMode %gs InputLines ; expect: {at[mode]}
{gs} OpExecutionMode %gs {output} OpExecutionMode %gs OutputVertices 1
{gs} OpExecutionMode %gs Invocations 1
OpDecorate %size BuiltIn PointSize
@types
%size = OpVariable %ptr_Output_f32 Output {initializer}
%vs = OpFunction %void None %fn %vs_entry = OpLabel {writes[vs]}
@end
%tcs = OpFunction %void None %fn %tcs_entry = OpLabel
@end
%tes = OpFunction %void None %fn %tes_entry = OpLabel
{writes[tes]} ; expect: {at[tes_write]}
@end
%gs = OpFunction %void None %fn %gs_entry = OpLabel
{writes[gs]} ; expect: {at[gs_write]}
{gs} OpEmitVertex
@end
"""
PLACES = ("vs", "tcs", "tes", "gs", "mode", "tes_write", "gs_write")
WITHOUT = "--features geometryShader,tessellationShader"
WITH = f"{WITHOUT},shaderTessellationAndGeometryPointSize"
MAINTENANCE5 = "--api-version 1.4 --features maintenance5"
POINTS = "--topology point_list"


def case(stages, flags, writer="", points=False, initializer="", **expected):
    present = stages.split()
    return TEMPLATE.format(
        flags=flags,
        capabilities="OpCapability Geometry OpCapability Tessellation" * (present != ["vs"]),
        point_mode="OpExecutionMode %tes PointMode" * points,
        output="OutputPoints" if points else "OutputLineStrip",
        initializer=initializer,
        writes={place: "OpStore %size %f32_1" * (place == writer) for place in PLACES},
        at={place: expected.get(place, "") for place in PLACES},
        **{stage: "" if stage in present else ";" for stage in ("vs", "ts", "gs")},
    )


FILES = {
    "triangles": case("vs", "--topology triangle_list"),
    "patches": case("vs ts", "--topology patch_list"),
    "not-patches": case("vs ts", "--topology triangle_list", tcs="08888"),
    "no-tessellation": case("vs", "--topology patch_list", vs="08889"),
    "lines": case("vs gs", "--topology line_strip"),
    "not-lines": case("vs gs", "--topology line_list_with_adjacency", mode="00738"),
    "some-stages": case("gs", ""),
    "no-vertex-shader": case("gs", "--topology line_list", gs="02096"),
    "points": case("vs", POINTS, "vs"),
    "initialized-points": case("vs", POINTS, initializer="%f32_1"),
    "points-without-size": case("vs", POINTS, vs="08773"),
    "points-with-maintenance5": case("vs", f"{POINTS} {MAINTENANCE5}"),
    "tessellated": case("vs ts", WITH, "tes", points=True),
    "tessellated-without-size": case("vs ts", WITH, "vs", points=True, tes="07723"),
    "tessellated-without-feature": case(
        "vs ts", WITHOUT, "tes", points=True, tes_write="07724 builtin-use-capability"
    ),
    "emitted": case("vs gs", WITH, "gs", points=True),
    "emitted-at-default-size": case("vs gs", WITHOUT, points=True),
    "emitted-with-maintenance5": case("vs gs", f"{WITH} {MAINTENANCE5}", points=True),
    "emitted-without-size": case("vs gs", WITH, "vs", points=True, gs="08776"),
    "emitted-without-feature": case(
        "vs gs", WITHOUT, "gs", points=True, gs_write="07726 builtin-use-capability"
    ),
}
