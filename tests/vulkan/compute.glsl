#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Results { uint results[]; };

[identify.comp]
layout(local_size_x = 5, local_size_y = 2) in;
layout(push_constant) uniform Push { uvec3 base; };
void main()
{
    uvec3 group = gl_WorkGroupID - base;
    uint index = (group.z * gl_NumWorkGroups.y + group.y) * gl_NumWorkGroups.x + group.x;
    results[index * 10 + gl_LocalInvocationIndex] += gl_WorkGroupID.x | gl_WorkGroupID.y << 10 | gl_WorkGroupID.z << 20;
}

[accumulate.comp]
layout(local_size_x = 1) in;
layout(binding = 1) uniform Term { uint term; };
layout(push_constant) uniform Push { layout(offset = 124) uint factor; };
void main()
{
    results[0] = results[0] * factor + term;
}

[slow_step.comp]
layout(local_size_x = 1) in;
layout(push_constant) uniform Push { uint to, from, turns; };
void main()
{
    uint value = results[from];
    for (uint i = 0; i < turns; i++)
        value = value * 3 + 1;
    results[to + gl_WorkGroupID.x] = value;
}

[inline_block.comp]
layout(local_size_x = 8) in;
layout(binding = 1) uniform Block { uvec4 vectors[2]; };
void main()
{
    uint i = gl_LocalInvocationIndex;
    results[i] = vectors[i / 4][i % 4] + vectors[1].w;
}

[pick_buffer.comp]
layout(local_size_x = 32) in;
layout(binding = 1) buffer Source { uint values[]; } sources[3];
layout(push_constant) uniform Push { uint chosen; };
void main()
{
    uint i = gl_LocalInvocationIndex;
    results[2 * i] = sources[nonuniformEXT(i % 3)].values[i] + sources[nonuniformEXT(i % 3)].values.length();
    results[2 * i + 1] = sources[chosen].values[i];
}

[tables.comp]
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint SIZE = 1;
shared uint words[SIZE];
shared uvec2 pairs[SIZE];
const uint squares[21] = uint[](0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 361, 400);
void main()
{
    for (uint i = gl_LocalInvocationIndex; i < SIZE; i += 64) {
        words[i] = 1000 + i;
        pairs[i] = uvec2(2000 + i, 3000 + i);
    }
    barrier();
    uint at = 5 * gl_GlobalInvocationID.x, key = results[at], index = min(key, SIZE - 1);
    results[at] = words[index];
    results[at + 1] = pairs[index].x | pairs[index].y << 16;
    results[at + 2] = words[SIZE - 1 - index];
    results[at + 3] = squares[key % 21];
    results[at + 4] = squares[20 - key % 21];
}
