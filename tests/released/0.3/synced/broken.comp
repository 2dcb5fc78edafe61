#version 450
#include "fog.h"
void main() { undeclared = DENSITY; }
