#version 450
layout(vertices = 4) out;
layout(location = 2) out float weight[];
layout(location = 3) patch out float sum;
void main() {
    weight[gl_InvocationID] = gl_PatchVerticesIn;
    barrier();
    sum = weight[0] + weight[3];
    gl_TessLevelOuter[gl_InvocationID] = 2;
}
