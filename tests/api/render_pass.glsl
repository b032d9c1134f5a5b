
[cover.vert]
void main()
{
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0.5, 1);
}

[plain.frag]
layout(push_constant) uniform Push { uint value; };
layout(location = 0) out vec4 color;
void main()
{
    color = unpackUnorm4x8(value);
}

[reverse.frag]
layout(binding = 0, input_attachment_index = 0) uniform subpassInput source;
layout(location = 0) out vec4 color;
void main()
{
    color = subpassLoad(source).abgr;
}
