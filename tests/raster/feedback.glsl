[numbers.vert]
struct Pair { float first; ivec2 second; };
layout(xfb_buffer = 0, xfb_stride = 32) out gl_PerVertex { layout(xfb_offset = 12) vec4 gl_Position; };
layout(location = 0) out vec4 passed;
layout(location = 5, component = 2, xfb_buffer = 0, xfb_offset = 4, xfb_stride = 32) out uint index;
layout(location = 7, xfb_buffer = 2, xfb_offset = 0, xfb_stride = 24) out Pair pairs[2];
void main()
{
    gl_Position = vec4(gl_VertexIndex, 2, 3, -4);
    passed = vec4(1);
    index = gl_VertexIndex + 1000000 * gl_InstanceIndex;
    pairs = Pair[](Pair(0.5, ivec2(gl_VertexIndex, 7)), Pair(1.5, ivec2(8, -gl_VertexIndex)));
}

[streams.geom]
layout(points) in;
layout(points, max_vertices = 4) out;
layout(location = 0) in vec4 given[];
layout(location = 0, stream = 0) out vec4 passed;
layout(location = 1, stream = 3, xfb_buffer = 1, xfb_offset = 0, xfb_stride = 4) out int number;
layout(location = 2, stream = 0, xfb_buffer = 0, xfb_offset = 0, xfb_stride = 8) out int unwritten;
void main()
{
    for (int i = 0; i < gl_PrimitiveIDIn % 3; i++) {
        gl_Position = gl_in[0].gl_Position;
        gl_PointSize = 1;
        number = 10 * gl_PrimitiveIDIn + i;
        EmitStreamVertex(3);
    }
    gl_Position = gl_in[0].gl_Position;
    gl_PointSize = 1;
    passed = given[0];
    EmitStreamVertex(0);
}
