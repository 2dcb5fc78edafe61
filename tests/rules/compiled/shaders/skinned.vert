#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_multiview : require
#include "lighting.glsl"

layout(constant_id = 0) const int BONES = 8;
layout(constant_id = 1) const bool SKINNED = true;
layout(constant_id = 2) const float SCALE = 1.5;
const int LAST_BONE = BONES - 1;

layout(location = 0) in vec3 position;
layout(location = 0, component = 3) in float sway;
layout(location = 1) in uvec4 joints;
layout(location = 2) in vec4 weights;
layout(location = 3) in mat4 model;
layout(location = 7) in dvec3 origin;

layout(set = 0, binding = 0, row_major) uniform Camera { mat4 views[2]; Light sun; } camera;
layout(set = 0, binding = 1) readonly buffer Skeleton { mat4x3 bones[]; };
layout(set = 0, binding = 2) uniform samplerBuffer morphs;
layout(push_constant) uniform Draw { layout(offset = 16) vec4 plane; uint flags; } draw;

layout(location = 0) out Surface { vec3 world; flat uint id; noperspective vec2 uv[2]; } surface;
layout(location = 4, component = 2) out vec2 extra;
out gl_PerVertex { invariant vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[1]; float gl_CullDistance[2]; };

void main() {
    precise vec3 point = position * SCALE + texelFetch(morphs, gl_VertexIndex - gl_BaseVertex).xyz;
    if (SKINNED) {
        mat4x3 blend = mat4x3(0);
        for (int i = 0; i < 4; ++i)
            blend += bones[min(int(joints[i]), min(LAST_BONE, bones.length() - 1))] * weights[i];
        point = blend * vec4(point, 1);
    }
    vec3 across, along = vec3(1, 0, 0);
    tangents(transpose(inverse(mat3(model))) * point, across, along);
    surface.world = vec3(dvec3(model * vec4(point + sway * across, 1)) - origin);
    surface.id = bitfieldInsert(draw.flags, uint(gl_InstanceIndex + gl_DrawID), 8, 16);
    surface.uv = vec2[](along.xy, unpackHalf2x16(draw.flags));
    extra = vec2(falloff(camera.sun, point), determinant(camera.sun.frame));
    gl_Position = camera.views[gl_ViewIndex] * vec4(surface.world, 1);
    gl_PointSize = 1;
    gl_ClipDistance[0] = dot(draw.plane, gl_Position);
    gl_CullDistance[0] = gl_CullDistance[1] = point.z;
}
