#version 450

layout(location = 0) in vec3 worldNormal;
layout(location = 0) out vec4 colour;

void main() {
    float light = max(normalize(worldNormal).y, 0.1);
    colour = vec4(vec3(light), 1.0);
}
