layout(push_constant) uniform Push { uint value; };

[cover.vert]
layout(location = 3) flat out uint passed;
void main()
{
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0.5, 1);
    passed = value;
}

[add.frag]
layout(constant_id = 0) const uint TERM = 0;
layout(location = 3) flat in uint passed;
layout(location = 0) out vec4 color;
void main()
{
    color = unpackUnorm4x8(passed + TERM);
}

[store.comp]
layout(binding = 0) buffer Results { uint result; };
void main()
{
    result = value;
}

[round.comp]
layout(binding = 0) buffer Results { float result; };
layout(constant_id = 0) const int NUMBER = 0;
void main()
{
    result = float(NUMBER) * 3.0;
}
