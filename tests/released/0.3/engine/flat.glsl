#type vertex
void main() { gl_Position = vec4(0); }
#type pixel
layout(location = 0) out vec4 colour;
void main() { colour = GREY; }
