[plain.vert]
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 passed;
void main()
{
    gl_Position = position;
    gl_PointSize = 1;
    passed = color;
}

[plain.frag]
layout(location = 0) in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    color = passed;
}
