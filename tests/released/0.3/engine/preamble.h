#version 450
#define GREY vec4(0.5)
