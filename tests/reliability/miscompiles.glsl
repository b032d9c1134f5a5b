#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require

#define DATA layout(binding = 0) buffer Data { uint data[]; };
#define INPUTS layout(binding = 0) readonly buffer Data { uint data[]; };
#define COMPUTE layout(local_size_x = 32) in;
#define ME gl_LocalInvocationIndex

/* The middle of pixel number `index` of the 16 x 16 target. */
vec4 pixel(uint index)
{
    return vec4((vec2(index % 16, index / 16) + 0.5) / 8 - 1, 0, 1);
}

[once.comp]
COMPUTE DATA
void main()
{
    uint x = data[ME], y = ME;
    do {
        uint old = x;
        x = y + 1;
        y = old * 3;
    } while (false);
    for (uint i = 0; i < 1; i++)
        x += y + i;
    for (;;) {
        if ((x & 1) != 0) {
            x ^= 0x100;
            break;
        }
        x += 2;
        break;
    }
    for (uint i = ME; i <= ME; i++) {
        if ((y & 2) != 0)
            continue;
        x *= 5;
    }
    data[ME] = x - y;
}

[search.comp]
COMPUTE DATA
void main()
{
    uint found = 0;
    [[unroll]] for (; found < 100; found++) {
        if (data[32 + found] % 32 == ME)
            break;
    }
    data[ME] = found;
}

[million.comp]
layout(local_size_x = 2) in;
DATA
void main()
{
    uint x = data[ME];
    for (uint i = 0; i < 1000000; i++)
        x = (x ^ i) + 7;
    data[ME] = x;
}

[two_textures.frag]
INPUTS
layout(binding = 1) uniform sampler2D first;
layout(binding = 2) uniform sampler2D second;
layout(location = 0) out uint color;
void main()
{
    uint index = uint(gl_FragCoord.y) * 16 + uint(gl_FragCoord.x);
    float sum = 0;
    for (uint i = 0; i < data[index] % 5; i++)
        sum += textureLod(first, vec2((i + 0.5) / 4, 0.5), 0).x;
    for (uint i = 0; i < data[0] % 4 + 1; i++)
        sum += texture(second, vec2((i + 0.5) / 4, 0.5)).x;
    color = uint(sum);
}

[points.vert]
void main()
{
    gl_Position = pixel(gl_VertexIndex);
    gl_PointSize = 1;
}

[bytes.comp]
COMPUTE
layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
shared uint8_t tile[32];
void main()
{
    if ((uint(bytes[ME]) & 1) != 0)
        bytes[ME] = uint8_t(uint(bytes[ME]) * 3 + ME);
    tile[ME] = bytes[32 + ME];
    if (uint(tile[ME]) > 100)
        tile[ME] ^= uint8_t(0x5a);
    barrier();
    bytes[32 + ME] = tile[31 - ME];
    for (uint i = 0; i < 4; i++) {
        if ((ME >> i & 1) != 0)
            bytes[64 + ME * 4 + i] += uint8_t(200);
    }
}

[unfused.comp]
COMPUTE
layout(binding = 0) buffer Halves { f16vec4 values[]; };
void main()
{
    f16vec4 given = values[ME];
    precise float16_t scalar = given.x * given.y + given.z;
    precise f16vec2 pair = given.xy * given.yx + given.zz;
    precise float16_t difference = -given.z - given.x * given.y;
    values[ME] = f16vec4(scalar, pair, difference);
}

[alone.vert]
layout(binding = 0) readonly buffer Terms { vec4 terms[]; };
layout(location = 0) flat out float extra;
invariant gl_Position;
void main()
{
    vec4 t = terms[gl_VertexIndex];
    gl_Position = pixel(gl_VertexIndex);
    gl_Position.z = (t.x * t.y + t.z * t.w + t.x / 3) * 0.3 * 0.7;
    gl_PointSize = 1;
    extra = 0;
}

[sharing.vert]
layout(binding = 0) readonly buffer Terms { vec4 terms[]; };
layout(location = 0) flat out float extra;
invariant gl_Position;
void main()
{
    vec4 t = terms[gl_VertexIndex];
    extra = max(t.x * t.y, max(t.z * t.w, (t.x * t.y + t.z * t.w + t.x / 3) * 0.3));
    gl_Position = pixel(gl_VertexIndex);
    gl_Position.z = (t.x * t.y + t.z * t.w + t.x / 3) * 0.3 * 0.7;
    gl_PointSize = 1;
}

