#version 460
layout(binding = 0) uniform Camera { mat4 view_projection; };
layout(push_constant) uniform Object { vec4 offset, tint; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec2 coordinates;
void main()
{
    gl_Position = view_projection * vec4(position + offset.xyz, 1);
    coordinates = uv;
}
