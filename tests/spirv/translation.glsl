layout(binding = 0) buffer Data { uint data[]; };

[plain_flow.comp]
uint classify(uint x)
{
    if (x == 1u)
        return data[5];
    if (x == 2u)
        return data[6];
    return data[7];
}

void main()
{
    if (data[0] == 0u)
        return;
    for (uint i = 0u; i < data[1]; i++) {
        if (data[i] == 3u)
            continue;
        if (data[i] == 4u)
            break;
        switch (data[i]) {
        case 7u: data[2] = 1u;
        case 9u: data[3] = 2u; break;
        default:
            if (data[8] == 0u)
                break;
            data[4] = classify(data[9]);
        }
        do {
            if (data[10] == 0u)
                break;
            data[11] = i;
        } while (false);
    }
}

[array_argument.comp]
uint pick(uint values[64], uint i) { return values[i]; }
uint pick_twice(uint values[64]) { return pick(values, data[0]) + pick(values, data[1]); }

void main()
{
    uint values[64];
    for (uint i = 0u; i < data[2]; i++)
        values[i] = data[i];
    data[0] = pick_twice(values);
}

[constancy.comp]
layout(binding = 1) readonly buffer Fixed { uint fixed_value; };
layout(binding = 2) coherent readonly buffer Watched { uint watched; };
layout(binding = 3) uniform Uniform { uint uniform_value; };
void main() { data[0] = fixed_value + watched + uniform_value + data[1]; }

[blocks.tese]
layout(quads, fractional_odd_spacing, cw, point_mode) in;
struct Light { vec3 color; float range[2]; };
layout(location = 2) in Block { vec2 uv; layout(location = 7, component = 2) float weight; } vertices[];
layout(location = 9) patch in Light lights[2];
layout(location = 1) out vec4 result;
void main()
{
    result = vec4(vertices[1].uv, vertices[data[0]].weight, lights[data[1]].range[1] + gl_TessLevelInner[1]);
}

[qualifiers.frag]
layout(early_fragment_tests) in;
layout(location = 0) flat in float level;
layout(location = 1) noperspective centroid in float across;
layout(location = 0, index = 1) out vec4 second;
void main() { second = vec4(level, across, gl_PrimitiveID, gl_FrontFacing); }

[unused_sample.frag]
void main() { int unused = gl_SampleID; }

[invariant.vert]
invariant gl_Position;
layout(location = 3) in vec4 position;
layout(location = 0) out vec2 other;
void main()
{
    gl_Position = position * position.x + position;
    precise float kept = position.y * position.z;
    other = vec2(gl_Position.x * position.w, kept);
}

[payload.task]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 4, local_size_y = 2) in;
taskPayloadSharedEXT struct { bool flag; vec4 color; vec3 tail; } payload;
shared uint counts[5];
shared vec2 pair;
void launch() { EmitMeshTasksEXT(counts[data[0]], uint(pair.x), 1); }
void main()
{
    payload.tail = vec3(1);
    launch();
    data[1] = 1u;
}

[images.frag]
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 1) uniform texture2D textures[2][3];
layout(binding = 2) uniform samplerShadow comparing;
layout(binding = 3) uniform sampler2DArray layers;
layout(binding = 4, r32ui) uniform uimageCubeArray counters;
layout(binding = 5, input_attachment_index = 0) uniform subpassInputMS before;
layout(location = 0) in vec4 uv;
layout(location = 0) out vec4 color;
const ivec2 corners[4] = ivec2[](ivec2(0, 1), ivec2(2, 3), ivec2(4, 5), ivec2(6, 7));
void main()
{
    color = textureGatherOffsets(layers, uv.xyz, corners, 2) + texelFetchOffset(layers, ivec3(uv), 1, ivec2(1, 2));
    color.x += textureProj(sampler2DShadow(textures[1][nonuniformEXT(data[0])], comparing), uv);
    color.y += imageAtomicAdd(counters, ivec3(uv), 1u) + subpassLoad(before, 2).x;
}

[packed_indices.mesh]
#extension GL_NV_mesh_shader : require
layout(triangles, max_vertices = 4, max_primitives = 4) out;
taskNV in Task { layout(offset = 8) uint indices; } task;
void main()
{
    gl_PrimitiveIndicesNV[5] = 1u;
    writePackedPrimitiveIndices4x8NV(0u, task.indices);
    gl_MeshVerticesNV[data[0]].gl_Position[data[1]] = 1;
    gl_MeshPrimitivesNV[0].gl_Layer = 1;
}
