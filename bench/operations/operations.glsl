layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) writeonly uniform image2D target;
#define PIXEL ivec2(gl_GlobalInvocationID.xy)
/* A slightly turned plane, with a little more than a texel for each pixel. */
#define UV (mat2(1.1, 0.1, -0.1, 1.1) * PIXEL / 1024 + 0.013 * i)
#define AVERAGE(declaration, expression)          \
    declaration source;                           \
    void main()                                   \
    {                                             \
        vec4 sum = vec4(0);                       \
        for (int i = 0; i < 4; i++)               \
            sum += expression;                    \
        imageStore(target, PIXEL, sum / 4);       \
    }

[bilinear.comp]
AVERAGE(layout(binding = 1) uniform sampler2D, textureLod(source, UV, 0))
[trilinear.comp]
AVERAGE(layout(binding = 1) uniform sampler2D, textureLod(source, UV, 0.3))
[slanted.comp]
AVERAGE(layout(binding = 1) uniform sampler2D, textureGrad(source, UV, vec2(0.0012, 0), vec2(0, 0.0047)))
[shadow.comp]
AVERAGE(layout(binding = 1) uniform sampler2DShadow, textureLod(source, vec3(UV, 0.5), 0))
[cube.comp]
AVERAGE(layout(binding = 1) uniform samplerCube, textureLod(source, vec3(UV * 2 - 1.5, 1), 0.3))
[fetch.comp]
AVERAGE(layout(binding = 1) uniform sampler2D, texelFetch(source, PIXEL + i & 1023, 0))
[load.comp]
AVERAGE(layout(binding = 1, rgba16f) readonly uniform image2D, imageLoad(source, PIXEL + i & 1023))

[count.comp]
layout(binding = 1) buffer Counts { uint counts[]; };
void main()
{
    counts[gl_WorkGroupID.x * 64 + gl_LocalInvocationIndex]++;
}
