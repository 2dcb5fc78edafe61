def variable(type, component, expect="", storage="Input", env="vulkan1.0"):
    return f"""; case it: --target-env {env}
OpCapability Float64
@shader
@entry Vertex
OpDecorate %it Component {component}
@types
%it = OpVariable %ptr_{storage}_{type} {storage} ; expect: {expect}
@main
@end"""


FILES = {
    "last": variable("f32", 3),
    "past_last": variable("f32", 4, "04920"),
    "vector": variable("arr2_v2f32", 2),
    "vector_too_far": variable("arr2_v2f32", 3, "04921"),
    "wide": variable("f64", 2),
    "wide_odd": variable("f64", 1, "04923"),
    "wide_vector": variable("v2f64", 0),
    "wide_vector_too_far": variable("v2f64", 2, "04922"),
    "two_locations": variable("v3f64", 0, "07703"),
    "matrix": variable("m2v2f32", 0, "10583"),
    "private": variable("f32", 0, "decoration-component-storage", "Private", "spv1.0"),
}
