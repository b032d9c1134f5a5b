#version 450
layout(lines_adjacency, invocations = 3) in;
layout(triangle_strip, max_vertices = 7) out;
void main() {
    gl_Position = gl_in[gl_InvocationID].gl_Position;
    gl_Layer = gl_PrimitiveIDIn;
    EmitVertex();
    EndPrimitive();
}
