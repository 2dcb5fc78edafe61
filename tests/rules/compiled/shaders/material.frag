#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
#include "lighting.glsl"

layout(location = 0) in Surface { vec3 world; flat uint id; centroid vec2 uv; sample vec2 detail; } surface;
layout(location = 0, index = 0) out vec4 colour;
layout(location = 0, index = 1) out mediump vec4 blend;
layout(depth_greater) out float gl_FragDepth;

layout(set = 0, binding = 0) uniform texture2D textures[];
layout(set = 0, binding = 1) uniform sampler samplers[2];
layout(set = 1, binding = 0) uniform sampler2DArrayShadow shadows;
layout(set = 1, binding = 1) uniform samplerCubeArray probes;
layout(set = 1, binding = 2) uniform usampler2DMS stencil;
layout(set = 1, binding = 3) uniform sampler3D fog;
layout(set = 1, binding = 4, input_attachment_index = 0) uniform subpassInput behind;
layout(set = 1, binding = 5, input_attachment_index = 1) uniform subpassInputMS depth;
layout(set = 2, binding = 0) readonly buffer Lights { uint count; Light lights[]; } groups[];

float shadow(vec3 point) {
    const ivec2 taps[4] = ivec2[](ivec2(-1, 0), ivec2(1, 0), ivec2(0, -1), ivec2(0, 1));
    vec4 near = textureGatherOffsets(shadows, point, point.z, taps);
    return dot(near, vec4(0.125)) + 0.5 * texture(shadows, vec4(point, 0.5));
}

void main() {
    gl_FragDepth = gl_FragCoord.z;
    vec2 uv = interpolateAtOffset(surface.uv, gl_SamplePosition) + fwidthFine(surface.detail);
    colour = texture(nonuniformEXT(sampler2D(textures[nonuniformEXT(surface.id)], samplers[0])), uv, 0.5);
    if (colour.a < 0.1)
        discard;
    if (colour.a < 0.5 && !helperInvocationEXT())
        demote;
    [[dont_unroll]] for (uint i = 0; i < groups[nonuniformEXT(surface.id)].count; i++) {
        Light light = groups[nonuniformEXT(surface.id)].lights[i];
        [[flatten]] if (light.range <= 0)
            continue;
        switch (i & 3) {
        case 0:
            colour.rgb *= shadow(light.frame * surface.world);
        case 1:
        case 2:
            colour += light.colour * falloff(light, surface.world);
            break;
        default:
            if (any(isnan(colour)))
                return;
        }
    }
    vec4 mist;
    if (sparseTexelsResidentARB(sparseTextureClampARB(fog, surface.world, 2.0, mist)))
        colour = mix(colour, mist, greaterThan(mist, textureProj(fog, gl_FragCoord)));
    float level = textureQueryLod(probes, surface.world).x / textureQueryLevels(probes);
    blend = textureLod(probes, vec4(reflect(surface.world, dFdx(surface.world)), 1), level);
    blend += subpassLoad(behind) + texelFetch(textures[0], textureSize(textures[0], 0) / 2, 0);
    gl_SampleMask[0] = gl_SampleMaskIn[0] & int(texelFetch(stencil, ivec2(gl_FragCoord), textureSamples(stencil) - 1).x);
    gl_FragDepth = gl_FrontFacing ? gl_FragCoord.z : subpassLoad(depth, gl_SampleID).r;
}
