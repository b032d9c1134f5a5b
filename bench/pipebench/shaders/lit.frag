#version 460
layout(location = 0) in vec3 world_normal;
layout(location = 1) in vec3 albedo;
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(albedo * max(normalize(world_normal).z, 0.1), 1);
}
