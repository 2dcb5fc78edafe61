#version 450

layout(push_constant) uniform Draw { mat4 transform; } draw;
layout(location = 0) in vec3 position;
layout(location = 0) out float height;

void main() {
    height = position.y;
    gl_Position = draw.transform * vec4(position, 1.0);
}
