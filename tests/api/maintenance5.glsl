[halves.vert]
// Vertices 0 to 2 cover the left half, and 3 to 5 the right. Any other is in the middle of pixel (4, 4).
void main()
{
    int corner = gl_VertexIndex % 3;
    gl_Position = gl_VertexIndex < 6 ? vec4(corner == 2 ? gl_VertexIndex < 3 ? -9 : 9 : 0, corner == 1 ? 9 : corner == 0 ? -9 : 0, 0, 1)
                                     : vec4(-0.4375, -0.4375, 0, 1);
}

[sized.vert]
void main()
{
    gl_Position = vec4(gl_VertexIndex == 1 ? 0.5 : -0.5, gl_VertexIndex == 2 ? 0.5 : -0.5, 0, 1);
    gl_PointSize = 4;
}

[white.frag]
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(1);
}

[swizzled.comp]
layout(binding = 0) buffer Results { vec4 result; };
layout(binding = 1) uniform sampler2D depth;
void main()
{
    result = texelFetch(depth, ivec2(0), 0);
}
