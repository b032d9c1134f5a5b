layout(push_constant) uniform Push { uint amount; };

/* The middle of a pixel of the 16 x 16 target. */
vec4 pixel(uint x, uint y)
{
    return vec4((vec2(x, y) + 0.5) / 8 - 1, 0, 1);
}

[value.frag]
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = value;
}

[id.frag]
layout(location = 0) out uint color;
void main()
{
    color = gl_PrimitiveID + 1;
}

[grid.mesh]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 1) in;
layout(points, max_vertices = 1, max_primitives = 1) out;
layout(location = 0) flat out uint value[];
void main()
{
    uvec3 id = gl_WorkGroupID, size = gl_NumWorkGroups;
    SetMeshOutputsEXT(1, 1);
    gl_MeshVerticesEXT[0].gl_Position = pixel((id.z * size.y + id.y) * size.x + id.x, gl_DrawID);
    gl_MeshVerticesEXT[0].gl_PointSize = 1;
    gl_PrimitivePointIndicesEXT[0] = 0;
    value[0] = 0x1000 | id.z << 8 | id.y << 4 | id.x;
}

[column.mesh]
#extension GL_NV_mesh_shader : require
layout(local_size_x = 6) in;
layout(triangles, max_vertices = 4, max_primitives = 2) out;
layout(location = 0) flat out uint value[];
void main()
{
    uint i = gl_LocalInvocationID.x;
    gl_PrimitiveIndicesNV[i] = i / 3 + i % 3;
    if (i >= 4)
        return;
    gl_MeshVerticesNV[i].gl_Position = vec4(vec2(gl_WorkGroupID.x + i % 2, gl_DrawID + i / 2) / 8 - 1, 0, 1);
    value[i] = 7;
    value[i] += gl_WorkGroupID.x;
    if (i == 3)
        gl_PrimitiveCountNV = 2;
}

[per_view.mesh]
#extension GL_NV_mesh_shader : require
layout(local_size_x = 1) in;
layout(points, max_vertices = 1, max_primitives = 1) out;
layout(location = 0) perviewNV flat out uint value[][4];
void main()
{
    for (uint i = 0; i < gl_MeshViewCountNV; i++)
        value[0][i] = gl_MeshViewCountNV << 4 | gl_MeshViewIndicesNV[i];
    gl_MeshVerticesNV[0].gl_Position = pixel(5, 2);
    gl_MeshVerticesNV[0].gl_PointSize = 1;
    gl_PrimitiveIndicesNV[0] = 0;
    gl_PrimitiveCountNV = 1;
}

[many.task]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 20) in;
taskPayloadSharedEXT struct { uint unused[1000]; uint sum; } payload;
void main()
{
    if (gl_LocalInvocationIndex == 19)
        payload.sum = gl_WorkGroupID.x * amount - 20;
    barrier();
    atomicAdd(payload.sum, 1);
    barrier();
    EmitMeshTasksEXT(amount / 4, 2, 2);
}

[many.mesh]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 1) in;
layout(points, max_vertices = 1, max_primitives = 1) out;
taskPayloadSharedEXT struct { uint unused[1000]; uint sum; } payload;
layout(location = 0) flat out uint value[];
void main()
{
    uint number = payload.sum + (gl_WorkGroupID.z * 2 + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint place = number * 0x9e3779b1u >> 24;
    SetMeshOutputsEXT(1, 1);
    gl_MeshVerticesEXT[0].gl_Position = pixel(place % 16, place / 16);
    gl_MeshVerticesEXT[0].gl_PointSize = 1;
    gl_PrimitivePointIndicesEXT[0] = 0;
    value[0] = number;
}

[primitives.mesh]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 64) in;
layout(points, max_vertices = 64, max_primitives = 64) out;
perprimitiveEXT out gl_MeshPerPrimitiveEXT { bool gl_CullPrimitiveEXT; } gl_MeshPrimitivesEXT[];
layout(location = 2) perprimitiveEXT flat out uint parts[][2];
void main()
{
    uint i = gl_LocalInvocationIndex, number = gl_WorkGroupID.x * 64 + i;
    SetMeshOutputsEXT(64, 64);
    gl_MeshVerticesEXT[63 - i].gl_Position = pixel(number % 16, number / 16);
    gl_MeshVerticesEXT[63 - i].gl_PointSize = 1;
    gl_PrimitivePointIndicesEXT[i] = 63 - i;
    gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = number % 3 == 0;
    parts[i][i % 2] = number;
    parts[i][1 - i % 2] = 1000;
}

[primitives.frag]
#extension GL_EXT_mesh_shader : require
layout(location = 2) perprimitiveEXT flat in uint parts[2];
layout(location = 0) out uint color;
void main()
{
    color = parts[0] + 2 * parts[1];
}

[number.vert]
layout(location = 0) out uint numbers[2];
void main()
{
    numbers[0] = gl_VertexIndex;
    numbers[1] = 100 * gl_VertexIndex;
}

