#version 460
#extension GL_ARB_fragment_shader_interlock : require
#extension GL_EXT_fragment_shader_barycentric : require
#extension GL_EXT_fragment_shading_rate : require
#extension GL_EXT_ray_query : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_EXT_debug_printf : require

layout(early_fragment_tests, pixel_interlock_ordered) in;
layout(location = 0) pervertexEXT in vec3 corners[];
layout(location = 0) out uvec2 picked;
layout(binding = 0, r32ui) uniform coherent uimage2D heads;
layout(binding = 1, rgba16f) uniform coherent restrict image2DArray layers;
layout(binding = 2) uniform writeonly imageBuffer trace;
layout(binding = 3) uniform accelerationStructureEXT scene;

bool is_lit(vec3 point) {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsTerminateOnFirstHitEXT, 0xFF, point, 0.01, vec3(0, 1, 0), 100);
    while (rayQueryProceedEXT(query))
        if (rayQueryGetIntersectionBarycentricsEXT(query, false).x > 0.5)
            rayQueryConfirmIntersectionEXT(query);
    return rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT;
}

void main() {
    vec3 point = mat3(corners[0], corners[1], corners[2]) * gl_BaryCoordEXT;
    ivec2 pixel = ivec2(gl_FragCoord.xy) % imageSize(heads);
    uint layer = imageAtomicAdd(heads, pixel, 1u);
    beginInvocationInterlockARB();
    vec4 under = imageLoad(layers, ivec3(pixel, layer));
    imageStore(layers, ivec3(pixel, layer), under + vec4(subgroupQuadSwapDiagonal(point), is_lit(point)));
    endInvocationInterlockARB();
    imageStore(trace, pixel.x, under);
    if (layer > 8)
        debugPrintfEXT("%u layers at %v2d", layer, pixel);
    picked = uvec2(gl_PrimitiveID + gl_Layer, gl_ShadingRateEXT);
}
