#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(push_constant) uniform Settings { int count; int mode; };
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D images[];
layout(binding = 2) uniform texture2D textures[];
layout(binding = 3) uniform sampler linear;
layout(binding = 4) uniform Lights { vec4 lights[4]; mat4 transform; };
layout(binding = 5) uniform Materials { vec4 tint; } materials[4];
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int material;
layout(location = 0) out vec4 color;
