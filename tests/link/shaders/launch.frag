#version 460
#extension GL_EXT_mesh_shader : require
layout(location = 4) perprimitiveEXT flat in uint value;
layout(location = 0) out uint color;
void main() { color = value; }
