#extension GL_EXT_nonuniform_qualifier : require
struct Probe { vec4 coord, ddx, ddy; float lod, compare; ivec2 offset; };
/* In every third workgroup, the lanes take turns. Workgroups beyond the first layer only keep the device busy. */
#define PROBE(type, expression)                                                   \
    layout(local_size_x = 32) in;                                                 \
    layout(binding = 0) buffer Results { vec4 results[]; };                       \
    layout(binding = 1) buffer Probes { Probe probes[]; };                        \
    layout(binding = 2) uniform type tex;                                         \
    void main()                                                                   \
    {                                                                             \
        if (gl_WorkGroupID.z > 0)                                                 \
            return;                                                               \
        Probe p = probes[gl_GlobalInvocationID.x];                                \
        uint turn = gl_WorkGroupID.x % 3 == 0 ? gl_LocalInvocationIndex % 3 : 0;  \
        for (uint i = 0; i <= gl_WorkGroupID.x % 3 + 2; i++) {                    \
            if (i == turn)                                                        \
                results[gl_GlobalInvocationID.x] = vec4(expression);              \
        }                                                                         \
    }

[lod_1d.comp]
PROBE(sampler1D, textureLod(tex, p.coord.x, p.lod))
[lod_1d_array.comp]
PROBE(sampler1DArray, textureLod(tex, p.coord.xy, p.lod))
[lod_2d.comp]
PROBE(sampler2D, textureLod(tex, p.coord.xy, p.lod))
[lod_2d_array.comp]
PROBE(sampler2DArray, textureLod(tex, p.coord.xyz, p.lod))
[lod_3d.comp]
PROBE(sampler3D, textureLod(tex, p.coord.xyz, p.lod))
[lod_cube.comp]
PROBE(samplerCube, textureLod(tex, p.coord.xyz, p.lod))
[lod_cube_array.comp]
PROBE(samplerCubeArray, textureLod(tex, p.coord, p.lod))
[first_level.comp]
PROBE(sampler2D, textureLod(tex, p.coord.xy, 0))
[offset.comp]
PROBE(sampler2D, textureLodOffset(tex, p.coord.xy, p.lod, ivec2(-8, 7)))
[gradient_2d.comp]
PROBE(sampler2D, textureGrad(tex, p.coord.xy, p.ddx.xy, p.ddy.xy))
[gradient_cube.comp]
PROBE(samplerCube, textureGrad(tex, p.coord.xyz, p.ddx.xyz, p.ddy.xyz))
[compare.comp]
PROBE(sampler2DShadow, textureLod(tex, vec3(p.coord.xy, p.compare), p.lod))
[compare_cube_array.comp]
#extension GL_EXT_spirv_intrinsics : require
/* OpImageSampleDrefExplicitLod, which GLSL lacks for this type. */
spirv_instruction(id = 90) float compareAtLevel(samplerCubeArrayShadow, vec4, float, spirv_literal int, float);
PROBE(samplerCubeArrayShadow, compareAtLevel(tex, p.coord, p.compare, 2, p.lod))
[gather.comp]
PROBE(sampler2D, textureGatherOffset(tex, p.coord.xy, p.offset, 1))
[gather_cube.comp]
PROBE(samplerCube, textureGather(tex, p.coord.xyz, 1))
[gradient_3d.comp]
PROBE(sampler3D, textureGrad(tex, p.coord.xyz, p.ddx.xyz, p.ddy.xyz))
[least_level.comp]
#extension GL_ARB_sparse_texture_clamp : require
PROBE(sampler2D, textureGradClampARB(tex, p.coord.xy, vec2(0), vec2(0), p.lod))
[gather_compare.comp]
PROBE(sampler2DShadow, textureGather(tex, p.coord.xy, p.compare))

[bindless.comp]
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform texture2D textures[3];
layout(binding = 2) uniform sampler samplers[2];
void main()
{
    uint i = gl_LocalInvocationIndex;
    if (i % 5 != 0)
        results[i] = textureLod(nonuniformEXT(sampler2D(textures[nonuniformEXT(i % 3)], samplers[nonuniformEXT(i % 2)])), vec2(1.25, 0.5), 0);
}

[cover.vert]
void main()
{
    gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0, 0.25) * 4 - vec4(1, 1, 0, 0);
}

[implicit.frag]
layout(binding = 0) uniform sampler2D tex;
layout(push_constant) uniform Push { float texels_per_pixel; };
layout(location = 0) out vec4 color;
void main()
{
    vec2 uv = gl_FragCoord.xy * texels_per_pixel / textureSize(tex, 0);
    color = vec4(texture(tex, uv).r, texture(tex, uv, 1.5).r, textureQueryLod(tex, uv));
}
