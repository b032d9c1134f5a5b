#extension GL_EXT_multiview : require
layout(set = 0, binding = 0) buffer Results { int results[]; };

[numbered.vert]
layout(location = 0) out int number;
void main()
{
    number = gl_VertexIndex;
    gl_Position = vec4(0, 0, 0, 1);
    gl_PointSize = 1;
}

[neighbours.geom]
layout(triangles_adjacency) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in int number[];
void main()
{
    for (int i = 0; i < 6; i++)
        results[6 * gl_PrimitiveIDIn + i] = number[i];
    gl_PointSize = 1;
}

[two_points.tesc]
layout(vertices = 1) out;
layout(location = 0) in int number[];
layout(location = 0) out int passed[];
void main()
{
    passed[gl_InvocationID] = number[gl_InvocationID] + 4 * gl_ViewIndex;
    gl_TessLevelOuter = float[](1, 1, 1, 1);
}

[two_points.tese]
layout(isolines, point_mode) in;
layout(location = 0) in int passed[];
layout(location = 0) out int number;
void main()
{
    number = 2 * passed[0] + int(gl_TessCoord.x);
}

[many_points.geom]
layout(points, invocations = 20) in;
layout(points, max_vertices = 40) out;
layout(location = 0) in int number[];
layout(location = 0) flat out int place;
void main()
{
    for (int i = 0; i < 40 - gl_InvocationID; i++) {
        place = (number[0] * 20 + gl_InvocationID) * 40 + i;
        gl_Position = vec4(0, 0, 0, 1);
        gl_PointSize = 1;
        EmitVertex();
    }
}

[some_lines.geom]
layout(points) in;
layout(line_strip, max_vertices = 8) out;
layout(location = 0) in int number[];
layout(location = 0) flat out int place;
void main()
{
    for (int i = 0; i < number[0] % 8; i++) {
        place = 0;
        gl_Position = vec4(0, 0, 0, 1);
        EmitVertex();
    }
}

[tally.frag]
layout(location = 0) flat in int place;
void main()
{
    atomicAdd(results[place], 1 + gl_ViewIndex);
}

[all_sets.task]
#extension GL_EXT_mesh_shader : require
#define SET(n) layout(set = n, binding = 0) buffer Set##n { int value##n; };
SET(1) SET(2) SET(3) SET(4) SET(5) SET(6) SET(7)
layout(push_constant) uniform Constants { int pushed[32]; };
layout(local_size_x = 1) in;
taskPayloadSharedEXT int sum;
void main()
{
    sum = value1 + value2 + value3 + value4 + value5 + value6 + value7 + pushed[gl_DrawID + 1];
    results[0] = sum;
    EmitMeshTasksEXT(1, 1, 1);
}

[all_sets.mesh]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 1) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
taskPayloadSharedEXT int sum;
void main()
{
    results[1] = sum;
    SetMeshOutputsEXT(0, 0);
}

[halves.comp]
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 32) in;
layout(set = 0, binding = 1) buffer Halves { f16vec4 halves[][2]; };
void main()
{
    f16vec4 x = halves[gl_LocalInvocationIndex][0], y = halves[gl_LocalInvocationIndex][1];
    halves[gl_LocalInvocationIndex][0] = max(x * y.yxwz - x.w, f16vec4(-20, -30, -40, -50)) - y.wzxy;
}