[wide.tesc]
layout(vertices = 20) out;
layout(location = 0) in uint numbers[][2];
layout(location = 0) out uint points[];
layout(location = 1) patch out uint last;
void main()
{
    points[gl_InvocationID] = numbers[gl_InvocationID % gl_PatchVerticesIn][gl_InvocationID % 2];
    barrier();
    if (gl_InvocationID == 0)
        last = points[19];
    if (gl_InvocationID < 4)
        gl_TessLevelOuter[gl_InvocationID] = gl_PrimitiveID == 5 ? 0 : 3;
    gl_TessLevelInner[0] = gl_TessLevelInner[1] = 3;
}

[points.tese]
layout(quads, equal_spacing, point_mode) in;
layout(location = 0) in uint points[];
layout(location = 1) patch in uint last;
layout(location = 0) flat out uint value;
void main()
{
    uvec2 at = uvec2(round(gl_TessCoord.xy * 3));
    gl_Position = pixel(gl_PrimitiveID % 4 * 4 + at.x, gl_PrimitiveID / 4 * 4 + at.y);
    gl_PointSize = 1;
    value = points[at.y * 4 + at.x] + (last << 16);
}

[levels.tesc]
layout(vertices = 1) out;
void main()
{
    gl_TessLevelOuter = float[](amount, amount, amount, amount);
    gl_TessLevelInner = float[](amount, amount);
}

[rows.tese]
layout(quads, fractional_odd_spacing, ccw) in;
void main()
{
    gl_Position = vec4(gl_TessCoord.x * 2 - 1, (gl_PrimitiveID % 16 + gl_TessCoord.y) / 8 - 1, 0, 1);
}

[lines.tese]
layout(isolines, equal_spacing) in;
layout(location = 0) out uvec2 at;
void main()
{
    at = uvec2(round(gl_TessCoord.xy * amount));
}

[lines.geom]
layout(lines) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in uvec2 at[];
layout(location = 0) flat out uint value;
void main()
{
    gl_Position = pixel(min(at[0].x, at[1].x), at[0].y);
    gl_PointSize = 1;
    value = gl_PrimitiveIDIn << 8 | (at[0].x + at[1].x);
    EmitVertex();
}

[strips.geom]
layout(lines_adjacency, invocations = 2) in;
layout(triangle_strip, max_vertices = 16) out;
layout(location = 0) in uint numbers[][2];
layout(location = 0) flat out uint value;
void main()
{
    /* One vertex makes no triangle. Then a strip covers a pixel for every two more, in this invocation's half. */
    gl_Position = vec4(0, 0, 0, 1);
    EmitVertex();
    EndPrimitive();
    for (int i = 0; i < 2 * (gl_PrimitiveIDIn % 7) + 2; i++) {
        gl_Position = vec4(vec2(8 * gl_InvocationID + i / 2, gl_PrimitiveIDIn % 16 + i % 2) / 8 - 1, 0, 1);
        value = numbers[3][gl_InvocationID] << 8 | i / 2;
        EmitVertex();
    }
}

[many.geom]
layout(points) in;
layout(triangle_strip, max_vertices = 72) out;
void main()
{
    /* Triangles around single pixels. A lost cut would join two of them and cover the pixel between. */
    EndPrimitive();
    for (int i = 0; i < 10 + 7 * gl_PrimitiveIDIn; i++) {
        for (int corner = 0; corner < 3; corner++) {
            gl_Position = pixel(i % 8 * 2, 4 * gl_PrimitiveIDIn + i / 8);
            gl_Position.xy += (vec2(corner & 1, corner >> 1) - 0.25) / 8;
            gl_PrimitiveID = i;
            EmitVertex();
        }
        EndPrimitive();
    }
}

[row.vert]
void main()
{
    gl_Position = pixel(gl_VertexIndex, gl_InstanceIndex);
    gl_PointSize = 1;
}

[views.task]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 3) in;
void main()
{
    EmitMeshTasksEXT(2, 1, 1);
}

[views.mesh]
#extension GL_EXT_mesh_shader : require
#extension GL_EXT_multiview : require
layout(local_size_x = 1) in;
layout(points, max_vertices = 1, max_primitives = 1) out;
layout(location = 0) flat out uint value[];
void main()
{
    SetMeshOutputsEXT(1, 1);
    gl_MeshVerticesEXT[0].gl_Position = pixel(gl_WorkGroupID.x, gl_ViewIndex);
    gl_MeshVerticesEXT[0].gl_PointSize = 1;
    gl_PrimitivePointIndicesEXT[0] = 0;
    value[0] = 10 + gl_ViewIndex;
}

[views.tesc]
#extension GL_EXT_multiview : require
layout(vertices = 1) out;
layout(location = 0) out uint views[];
void main()
{
    gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = 1;
    views[gl_InvocationID] = gl_ViewIndex;
}

[views.tese]
#extension GL_EXT_multiview : require
layout(isolines, point_mode) in;
layout(location = 0) in uint views[];
layout(location = 0) out uvec2 both;
void main()
{
    both = uvec2(gl_TessCoord.x, views[0] << 4 | gl_ViewIndex);
    gl_PointSize = 1;
}

[views.geom]
#extension GL_EXT_multiview : require
layout(points) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in uvec2 both[];
layout(location = 0) flat out uint value;
void main()
{
    gl_Position = pixel(both[0].x, gl_ViewIndex);
    gl_PointSize = 1;
    value = 0x100 | both[0].y;
    EmitVertex();
}
