[cover.vert]
void main()
{
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0.5, 1);
}

[paint.frag]
layout(location = 0) out uint pattern;
void main()
{
    pattern = 0x5c071a00u;
}
