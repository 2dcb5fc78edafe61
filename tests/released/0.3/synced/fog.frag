#version 450
#include "fog.h"
layout(location = 0) out vec4 colour;
void main() { colour = vec4(DENSITY * BANDS * FOG); }
