layout(binding = 0) uniform sampler2D first;
layout(binding = 1) uniform texture2D second;
layout(binding = 2) uniform sampler filtering;
layout(location = 0) in vec4 place;
layout(location = 0) out vec4 color;

[layered.frag]
void main()
{
    color = texture(first, place.xy * 3) + texelFetch(sampler2D(second, filtering), ivec2(place.zw * 8), int(place.x * 3));
    color.a = texture(sampler2D(second, filtering), place.zw + color.xy).g;
}

[branching.frag]
void main()
{
    color = texture(first, place.xy);
    if (color.r < 0.35)
        discard;
    for (float height = place.z; height > color.g; height -= 0.25)
        color = textureLod(sampler2D(second, filtering), color.xy + place.w, height * 3);
}
