#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require

[wide_atomics.comp]
layout(local_size_x = 96) in;
layout(constant_id = 0) const uint SHARED_VALUES = 2;
layout(binding = 0) buffer Results { uint64_t shared_sum, shared_winner, sum, winner, olds[]; };
shared uint64_t values[SHARED_VALUES];
void main()
{
    const uint index = gl_LocalInvocationIndex, last = SHARED_VALUES - 1;
    const uint64_t term = uint64_t(index) << 32 | 0xffffffffu;
    if (index == 0)
        values[0] = values[last] = 0;
    barrier();
    atomicAdd(values[0], term);
    atomicCompSwap(values[last], index == 77 ? 0 : 1, term);
    atomicAdd(sum, term);
    atomicCompSwap(winner, index == 77 ? 0 : 1, term);
    olds[index] += atomicExchange(olds[96 + index], term);
    barrier();
    if (index == 0) {
        shared_sum = values[0];
        shared_winner = values[last];
    }
}

[blocks.comp]
layout(local_size_x = 16) in;
layout(binding = 0) buffer Results { uint results[]; };
layout(binding = 1) uniform Numbers { uvec4 numbers[32]; };
void main()
{
    uint index = gl_LocalInvocationIndex, sum = numbers[1].y + numbers[7].w + numbers[8].x;
    if (index % 2 != 0)
        sum += numbers[0].x + numbers[17].z;
    else
        sum += numbers[18].x;
    for (uint i = 0; i < numbers[0].z; i++)
        sum += numbers[3 * i + 1].x + numbers[3 * i + 2].w;
    results[index] = sum + numbers[17].y;
}

[rotations.comp]
layout(local_size_x = 32) in;
layout(binding = 0) buffer Results { uvec4 results[]; };
void main()
{
    uint x = results[gl_LocalInvocationIndex].x, count = gl_LocalInvocationIndex % 31 + 1;
    results[gl_LocalInvocationIndex] = uvec4(x << 7 | x >> 25, x << 7 | x >> 24, x << count | x >> 32 - count,
                                             x >> count | x << 32 - count);
}
