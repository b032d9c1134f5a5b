layout(constant_id = 0) const uint number = 0;

[store.comp]
layout(binding = 0) buffer Numbers { uint stored; };
void main()
{
    stored = number;
}

[cover.vert]
layout(location = 0) out vec2 position;
void main()
{
    position = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1;
    gl_Position = vec4(position, 0.5, 1);
}

[cover.task]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 1) in;
taskPayloadSharedEXT float depth;
void main()
{
    depth = 0.5;
    EmitMeshTasksEXT(1, 1, 1);
}

[cover.mesh]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 3) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
layout(location = 0) out vec2 position[];
taskPayloadSharedEXT float depth;
void main()
{
    uint i = gl_LocalInvocationIndex;
    vec2 corner = vec2(i & 1, i >> 1) * 4 - 1;
    SetMeshOutputsEXT(3, 1);
    position[i] = corner;
    gl_MeshVerticesEXT[i].gl_Position = vec4(corner, depth, 1);
    gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
}

[cover.frag]
layout(binding = 0) readonly buffer Numbers { uint stored; };
layout(binding = 1) uniform sampler2D white;
layout(location = 0) in vec2 position;
layout(location = 0) out vec4 color;
void main()
{
    color = unpackUnorm4x8(stored + number) * textureLod(white, position, 1);
}
