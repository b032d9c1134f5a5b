#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_nonuniform_qualifier : require

#define CANARY 0xcacacacau
#define WILD_COUNT 32
#define ME gl_LocalInvocationIndex
#define COMPUTE layout(local_size_x = WILD_COUNT) in;

layout(binding = 0) buffer Report { uint runs, canaries, sum; };
layout(binding = 1) readonly buffer Indices { uint wild[]; };

void see(uint value)
{
    if (value == CANARY)
        atomicAdd(canaries, 1);
    atomicAdd(sum, value);
}

void see(uvec4 value)
{
    see(value.x);
    see(value.y);
    see(value.z);
    see(value.w);
}

/* Each index in each form that a compiler tells apart: scattered, the same in all lanes, and rising by one. */
#define FOR_EACH_INDEX(action)                      \
    action(wild[ME]);                               \
    for (uint n = 0; n < wild.length(); n++) {      \
        action(wild[n]);                            \
        action(wild[n] + ME);                       \
        action(wild[n] - ME);                       \
    }                                               \
    action(ME + 50);                                \
    action(64 + ME * 1000);                         \
    atomicAdd(runs, 1);

/* The indices that an array of descriptors can take: scattered, and the same in all lanes. */
#define FOR_EACH_ELEMENT(action)                    \
    action(nonuniformEXT(wild[ME]));                \
    for (uint n = 0; n < wild.length(); n++)        \
        action(wild[n]);                            \
    atomicAdd(runs, 1);

[buffer_arrays.comp]
COMPUTE
layout(binding = 2) readonly buffer First { uint word; } first[];
layout(binding = 4) readonly buffer Last { uint word; } last[];
#define READ(i) see(first[i].word), see(last[i].word)
void main()
{
    FOR_EACH_ELEMENT(READ)
}

[texel_arrays.comp]
COMPUTE
layout(binding = 2) uniform usamplerBuffer first[];
layout(binding = 4) readonly buffer Last { uint word; } last[];
#define READ(i) see(texelFetch(first[i], 0).x), see(last[i].word)
void main()
{
    FOR_EACH_ELEMENT(READ)
}

[buffers.comp]
COMPUTE
layout(binding = 2) buffer Words { uint words[]; };
layout(binding = 2) buffer Vectors { uvec4 vectors[]; };
layout(binding = 2) buffer Bytes { uint8_t bytes[]; };
layout(binding = 2) buffer Longs { uint64_t longs[]; };
layout(binding = 3) uniform Constants { uvec4 constants[16]; };
#define TOUCH(i)                                         \
    see(words[i]);                                       \
    see(words[(i) + 1] | words[(i) + 2]);                \
    see(vectors[i]);                                     \
    see(uint(bytes[i]) * 0x01010101);                    \
    see(uint(longs[i] >> 32));                           \
    see(constants[i]);                                   \
    see(atomicOr(words[i], 1));                          \
    words[i] = 1;                                        \
    words[(i) + 1] = 1;                                  \
    vectors[i] = uvec4(1);                               \
    bytes[i] = uint8_t(1);                               \
    longs[i] = 1
void main()
{
    FOR_EACH_INDEX(TOUCH)
}

[texels.comp]
COMPUTE
layout(binding = 2, r32ui) uniform uimageBuffer storage_texels;
layout(binding = 3) uniform usamplerBuffer uniform_texels;
#define TOUCH(i)                                         \
    see(imageLoad(storage_texels, int(i)).x);            \
    see(texelFetch(uniform_texels, int(i)).x);           \
    see(imageAtomicOr(storage_texels, int(i), 1));       \
    imageStore(storage_texels, int(i), uvec4(1))
void main()
{
    FOR_EACH_INDEX(TOUCH)
}

[image.comp]
COMPUTE
layout(binding = 2, r32ui) uniform uimage2DArray image;
layout(binding = 3) uniform usampler2DArray sampled;
#define TOUCH_AT(at)                                     \
    see(imageLoad(image, at).x);                         \
    see(texelFetch(sampled, at, 0).x);                   \
    see(imageAtomicOr(image, at, 1));                    \
    imageStore(image, at, uvec4(1))
#define TOUCH(i)                                         \
    TOUCH_AT(ivec3(i, 0, 0));                            \
    TOUCH_AT(ivec3(0, i, 0));                            \
    TOUCH_AT(ivec3(0, 0, i))
void main()
{
    FOR_EACH_INDEX(TOUCH)
}

[fetch.vert]
layout(location = 0) in uvec4 of_vertex;
layout(location = 1) in uvec4 of_instance;
void main()
{
    see(of_vertex);
    see(of_instance);
    see(uint(gl_VertexIndex));
    see(uint(gl_VertexIndex) * 0x10001);
    atomicAdd(runs, 1);
    gl_Position = vec4(0, 0, 0, 1);
    gl_PointSize = 1;
}

[locals.comp]
COMPUTE
const uint table[20] = uint[](3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4);
uint few[3], many[100];
uvec4 vector;
#define TOUCH(i)                                         \
    few[i] = many[i] + table[i];                         \
    many[i] = few[i] + vector[i];                        \
    vector[i] = many[(i) + 1]
void main()
{
    FOR_EACH_INDEX(TOUCH)
    uint undefined;
    TOUCH(undefined);
    atomicOr(sum, few[ME % 3] + many[ME] + vector.x);
}

[push.comp]
COMPUTE
layout(push_constant) uniform Push { uint pushed[32]; };
#define TOUCH(i) see(pushed[i])
void main()
{
    FOR_EACH_INDEX(TOUCH)
}

[shared_memory.comp]
COMPUTE
shared uint words[40];
shared uvec4 vectors[5];
#define TOUCH(i)                                         \
    words[i] = vectors[i].y;                             \
    vectors[i] = uvec4(atomicAdd(words[i], 1));          \
    atomicOr(sum, words[i] + vectors[i].x)
void main()
{
    FOR_EACH_INDEX(TOUCH)
    barrier();
}

[payload.task]
#extension GL_EXT_mesh_shader : require
COMPUTE
taskPayloadSharedEXT uint payload[40];
#define TOUCH(i) payload[i] = payload[(i) + 1] & 0xff
void main()
{
    payload[ME] = payload[8 + ME] = 0;
    barrier();
    FOR_EACH_INDEX(TOUCH)
    barrier();
    EmitMeshTasksEXT(1, 1, 1);
}

[payload.mesh]
#extension GL_EXT_mesh_shader : require
COMPUTE
layout(points, max_vertices = 4, max_primitives = 4) out;
taskPayloadSharedEXT uint payload[40];
layout(location = 0) flat out uint value[];
#define TOUCH(i)                                         \
    value[i] = payload[i];                               \
    gl_MeshVerticesEXT[i].gl_Position = vec4(0, 0, 0, 1); \
    gl_MeshVerticesEXT[i].gl_PointSize = 1;              \
    gl_PrimitivePointIndicesEXT[i] = i
void main()
{
    SetMeshOutputsEXT(wild[gl_WorkGroupID.x + 12], wild[gl_WorkGroupID.x + 13]);
    FOR_EACH_INDEX(TOUCH)
}

[value.frag]
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = value;
}
