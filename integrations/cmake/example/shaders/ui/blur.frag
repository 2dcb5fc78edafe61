#version 450

layout(binding = 0) uniform sampler2D backdrop;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    colour = textureLod(backdrop, uv, 3.0);
}
