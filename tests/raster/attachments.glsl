[two_sources.frag]
layout(location = 0) in vec4 passed;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 second;
void main()
{
    color = passed;
    second = passed.wzyx;
}

[add_input.frag]
layout(input_attachment_index = 0, binding = 0) uniform subpassInput before;
layout(location = 0) in vec4 passed;
layout(location = 0) out vec4 color;
void main()
{
    color = subpassLoad(before) + passed;
}

[two_targets.frag]
layout(location = 0) in vec4 passed;
layout(location = 0) out vec4 color;
layout(location = 1) out ivec4 place;
void main()
{
    color = passed;
    place = ivec4(gl_FragCoord.xy, -7, 1);
}
