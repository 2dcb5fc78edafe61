#version 460
#extension GL_GOOGLE_include_directive : require
#include "paths.glsl"
#extension GL_EXT_ray_tracing_position_fetch : require
#extension GL_KHR_shader_subgroup_basic : require
layout(location = 0) rayPayloadInEXT Path path;
layout(location = 1) rayPayloadEXT float shade;
layout(location = 0) callableDataEXT vec4 material;
hitAttributeEXT vec2 weights;

void main() {
    vec3 edge = gl_HitTriangleVertexPositionsEXT[1] - gl_HitTriangleVertexPositionsEXT[0];
    path.origin = gl_WorldRayOriginEXT + gl_HitTEXT * gl_WorldRayDirectionEXT;
    path.direction = gl_ObjectToWorldEXT * vec4(edge * random(path.seed), 0);
    material = vec4(weights, gl_PrimitiveID + gl_GeometryIndexEXT, gl_SubgroupInvocationID);
    executeCallableEXT(gl_InstanceCustomIndexEXT, 0);
    if (gl_HitKindEXT == gl_HitKindFrontFacingTriangleEXT)
        traceRayEXT(scene, gl_IncomingRayFlagsEXT, 0xFF, 1, 1, 1, path.origin, gl_RayTminEXT, path.direction, 50, 1);
    path.light += material.rgb * shade;
}
