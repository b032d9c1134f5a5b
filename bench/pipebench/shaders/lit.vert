#version 460
layout(binding = 0) uniform Camera { mat4 view_projection; };
layout(push_constant) uniform Object { mat4 model; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 color;
layout(location = 0) out vec3 world_normal;
layout(location = 1) out vec3 albedo;
void main()
{
    gl_Position = view_projection * model * vec4(position, 1);
    world_normal = mat3(model) * normal;
    albedo = color;
}
