"""One or two variables, %a and %b, in the interface of a stage. The last has the finding."""

EXTENSIONS = {
    "FragmentBarycentricKHR": "SPV_KHR_fragment_shader_barycentric",
    "MeshShadingEXT": "SPV_EXT_mesh_shader",
    "BFloat16TypeKHR": "SPV_KHR_bfloat16",
    "Float8EXT": "SPV_EXT_float8",
}


def stage(side, types, decorations, expect="", declare="", capability="Float64", xfb=False):
    """`decorations` reads like "a Location 0, s 1 Offset 4"; %s is the struct of `declare`."""
    model, storage = side.split()
    variables = dict(zip(("%a", "%b"), types.split(), strict=False))
    extension = EXTENSIONS.get(capability)
    physical = capability == "PhysicalStorageBufferAddresses"
    return (
        "\n".join(
            [
                "; case it: --target-env vulkan1.2",
                f"OpCapability Shader OpCapability {capability}",
                "OpCapability TransformFeedback" if xfb else "",
                f'OpExtension "{extension}"' if extension else "",
                f"OpMemoryModel {'PhysicalStorageBuffer64' if physical else 'Logical'} GLSL450",
                f"@entry {model} {' '.join(variables)}",
                "OpExecutionMode %main Xfb" if xfb else "",
                *[
                    f"{'OpMemberDecorate' if text.split()[1].isdigit() else 'OpDecorate'} %{text}"
                    for text in decorations.split(", ")
                    if text
                ],
                "@types",
                declare and f"%s = {declare}",
                "@types",
                *[
                    f"{v} = OpVariable %ptr_{storage}_{type} {storage}"
                    for v, type in variables.items()
                ],
            ]
        )
        + f" ; expect: {expect}\n@main\n@end"
    )


ATTRIBUTE, OUT, IN, COLOR = "Vertex Input", "Vertex Output", "Fragment Input", "Fragment Output"
PATCH, MESH = "TessellationControl Output", "MeshEXT Output"
PAIR = "OpTypeStruct %f32 %f32"
FIRST = "a Location 0"
SAME = "a Location 0, b Location 0"
MEMBERS = "s Block, s 0 Location 0, s 1 Location 1"
PER_VERTEX = "a Location 0, a PerVertexKHR"
BARYCENTRIC = {"capability": "FragmentBarycentricKHR"}
TESSELLATION = {"capability": "Tessellation"}

LOCATIONS = {
    "missing": stage(OUT, "f32", "", "04916"),
    "struct": stage(OUT, "s", FIRST, "", PAIR),
    "struct_missing": stage(OUT, "s", "", "04917", PAIR),
    "members": stage(OUT, "s", MEMBERS, "", PAIR),
    "member_missing": stage(OUT, "s", "s Block, s 0 Location 0", "04919", PAIR),
    "both": stage(OUT, "s", f"{FIRST}, {MEMBERS}", "04918", PAIR),
    "packed": stage(OUT, "arr4_v3f32 f32", "a Location 0, b Location 2, b Component 3"),
    "in_array": stage(OUT, "arr4_v3f32 f32", "a Location 0, b Location 3, b Component 2", "08722"),
    "after_matrix": stage(ATTRIBUTE, "m3v2f32 f32", "a Location 0, b Location 3"),
    "in_matrix": stage(ATTRIBUTE, "m3v2f32 f32", "a Location 0, b Location 2", "08721"),
    "after_wide": stage(OUT, "arr2_v3f64 f64", "a Location 0, b Location 3, b Component 2"),
    "in_wide": stage(OUT, "arr2_v3f64 f64", "a Location 0, b Location 2, b Component 2", "08722"),
    "in_huge": stage(OUT, "arr4000000000_f32 f32", "a Location 0, b Location 9", "08722"),
    "same_input": stage(IN, "f32 f32", SAME, "08721"),
    "same_color": stage(COLOR, "f32 f32", SAME, "08722"),
    "dual_source": stage(COLOR, "f32 f32", f"{SAME}, b Index 1"),
    "index": stage(OUT, "f32", f"{FIRST}, a Index 1", "location-index"),
    "per_vertex": stage(PATCH, "arr3_f32 arr3_f32", "a Location 0, b Location 1", **TESSELLATION),
    "patch": stage(PATCH, "arr3_f32 f32", f"{SAME}, b Patch", **TESSELLATION),
    "mesh": stage(
        MESH, "arr3_f32 arr3_f32", SAME, "location-mesh-overlap", capability="MeshShadingEXT"
    ),
    "alike": stage(IN, "f32 f32", f"{SAME}, b Component 1, a Flat, b Flat"),
    "unlike": stage(IN, "f32 f32", f"{SAME}, b Component 1, a Flat", "10604"),
    "nested_input": stage(IN, "arr2_arr2_f32", f"{FIRST}, a Component 1", "10584"),
    "nested_output": stage(OUT, "arr2_arr2_f32", f"{FIRST}, a Component 1", "10585"),
    "nested_geometry": stage(
        "Geometry Input", "arr1_arr2_f32", f"{FIRST}, a Component 1", capability="Geometry"
    ),
}

