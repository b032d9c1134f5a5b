#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_ARB_shader_stencil_export : require

[three_ways.vert]
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out float corrected;
layout(location = 1) noperspective out float linear;
void main()
{
    gl_Position = position;
    corrected = color.x;
    linear = color.y;
}

[three_ways.frag]
layout(location = 0) in float corrected;
layout(location = 1) noperspective in float linear;
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(corrected, linear, gl_FragCoord.zw);
}

[places.frag]
layout(location = 0) centroid in vec4 place;
layout(location = 0) out vec4 color;
void main()
{
    vec2 centre = gl_FragCoord.xy;
    color = vec4(place.xy - centre, interpolateAtOffset(place, vec2(0.25, -0.375)).y - centre.y,
                 interpolateAtSample(place, 1).x - centre.x);
}

[demoting.frag]
layout(binding = 0) buffer Count { uint count; };
layout(location = 0) in vec4 place;
layout(location = 0) out vec4 color;
void main()
{
    if (int(gl_FragCoord.x + gl_FragCoord.y) % 3 == 0)
        demote;
    atomicAdd(count, 1);
    color = vec4(dFdxFine(place.x * 2), dFdyFine(place.y * 3), 1, 0);
}

[discarding.frag]
layout(location = 0) in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    if (int(gl_FragCoord.x) % 3 == 0)
        discard;
    color = passed;
}

[own_depth.frag]
layout(location = 0) in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    gl_FragDepth = passed.w;
    color = passed;
}

[early.frag]
layout(early_fragment_tests) in;
layout(location = 0) out vec4 color;
void main()
{
    gl_FragDepth = 0.75;
    gl_SampleMask[0] = int(gl_FragCoord.x) % 2;
    color = vec4(1);
}

[heavy.frag]
layout(location = 0) in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    float sum = 0;
    for (int i = 0; i < 20; i++)
        sum += sin(passed.y * i) * cos(passed.z + i);
    color = vec4(passed.x, sum, 0, 0);
}

[masked.frag]
layout(location = 0) in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    gl_SampleMask[0] = int(gl_FragCoord.x) % 16 & gl_SampleMaskIn[0];
    color = passed;
}

[own_stencil.frag]
layout(location = 0) out vec4 color;
void main()
{
    gl_FragStencilRefARB = int(gl_FragCoord.x) + 256;
    color = vec4(1);
}
