#version 450
layout(location = 1) in vec2 at;
layout(location = 0) out vec2 parts[3];
layout(location = 5) out vec4 never_read;
layout(push_constant) uniform Push { vec2 offset; };
const float table[12] = float[](3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8);
void main() {
    gl_Position = vec4(at * vec2(2.0, 0.5) + offset, table[gl_VertexIndex % 12], 1);
    parts[0] = at;
    parts[1] = -at;
    parts[2] = at * gl_InstanceIndex;
    never_read = sin(at.xyxy);
}
