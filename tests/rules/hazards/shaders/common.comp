#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint LENGTH = 4;
layout(push_constant) uniform Settings { uint count; uint mode; };
layout(binding = 0) buffer Data { uint counter; float data[]; };
layout(binding = 1) buffer Lists { uint items[]; } lists[];
layout(binding = 2, r32f) uniform image2D images[8];
layout(binding = 3) uniform texture2D textures[];
shared float tile[64];
shared uint flag;
#define ID gl_LocalInvocationID.x
#define GLOBAL gl_GlobalInvocationID.x
// The optimizer removes stores to shared memory that nothing reads.
#define keep() barrier(); data[0] = tile[0]