[depth.frag]
layout(location = 0) flat in float extra;
layout(location = 0) out uint color;
void main()
{
    color = extra < 2 ? floatBitsToUint(gl_FragCoord.z) : 0;
}

[copy_logical.comp]
layout(local_size_x = 1) in;
struct Record {
    uint first;
    uvec2 pairs[2];
    mat2 matrix;
    uint last;
};
layout(binding = 0, std140, row_major) buffer Padded { Record padded; };
layout(binding = 1, std430) buffer Packed { Record tight; };
void main()
{
    Record local = padded;
    local.last++;
    tight = local;
}

[value.frag]
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = value;
}

[scalar.task]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 1) in;
INPUTS
taskPayloadSharedEXT uint payload;
void main()
{
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    payload = group;
    EmitMeshTasksEXT(group % data[0] == 0 ? 1 : 0, 1, 1);
}

[scalar.mesh]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 1) in;
layout(points, max_vertices = 1, max_primitives = 1) out;
INPUTS
taskPayloadSharedEXT uint payload;
layout(location = 0) flat out uint value[];
void main()
{
    SetMeshOutputsEXT(1, 1);
    gl_MeshVerticesEXT[0].gl_Position = pixel(payload / data[0] % 256);
    gl_MeshVerticesEXT[0].gl_PointSize = 1;
    gl_PrimitivePointIndicesEXT[0] = 0;
    value[0] = payload + 1;
}

[full.task]
#extension GL_EXT_mesh_shader : require
COMPUTE INPUTS
taskPayloadSharedEXT uint payload[256];
void main()
{
    for (uint i = ME; i < 256; i += 32)
        payload[i] = data[i];
    barrier();
    EmitMeshTasksEXT(4, 1, 1);
}

[full.mesh]
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 64) in;
layout(points, max_vertices = 64, max_primitives = 64) out;
taskPayloadSharedEXT uint payload[256];
layout(location = 0) flat out uint value[];
void main()
{
    uint index = gl_WorkGroupID.x * 64 + ME;
    SetMeshOutputsEXT(64, 64);
    value[ME] = payload[index];
    gl_MeshVerticesEXT[ME].gl_Position = pixel(index);
    gl_MeshVerticesEXT[ME].gl_PointSize = 1;
    gl_PrimitivePointIndicesEXT[ME] = ME;
    barrier();
    uint sum = 0;
    for (uint i = 0; i < 4; i++) {
        sum += payload[(payload[255 - index] + i) % 256];
        value[ME] = sum;
    }
}

[unrolled.comp]
COMPUTE DATA
void main()
{
    const uint side = 12;
    uint a[side][side], b[side][side];
    [[unroll]] for (uint i = 0; i < side * side; i++)
        a[i / side][i % side] = data[32 + i] + ME;
    [[unroll]] for (uint round = 0; round < 3; round++) {
        [[unroll]] for (uint row = 0; row < side; row++) {
            [[unroll]] for (uint column = 0; column < side; column++) {
                b[row][column] = round;
                [[unroll]] for (uint k = 0; k < side; k++)
                    b[row][column] += a[row][k] * a[k][column] ^ k;
            }
        }
        a = b;
    }
    uint hash = 0;
    [[unroll]] for (uint i = 0; i < side * side; i++)
        hash = hash * 31 + a[i / side][i % side];
    data[ME] = hash;
}

[permuted.comp]
COMPUTE DATA
const uint order[12] = uint[](7, 2, 11, 0, 9, 4, 1, 10, 5, 8, 3, 6);
void main()
{
    uint state[12];
    for (uint i = 0; i < 12; i++)
        state[i] = data[ME] + i;
    for (uint turn = 0; turn < data[ME] % 4; turn++)
        for (uint i = 0; i < 12; i++)
            state[order[i]] = state[order[i]] * 3 + state[i];
    data[ME] = state[6];
}

[unset.comp]
COMPUTE DATA
void main()
{
    uint sum, odd;
    for (uint i = 0; i <= ME % 4; i++)
        sum += data[ME];
    if (ME % 2 == 1)
        odd = data[ME] * 5;
    data[ME] = sum ^ odd;
}
