#version 460
layout(push_constant) uniform Object { vec4 offset, tint; };
layout(location = 0) in vec2 coordinates;
layout(location = 0) out vec4 color;
void main()
{
    color = tint * smoothstep(1, 0, length(coordinates));
}
