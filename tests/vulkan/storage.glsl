#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_shader_image_load_formatted : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_image_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uvec4 results[]; };
#define INDEX int(gl_LocalInvocationIndex)
/* From -1 to 2 on each axis. */
#define PLACE (ivec3(INDEX & 3, INDEX >> 2 & 3, INDEX >> 4) - 1)

[buffers.comp]
layout(binding = 1) buffer Words { uint words[]; };
layout(binding = 2) uniform Vectors { uvec4 vectors[64]; };
layout(push_constant) uniform Push { int beyond; };
void main()
{
    int i = INDEX - 3;
    results[INDEX] = uvec4(words[i], vectors[i].w, vectors[beyond].x, words.length());
    words[i] += 1000;
    results[INDEX].z += atomicAdd(words[i], 1) / 1000;
}

[named.comp]
layout(binding = 1, rg16ui) uniform uimage2DArray image;
void main()
{
    results[INDEX] = imageLoad(image, PLACE);
    if (INDEX % 3 != 0)
        imageStore(image, PLACE, uvec4(INDEX, 7, 0, 0));
}

[wide.comp]
layout(binding = 1, r64ui) uniform u64image2D image;
void main()
{
    imageAtomicAdd(image, ivec2(0), 0xfffffffful);
    u64vec4 texel = imageLoad(image, ivec2(1, 0));
    imageStore(image, ivec2(2, 0), u64vec4(3 * texel.x + texel.y + texel.w));
}

[far_samples.comp]
layout(binding = 1) uniform texture2DMS tex;
void main()
{
    results[INDEX] = uvec4(texelFetch(tex, PLACE.xy << 16, 1));
}

[packed_named.comp]
layout(binding = 1, r11f_g11f_b10f) uniform image1D image;
void main()
{
    results[INDEX] = floatBitsToUint(imageLoad(image, INDEX));
    imageStore(image, INDEX, vec4(1));
}

[packed_unnamed.comp]
layout(binding = 1) uniform image1D image;
void main()
{
    results[INDEX] = floatBitsToUint(imageLoad(image, INDEX));
    imageStore(image, INDEX, vec4(1));
}

[unnamed.comp]
layout(binding = 1) uniform uimage2DArray image;
void main()
{
    results[INDEX] = imageLoad(image, PLACE);
    if (INDEX % 3 != 0)
        imageStore(image, PLACE, uvec4(INDEX, 7, 0, 0));
}

[fetch.comp]
layout(binding = 1) uniform utexture2D image;
void main()
{
    results[INDEX] = texelFetch(image, PLACE.xy, PLACE.z);
}

[sizes.comp]
layout(binding = 1) uniform texture3D volume;
layout(binding = 2) uniform textureCubeArray cubes;
layout(binding = 3) uniform texture1DArray rows;
layout(binding = 4) uniform textureBuffer texels;
void main()
{
    if (INDEX < 3) {
        results[3 * INDEX] = uvec4(textureSize(volume, INDEX), textureQueryLevels(volume));
        results[3 * INDEX + 1] = uvec4(textureSize(cubes, INDEX), textureQueryLevels(cubes));
        results[3 * INDEX + 2] = uvec4(textureSize(rows, INDEX), textureSize(texels), 0);
    }
}

[atomics.comp]
layout(binding = 1, r32ui) uniform uimage2D image;
layout(binding = 2, r32ui) uniform uimageBuffer texels;
void main()
{
    uint old = imageAtomicAdd(image, PLACE.xy, 1);
    atomicAdd(results[0].x, old);
    imageAtomicMax(texels, INDEX % 5 - 1, gl_GlobalInvocationID.x);
}

[samples.comp]
layout(binding = 1, r32ui) uniform coherent uimage2DMS image;
layout(binding = 2) uniform utexture2DMS texels;
layout(constant_id = 0) const bool writes = false;
void main()
{
    if (writes)
        imageStore(image, PLACE.xy + 1, PLACE.z + 1, uvec4(INDEX));
    else
        results[INDEX] = uvec4(texelFetch(texels, PLACE.xy + 1, PLACE.z + 1).x, textureSamples(texels), 0, 0);
}

[nothing.comp]
layout(binding = 1) uniform usampler2D sampled;
layout(binding = 2, rgba8ui) uniform uimage2D image;
layout(binding = 3) buffer Words { uint words[]; };
void main()
{
    imageStore(image, PLACE.xy, uvec4(1));
    words[INDEX] = 1;
    uvec4 sum = textureLod(sampled, PLACE.xy, 1) + texelFetch(sampled, PLACE.xy, 0) + imageLoad(image, PLACE.xy);
    results[INDEX] = uvec4(sum.x + sum.y + sum.z, words[INDEX ^ 1], textureSize(sampled, 0).x + words.length(), 9);
}