CONTENTS = {
    "sampler": stage(OUT, "s", FIRST, "interface-type", "OpTypeSampler"),
    "pointer": stage(
        OUT,
        "s",
        FIRST,
        "09557",
        "OpTypePointer PhysicalStorageBuffer %f32",
        "PhysicalStorageBufferAddresses",
    ),
    "bfloat": stage(OUT, "s", FIRST, "10370", "OpTypeFloat 16 BFloat16KHR", "BFloat16TypeKHR"),
    "float8": stage(OUT, "s", FIRST, "10823", "OpTypeFloat 8 Float8E4M3EXT", "Float8EXT"),
    "input_offset": stage(IN, "s", f"{FIRST}, s 0 Offset 0", "12509", PAIR),
    "output_offset": stage(OUT, "s", f"{FIRST}, s 0 Offset 0", "04716", PAIR),
    "builtins": stage(OUT, "v4f32 f32", "a BuiltIn Position, b BuiltIn PointSize"),
    "builtin_location": stage(OUT, "v4f32", f"{FIRST}, a BuiltIn Position", "04915"),
    "input_twice": stage(IN, "v4f32 v4f32", "a BuiltIn FragCoord, b BuiltIn FragCoord", "09658"),
    "output_twice": stage(OUT, "f32 f32", "a BuiltIn PointSize, b BuiltIn PointSize", "09659"),
    "flat": stage(IN, "v2u32", f"{FIRST}, a Flat"),
    "not_flat": stage(IN, "v2u32", FIRST, "04744"),
    "array_not_flat": stage(IN, "arr2_u32", FIRST, "interface-part-not-flat"),
    "flat_color": stage(COLOR, "f32", f"{FIRST}, a Flat", "06201"),
    "centroid_attribute": stage(ATTRIBUTE, "f32", f"{FIRST}, a Centroid", "06202"),
    "corners": stage(IN, "arr3_u32", PER_VERTEX, **BARYCENTRIC),
    "one_corner": stage(IN, "f32", PER_VERTEX, "06778", **BARYCENTRIC),
    "corners_of_vertex": stage(ATTRIBUTE, "arr3_f32", PER_VERTEX, "06777", **BARYCENTRIC),
}


def captured(types, decorations, expect="", members="", capability="Float64"):
    names = "ab"[: len(types.split())]
    placed = ", ".join(f"{name} Location {4 * n}" for n, name in enumerate(names))
    declare = members and f"OpTypeStruct {members}"
    side = "Geometry Output" if capability == "GeometryStreams" else OUT
    return stage(side, types, f"{placed}, {decorations}", expect, declare, capability, xfb=True)


A = "a XfbBuffer 0, a XfbStride 24"
B = "b XfbBuffer 0, b XfbStride 24"
TWO = f"{A}, a Offset 0, {B}"
BLOCK = f"s Block, {A}"

FEEDBACK = {
    "xfb": captured("v2f32 f64", f"{TWO}, b Offset 8"),
    "xfb_overlap": captured("v3f32 f64", f"{TWO}, b Offset 8", "04696"),
    "xfb_no_stride": captured("f32", "a XfbBuffer 0, a Offset 0", "04716"),
    "xfb_odd": captured("f32", f"{A}, a Offset 2", "04691"),
    "xfb_wide_odd": captured("arr2_f64", f"{A}, a Offset 4", "04687"),
    "xfb_half": captured("f16", f"{A}, a Offset 0", "04692", capability="StorageInputOutput16"),
    "xfb_strides": captured("f32 f32", f"{A}, b XfbBuffer 0, b XfbStride 8", "04693"),
    "xfb_streams": captured(
        "f32 f32", f"{TWO}, b Offset 4, b Stream 1", "04694", capability="GeometryStreams"
    ),
    "xfb_uncaptured_stream": captured("f32 f32", f"{TWO}, b Stream 1", "", "", "GeometryStreams"),
    "xfb_block": captured("s", f"{BLOCK}, s 0 Offset 0, s 1 Offset 8", "", "%f32 %f64"),
    "xfb_block_start": captured("s", f"{BLOCK}, s 0 Offset 4, s 1 Offset 8", "04690", "%f32 %f64"),
    "xfb_block_size": captured(
        "s", "s Block, a XfbBuffer 0, a XfbStride 12, s 0 Offset 0", "04689", "%f64 %f32"
    ),
    "xfb_block_buffers": captured("s", f"{BLOCK}, s 1 XfbBuffer 1", "04697", "%f32 %f32"),
}

FILES = LOCATIONS | CONTENTS | FEEDBACK
