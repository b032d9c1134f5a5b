[flat.frag]
layout(location = 0) flat in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    color = passed;
}

[instanced.vert]
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 passed;
void main()
{
    gl_Position = position + vec4(gl_InstanceIndex % 100, gl_InstanceIndex / 100, 0, 0) / 64;
    passed = vec4(color.x, gl_InstanceIndex, gl_BaseVertex + 10 * gl_BaseInstance, gl_DrawID);
}

[by_index.frag]
layout(binding = 0) uniform Color { vec4 value; } colors[2];
layout(location = 0) flat in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    color = colors[int(passed.x)].value;
}

[numbered.frag]
layout(location = 0) flat in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(passed.x, gl_PrimitiveID + 1, 0, 0);
}
