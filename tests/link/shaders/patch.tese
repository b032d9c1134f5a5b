#version 450
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 3) patch in float sum;
void main() { gl_Position = vec4(gl_TessCoord, sum); }
